//! What a policy may use. Every bound here is counted, never timed, so a replay meets the same ones.

use wasmtime::{ResourceLimiter, Result, ensure};

/// Room for a component that carries a language runtime, as Python ones do.
pub const COMPONENT_BYTES: u64 = 64 << 20;
/// About one unit per instruction, for each question: enough to scan the largest diff that a policy can read.
pub const FUEL: u64 = 3_000_000_000;
/// One answer, or the arguments of one call to the host.
pub const ANSWER_BYTES: usize = 1 << 20;
/// Data fetched from the host for each question. Calls to the host burn no fuel, so each is charged here.
pub const FETCHED_BYTES: u64 = 1 << 30;
/// The end of the policy's standard error, kept for its author.
pub const STDERR_BYTES: usize = 4 << 10;

const MEMORY_BYTES: usize = 256 << 20;
const TABLE_ELEMENTS: usize = 1 << 20;
const INSTANCES: usize = 128;
const TABLES: usize = 64;
const MEMORIES: usize = 8;

/// Bounds the sum over all of a policy's memories, and over all its tables.
#[derive(Default)]
pub struct Limiter {
    memory: usize,
    elements: usize,
}

impl ResourceLimiter for Limiter {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.memory = self.memory.saturating_add(desired.saturating_sub(current));
        let (asked, limit) = (self.memory.div_ceil(1 << 20), MEMORY_BYTES >> 20);
        ensure!(self.memory <= MEMORY_BYTES, "it asked for {asked} MiB of memory, and the limit is {limit} MiB");
        Ok(true)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.elements = self.elements.saturating_add(desired.saturating_sub(current));
        ensure!(self.elements <= TABLE_ELEMENTS, "it asked for more than {TABLE_ELEMENTS} table elements");
        Ok(true)
    }

    fn instances(&self) -> usize {
        INSTANCES
    }

    fn tables(&self) -> usize {
        TABLES
    }

    fn memories(&self) -> usize {
        MEMORIES
    }
}
