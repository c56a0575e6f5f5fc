//! What one call may use.

use std::time::Duration;

use wasmtime::ResourceLimiter;

use crate::Error;

const MAX_TABLE_ELEMENTS: usize = 100_000;

/// What one call may use. A call that needs more fails with [`Error::Stopped`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    /// Bytes of linear memory, all memories together. The default is 256 MiB.
    pub memory: usize,
    /// Time spent running guest code, to the nearest 10 ms. The default is 10 s.
    pub cpu_time: Duration,
    /// Time from start to finish, waits for the source included. The default is 15 minutes.
    pub wall_time: Duration,
    /// HTTP requests, not counting the host's own retries. The default is 100.
    pub requests: u32,
    /// Bytes of log text. The default is 64 KiB.
    pub log_bytes: usize,
    /// Bytes in the result, or in one request. The default is 128 MiB.
    pub output_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            memory: 256 << 20,
            cpu_time: Duration::from_secs(10),
            wall_time: Duration::from_secs(15 * 60),
            requests: 100,
            log_bytes: 64 << 10,
            output_bytes: 128 << 20,
        }
    }
}

pub(crate) fn exceeded(setting: &str, limit: impl std::fmt::Debug, unit: &str) -> Error {
    Error::Stopped(format!("it went over limits.{setting} ({limit:?}{unit})"))
}

/// Wasmtime's own limiter caps each memory apart, and a component may have several.
pub(crate) struct Memory {
    limit: usize,
    used: usize,
}

impl Memory {
    pub fn new(limit: usize) -> Self {
        Self { limit, used: 0 }
    }
}

impl ResourceLimiter for Memory {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.used = self.used.saturating_add(desired - current);
        if self.used > self.limit {
            return Err(exceeded("memory", self.limit, " bytes").into());
        }
        Ok(true)
    }

    fn table_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(desired <= MAX_TABLE_ELEMENTS)
    }

    fn instances(&self) -> usize {
        32
    }

    fn tables(&self) -> usize {
        16
    }

    fn memories(&self) -> usize {
        4
    }
}
