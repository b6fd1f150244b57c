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
mod free_text;
mod gate_edits;
mod guards;
mod history;
mod html;
mod inquiries;
mod interruptions;
mod jobs;
mod judging;
mod leaks;
mod leftovers;
mod manual;
mod mcp;
#[cfg(target_os = "linux")]
mod model_shell;
mod mutants;
mod pinning;
mod pipelines;
mod private_values;
mod proven;
mod providers;
mod released;
mod replay;
mod reports;
mod repositories;
mod rollout;
mod runners;
mod sentences;
mod shell;
mod snapshots;
mod sync;
mod syntax;
mod tasks;
mod trials;
mod verdicts;
mod verify;
