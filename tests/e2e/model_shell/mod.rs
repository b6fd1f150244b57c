//! The model's commands harm nothing and see no credentials, on each kind of machine. Every secret here is made up.

mod credentials;
mod evidence;
mod harm;
mod machines;
mod toolchains;

use self::machines::*;
use crate::support::*;
use crate::trials::sh;

/// Judges good work with these commands on the way, and gives what the model was told of each.
#[track_caller]
fn results<const N: usize>(world: &World, machine: Machine, flags: &[&str], commands: [&str; N]) -> [String; N] {
    machine.judge(world, flags, commands.map(shell).into_iter().chain([look(), passing()])).exits(0);
    world.model.request(N).tool_results().try_into().unwrap()
}

#[track_caller]
fn assert_has(result: &str, text: &str) {
    assert!(result.contains(text), "expected {text:?} in {result:?}");
}
