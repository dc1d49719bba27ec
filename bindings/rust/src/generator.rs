use std::mem::size_of_val;
use std::os::raw::c_int;
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crate::ids::options_to_c;
use crate::{ffi, Error, ErrorKind, Layout, Statistics};

type Judge = unsafe extern "C" fn(*mut ffi::Generator, i64, &mut ffi::Error) -> c_int;

/// Holds a machine ID and mints under it. One generator serves all threads. Dropping it frees the
/// machine ID.
#[derive(Debug)]
pub struct Generator {
    /// Open until `drop`. So are the streams, which all belong to it.
    raw: *mut ffi::Generator,
    first: *mut ffi::Stream,
    streams: Vec<*mut ffi::Stream>,
    layout: Layout,
}

// SAFETY: libsleet lets any thread use or close a generator, whichever opened it.
unsafe impl Send for Generator {}
// SAFETY: any of the library's calls may overlap but sleet_close, and `drop` has the only reference.
unsafe impl Sync for Generator {}

impl Generator {
    /// Claims a machine ID, and waits until the clock has passed all that its last holder can have
    /// minted. The options are such as `"datacenter=3 machine=9"`: see sleet-options(7).
    pub fn open(options: &str) -> Result<Self, Error> {
        let layout = Layout::new(options)?;
        let options = options_to_c(options)?;
        let mut error = ffi::Error::default();
        // SAFETY: `options` ends in a NUL, and the library keeps neither pointer.
        let raw = unsafe { ffi::sleet_open(options.as_ptr(), &mut error) };
        if raw.is_null() {
            return Err(Error::reported(&error));
        }
        let mut description = ffi::Description::default();
        let size = size_of_val(&description);
        // SAFETY: `raw` is open, and at most `size` bytes are written.
        unsafe { ffi::sleet_describe(raw, &mut description, size) };
        let mut generator = Self {
            raw,
            first: ptr::null_mut(),
            streams: Vec::new(),
            layout,
        };
        // Finding a stream may wait or fail, so it is done here and not in `stream`.
        for key in 0..description.streams.max(1) as u64 {
            let mut stream = ptr::null_mut();
            // SAFETY: `raw` is open, and any key will do.
            generator.check(unsafe { ffi::sleet_stream_find(raw, key, &mut stream) }.into())?;
            generator.streams.push(stream);
        }
        generator.first = generator.streams[0];
        Ok(generator)
    }

    /// An ID above all that any caller has had from this method: [`Stream::next_id`] of stream 0.
    #[inline(always)]
    pub fn next_id(&self) -> Result<i64, Error> {
        self.first().next_id()
    }

    /// [`Stream::try_next_id`] of stream 0.
    #[inline]
    pub fn try_next_id(&self) -> Result<Option<i64>, Error> {
        self.first().try_next_id()
    }

    /// [`Stream::next_id_at`] of stream 0.
    #[inline]
    pub fn next_id_at(&self, unix_ns: i64) -> Result<i64, Error> {
        self.first().next_id_at(unix_ns)
    }

    /// [`Stream::next_id_after`] of stream 0.
    #[inline]
    pub fn next_id_after(&self, id: i64) -> Result<i64, Error> {
        self.first().next_id_after(id)
    }

    /// Readies this thread for its next call, of stream 0 or per thread. It uses no ID.
    #[inline]
    pub fn warm(&self) -> Result<(), Error> {
        // SAFETY: `raw` is open.
        self.check(unsafe { ffi::sleet_warm(self.raw) }.into())?;
        self.first().warm();
        Ok(())
    }

    /// With `clock=manual`, moves the clock forward. An earlier time changes nothing.
    pub fn set_time(&self, unix_ns: i64) -> Result<(), Error> {
        // SAFETY: `raw` is open.
        let code = unsafe { ffi::sleet_set_time(self.raw, unix_ns) }.into();
        if ErrorKind::of(code) == ErrorKind::Invalid {
            let message = "set_time needs clock=manual, and a time from the epoch on";
            return Err(Error::invalid(message.into()));
        }
        self.check(code).map(drop)
    }

