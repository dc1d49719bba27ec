//! The part of `sleet.h` that this crate uses. Its structs only ever gain fields at their end, and
//! the library fills no more of one than the size that it is given.

use std::os::raw::{c_char, c_int, c_uint};

pub use crate::line::Line as Stream;

#[repr(C)]
pub struct Generator([u8; 0]);
#[repr(C)]
pub struct Layout([u8; 0]);

/// A `char` array that holds a string and its NUL.
#[repr(C)]
pub struct Text<const N: usize>(pub [u8; N]);

impl<const N: usize> Default for Text<N> {
    fn default() -> Self {
        Self([0; N])
    }
}

impl<const N: usize> Text<N> {
    /// The library may have cut the text within a character.
    pub fn read(&self) -> String {
        let length = self.0.iter().position(|&byte| byte == 0).unwrap_or(N);
        String::from_utf8_lossy(&self.0[..length]).into_owned()
    }
}

#[repr(C)]
#[derive(Default)]
pub struct Error {
    pub code: c_int,
    pub message: Text<256>,
}

#[repr(C)]
#[derive(Default)]
pub struct Description {
    /// From `datacenter` to `timeout_ns`.
    unused: [u64; 18],
    pub streams: i64,
}

#[repr(C)]
#[derive(Default)]
pub struct Statistics {
    pub clock_offset_ns: i64,
    pub steps_back: u64,
    pub steps_forward: u64,
    pub waits: u64,
    pub borrows: u64,
    pub fence_ns: i64,
    pub registry_errors: u64,
    pub claims: u64,
    pub remaining_ms: i64,
    pub counter_in_use: c_int,
    pub stalled: c_int,
    pub last_error: Text<256>,
    pub keeping: c_int,
    pub takeovers: u64,
    pub keeper_pid: i64,
    pub keeper_host: Text<64>,
}

#[repr(C)]
#[derive(Default)]
pub struct Parts {
    pub unix_ms: i64,
    pub datacenter: i64,
    pub machine: i64,
    pub sequence: i64,
}

extern "C" {
    pub fn sleet_open(options: *const c_char, error: &mut Error) -> *mut Generator;
    pub fn sleet_close(generator: *mut Generator);
    pub fn sleet_explain(generator: *mut Generator, code: c_int, error: &mut Error) -> c_int;
    pub fn sleet_describe(generator: *mut Generator, out: &mut Description, size: usize) -> c_int;
    pub fn sleet_stats(generator: *mut Generator, out: &mut Statistics, size: usize) -> c_int;
    pub fn sleet_metrics(generator: *mut Generator, text: *mut u8, size: usize) -> c_int;
    pub fn sleet_check_time(generator: *mut Generator, unix_ns: i64, error: &mut Error) -> c_int;
    pub fn sleet_check_id(generator: *mut Generator, id: i64, error: &mut Error) -> c_int;
    pub fn sleet_set_time(generator: *mut Generator, unix_ns: i64) -> c_int;
    pub fn sleet_maintain(generator: *mut Generator) -> i64;
    pub fn sleet_warm(generator: *mut Generator) -> c_int;

    pub fn sleet_next(generator: *mut Generator) -> i64;
    pub fn sleet_stream_find(generator: *mut Generator, key: u64, out: &mut *mut Stream) -> c_int;
    pub fn sleet_stream_next(generator: *mut Generator, stream: *mut Stream) -> i64;
    pub fn sleet_stream_try_next(generator: *mut Generator, stream: *mut Stream) -> i64;
    pub fn sleet_stream_next_at(generator: *mut Generator, stream: *mut Stream, ns: i64) -> i64;
    pub fn sleet_stream_next_after(generator: *mut Generator, stream: *mut Stream, id: i64) -> i64;
    pub fn sleet_stream_next_batch(
        generator: *mut Generator,
        stream: *mut Stream,
        ids: *mut i64,
        n: usize,
    ) -> i64;

    pub fn sleet_layout_open(options: *const c_char, error: &mut Error) -> *mut Layout;
    pub fn sleet_layout_close(layout: *mut Layout);
    pub fn sleet_decode(layout: *const Layout, id: i64, parts: &mut Parts) -> c_int;
    pub fn sleet_range(
        layout: *const Layout,
        from_ms: i64,
        to_ms: i64,
        lowest: &mut i64,
        highest: &mut i64,
        error: &mut Error,
    ) -> c_int;

    pub fn sleet_shard(id: i64, shards: i32) -> i32;
    pub fn sleet_format(id: i64, form: c_uint, text: *mut u8, size: usize) -> c_int;
    pub fn sleet_parse(text: *const u8, length: usize, form: c_uint, error: &mut Error) -> i64;
}
