//! Prints Rust's figures, as lines of "measure|subject|ns". The subjects take turns.

use std::ffi::{c_void, CString};
use std::os::raw::c_char;
use std::{env, error::Error, ptr, time::Instant};

extern "C" {
    fn sleet_open(options: *const c_char, error: *mut c_void) -> *mut c_void;
    fn sleet_stream_for(generator: *mut c_void, key: u64) -> *mut c_void;
    fn sleet_stream_next(generator: *mut c_void, stream: *mut c_void) -> i64;
}

#[inline(never)]
fn measure(subject: &str, mint: impl Fn() -> bool) {
    const CALLS: u32 = 100_000;
    let start = Instant::now();
    assert!((0..CALLS).all(|_| mint()));
    let ns = start.elapsed().as_secs_f64() * 1e9 / f64::from(CALLS);
    println!("Rust|{subject}|{ns}");
}

fn main() -> Result<(), Box<dyn Error>> {
    let options = env::args().nth(1).ok_or("no options")?;
    let ids = sleet::Generator::open(&format!("{options} machine=1"))?;
    let options = CString::new(format!("{options} machine=2"))?;
    // SAFETY: `options` ends in a NUL, and the error may be null.
    let generator = unsafe { sleet_open(options.as_ptr(), ptr::null_mut()) };
    // SAFETY: the generator is never closed, and a null one only gives an error.
    let stream = unsafe { sleet_stream_for(generator, 0) };
    for _ in 0..301 {
        // SAFETY: as above.
        measure(
            "sleet_stream_next",
            || unsafe { sleet_stream_next(generator, stream) } >= 0,
        );
        measure("next_id()", || ids.next_id().is_ok());
        measure("next_id_per_thread()", || ids.next_id_per_thread().is_ok());
    }
    Ok(())
}