    /// With `keeper=manual`, renews the claim, and returns the time until that is due again.
    pub fn maintain(&self) -> Result<Duration, Error> {
        // SAFETY: `raw` is open.
        let due_ns = self.check(unsafe { ffi::sleet_maintain(self.raw) })?;
        Ok(Duration::from_nanos(due_ns as u64))
    }

    /// [`Stream::next_ids`] of stream 0.
    pub fn next_ids(&self, ids: &mut [i64]) -> Result<(), Error> {
        self.first().next_ids(ids)
    }

    /// An ID above all that this thread has had from this method. Threads do not contend, and their
    /// IDs are ordered only by tick. An async task that moves between threads needs a stream.
    #[inline]
    pub fn next_id_per_thread(&self) -> Result<i64, Error> {
        // SAFETY: `raw` is open.
        self.check(unsafe { ffi::sleet_next(self.raw) })
    }

    /// Stream `key % streams`, where `streams` is the option.
    ///
    /// A stream cannot outlive its generator:
    ///
    /// ```compile_fail,E0505
    /// let ids = sleet::Generator::open("machine=9 registry=none").unwrap();
    /// let channel = ids.stream(7);
    /// drop(ids);
    /// channel.next_id().unwrap();
    /// ```
    #[inline]
    pub fn stream(&self, key: u64) -> Stream<'_> {
        Stream {
            generator: self,
            raw: self.streams[(key % self.streams.len() as u64) as usize],
        }
    }

    /// The layout of this generator's IDs.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The generator's health.
    pub fn statistics(&self) -> Result<Statistics, Error> {
        let mut now = ffi::Statistics::default();
        let size = size_of_val(&now);
        // SAFETY: `raw` is open, and at most `size` bytes are written.
        self.check(unsafe { ffi::sleet_stats(self.raw, &mut now, size) }.into())?;
        Ok(Statistics::new(&now))
    }

    /// The statistics in Prometheus text format.
    pub fn metrics(&self) -> Result<String, Error> {
        let mut page = vec![0];
        loop {
            // SAFETY: `raw` is open, and at most `page.len()` bytes are written.
            let length = unsafe { ffi::sleet_metrics(self.raw, page.as_mut_ptr(), page.len()) };
            let length = self.check(length.into())? as usize;
            if length < page.len() {
                return Ok(String::from_utf8_lossy(&page[..length]).into_owned());
            }
            page.resize(2 * length, 0);
        }
    }

    /// The first word of `sleet_process_line_of` in `sleet_inline.h`. A fork zeroes it.
    #[inline(always)]
    fn serial(&self) -> u64 {
        let line = (self.raw as usize & !4095) - 2048;
        // SAFETY: the library keeps that line readable while `raw` is open.
        unsafe { &*(line as *const AtomicU64) }.load(Relaxed)
    }

    #[inline]
    fn first(&self) -> Stream<'_> {
        Stream {
            generator: self,
            raw: self.first,
        }
    }

    #[inline]
    fn check(&self, result: i64) -> Result<i64, Error> {
        if result >= 0 {
            Ok(result)
        } else {
            Err(self.failure(result))
        }
    }

    /// For a call with a time or an ID, which `judge` may find to be at fault.
    #[cold]
    fn failure_for(&self, code: i64, argument: i64, judge: Judge) -> Error {
        let mut error = ffi::Error::default();
        let is_clock = ErrorKind::of(code) == ErrorKind::Clock;
        // SAFETY: `raw` is open.
        if is_clock && i64::from(unsafe { judge(self.raw, argument, &mut error) }) == code {
            return Error::reported(&error);
        }
        self.failure(code)
    }

    #[cold]
    fn failure(&self, code: i64) -> Error {
        let mut error = ffi::Error::default();
        // SAFETY: `raw` is open.
        unsafe { ffi::sleet_explain(self.raw, code as i32, &mut error) };
        Error::reported(&error)
    }
}

