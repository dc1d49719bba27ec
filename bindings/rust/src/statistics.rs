use std::time::Duration;

use crate::ffi;

/// A generator's health at one moment. With `share`, the counts are those of all members together.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Statistics {
    /// The generator's time minus the wall clock's.
    pub clock_offset_ns: i64,
    /// How often the wall clock has stepped back.
    pub steps_back: u64,
    /// How often the wall clock has stepped forward.
    pub steps_forward: u64,
    /// Calls that had to wait.
    pub waits: u64,
    /// Spare blocks of IDs that were taken.
    pub borrows: u64,
    /// How long minting could go on if the registry failed now.
    pub fence: Duration,
    /// Failed reads and writes of the registry.
    pub registry_errors: u64,
    /// 1, plus one for each time that the machine ID was lost and claimed again.
    pub claims: u64,
    /// The time until the layout's end, or the registry's cut-over to another layout.
    pub remaining: Duration,
    /// False while the kernel's clock stands in for the CPU's cycle counter.
    pub counter_in_use: bool,
    /// True while the option `max_skew` holds minting.
    pub stalled: bool,
    /// The last failure's message.
    pub last_error: Option<String>,
    /// True while this generator is the one that renews the claim.
    pub keeping: bool,
    /// How often that work has passed to another member.
    pub takeovers: u64,
    /// The process that renews the claim.
    pub keeper_pid: u32,
    /// The host of that process.
    pub keeper_host: String,
}

impl Statistics {
    pub(crate) fn new(now: &ffi::Statistics) -> Self {
        Self {
            clock_offset_ns: now.clock_offset_ns,
            steps_back: now.steps_back,
            steps_forward: now.steps_forward,
            waits: now.waits,
            borrows: now.borrows,
            fence: Duration::from_nanos(now.fence_ns as u64),
            registry_errors: now.registry_errors,
            claims: now.claims,
            remaining: Duration::from_millis(now.remaining_ms as u64),
            counter_in_use: now.counter_in_use != 0,
            stalled: now.stalled != 0,
            last_error: Some(now.last_error.read()).filter(|text| !text.is_empty()),
            keeping: now.keeping != 0,
            takeovers: now.takeovers,
            keeper_pid: now.keeper_pid as u32,
            keeper_host: now.keeper_host.read(),
        }
    }
}
