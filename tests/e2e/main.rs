//! Drives the real binary in throwaway repositories, against a scripted model on loopback.

mod support;

mod agents;
mod authoring;
mod bad_policies;
mod changes;
mod commands;
mod compare;
mod config;
mod criteria;
mod guards;
mod history;
mod html;
mod inquiries;
mod interruptions;
mod jobs;
mod judging;
mod mcp;
mod pinning;
mod pipelines;
mod proven;
mod providers;
mod released;
mod replay;
mod reports;
mod repositories;
mod sentences;
mod shell;
mod snapshots;
mod sync;
mod tasks;
mod trials;
mod verdicts;
mod verify;
