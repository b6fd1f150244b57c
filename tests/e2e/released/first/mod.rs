//! What the release at commit 81ee252 stored.

mod history;
mod passes;
mod unfinished;