impl Drop for Generator {
    fn drop(&mut self) {
        // SAFETY: every call and every `Stream` borrows `self`, so none is left.
        unsafe { ffi::sleet_close(self.raw) }
    }
}

/// A source of rising IDs. Each is above every ID that the stream returned before the call began,
/// whichever thread or process asked.
#[derive(Clone, Copy, Debug)]
pub struct Stream<'a> {
    generator: &'a Generator,
    raw: *mut ffi::Stream,
}

// SAFETY: a stream belongs to no thread, and `&Generator` is `Send`.
unsafe impl Send for Stream<'_> {}
// SAFETY: the library changes a stream only by atomic operations.
unsafe impl Sync for Stream<'_> {}

impl Stream<'_> {
    /// An ID. If there is none now, it blocks for at most the option `timeout`.
    #[inline(always)]
    pub fn next_id(&self) -> Result<i64, Error> {
        match self.line().next(|| self.generator.serial()) {
            Some(id) => Ok(id),
            None => self.next_in_library(),
        }
    }

    /// An ID, or `None` where [`next_id`](Self::next_id) would wait for the clock.
    #[inline]
    pub fn try_next_id(&self) -> Result<Option<i64>, Error> {
        if let Some(id) = self.line().next(|| self.generator.serial()) {
            return Ok(Some(id));
        }
        // SAFETY: as in `next_in_library`.
        match unsafe { ffi::sleet_stream_try_next(self.generator.raw, self.raw) } {
            code if ErrorKind::of(code) == ErrorKind::Again => Ok(None),
            id => self.generator.check(id).map(Some),
        }
    }

    /// An ID for an event that has just happened. The ID bears that time, or a later one if the
    /// stream has passed it. A time ahead of the clock is waited for, for at most `timeout`.
    #[inline]
    pub fn next_id_at(&self, unix_ns: i64) -> Result<i64, Error> {
        let generator = self.generator;
        // SAFETY: as in `next_in_library`.
        match unsafe { ffi::sleet_stream_next_at(generator.raw, self.raw, unix_ns) } {
            id if id >= 0 => Ok(id),
            code => Err(generator.failure_for(code, unix_ns, ffi::sleet_check_time)),
        }
    }

    /// An ID that is also above one from any generator with this layout. If that generator's clock
    /// is ahead, it blocks for at most `timeout`.
    #[inline]
    pub fn next_id_after(&self, other: i64) -> Result<i64, Error> {
        let generator = self.generator;
        // SAFETY: as in `next_in_library`.
        match unsafe { ffi::sleet_stream_next_after(generator.raw, self.raw, other) } {
            id if id >= 0 => Ok(id),
            code => Err(generator.failure_for(code, other, ffi::sleet_check_id)),
        }
    }

    /// Brings the data of the next call into the CPU's cache. It uses no ID.
    #[inline]
    pub fn warm(&self) {
        self.line().warm();
    }

    #[inline(always)]
    fn line(&self) -> &ffi::Stream {
        // SAFETY: the borrow keeps the generator open, and every access to a line is atomic.
        unsafe { &*self.raw }
    }

    #[cold]
    #[inline(never)]
    fn next_in_library(self) -> Result<i64, Error> {
        // SAFETY: the borrow keeps the generator open, and `raw` is one of its streams.
        let id = unsafe { ffi::sleet_stream_next(self.generator.raw, self.raw) };
        self.generator.check(id)
    }

    /// Fills the slice with rising IDs. It fails only if `timeout` passes with no progress.
    pub fn next_ids(&self, mut ids: &mut [i64]) -> Result<(), Error> {
        while !ids.is_empty() {
            let (generator, room) = (self.generator.raw, ids.len());
            let start = ids.as_mut_ptr();
            // SAFETY: as in `next_in_library`, and at most `room` IDs are written.
            let count = unsafe { ffi::sleet_stream_next_batch(generator, self.raw, start, room) };
            ids = &mut ids[self.generator.check(count)? as usize..];
        }
        Ok(())
    }
}
