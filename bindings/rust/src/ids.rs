//! Reading IDs, which needs no generator.

use std::ffi::CString;
use std::ops::{Range, RangeInclusive};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::{ffi, Error};

pub(crate) fn options_to_c(options: &str) -> Result<CString, Error> {
    CString::new(options).map_err(|_| Error::invalid("the options contain a NUL character".into()))
}

/// Says what an ID's bits mean.
#[derive(Debug)]
pub struct Layout {
    /// Open until `drop`.
    raw: *mut ffi::Layout,
}

// SAFETY: a layout is plain memory, which any thread may free.
unsafe impl Send for Layout {}
// SAFETY: a layout never changes.
unsafe impl Sync for Layout {}

/// The fields of an ID. One that the layout lacks is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parts {
    /// The start of the ID's tick.
    pub time: SystemTime,
    /// The upper of two fields that name the node.
    pub datacenter: i64,
    /// The lower of two fields that name the node, or the only one.
    pub machine: i64,
    /// What tells apart one node's IDs of one tick.
    pub sequence: i64,
}

impl Layout {
    /// Reads the options `layout`, `epoch` and `tick`. An empty string gives Twitter's layout.
    pub fn new(options: &str) -> Result<Self, Error> {
        let options = options_to_c(options)?;
        let mut error = ffi::Error::default();
        // SAFETY: `options` ends in a NUL, and the library keeps neither pointer.
        let raw = unsafe { ffi::sleet_layout_open(options.as_ptr(), &mut error) };
        if raw.is_null() {
            return Err(Error::reported(&error));
        }
        Ok(Self { raw })
    }

    /// Takes an ID apart.
    pub fn decode(&self, id: i64) -> Result<Parts, Error> {
        let mut parts = ffi::Parts::default();
        // SAFETY: `raw` is open.
        if unsafe { ffi::sleet_decode(self.raw, id, &mut parts) } != 0 {
            let message = format!("{id} is negative, or has more bits than the layout");
            return Err(Error::invalid(message));
        }
        Ok(Parts {
            time: UNIX_EPOCH + Duration::from_millis(parts.unix_ms as u64),
            datacenter: parts.datacenter,
            machine: parts.machine,
            sequence: parts.sequence,
        })
    }

    /// The IDs whose time lies in `times`.
    pub fn range(&self, times: Range<SystemTime>) -> Result<RangeInclusive<i64>, Error> {
        let (from, to) = (ceiling_ms(times.start), ceiling_ms(times.end));
        let (mut lowest, mut highest, mut error) = (0, 0, ffi::Error::default());
        // SAFETY: `raw` is open.
        match unsafe { ffi::sleet_range(self.raw, from, to, &mut lowest, &mut highest, &mut error) }
        {
            0 => Ok(lowest..=highest),
            _ => Err(Error::reported(&error)),
        }
    }
}

impl Drop for Layout {
    fn drop(&mut self) {
        // SAFETY: `raw` came from sleet_layout_open, and nothing borrows it now.
        unsafe { ffi::sleet_layout_close(self.raw) }
    }
}

/// IDs bear whole milliseconds, and none is from before 1970.
fn ceiling_ms(time: SystemTime) -> i64 {
    let ns = time
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default()
        .as_nanos();
    i64::try_from((ns + 999_999) / 1_000_000).unwrap_or(i64::MAX)
}

/// A way to write an ID as text. The order is that of `sleet_form` in `sleet.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Form {
    /// The plain number.
    Decimal,
    /// 19 decimal digits.
    Padded,
    /// 16 hexadecimal digits.
    Hex,
    /// Crockford's, in 13 characters.
    Base32,
    /// With Flickr's alphabet.
    Base58,
    /// With the digits 0-9A-Za-z.
    Base62,
    /// z-base-32, which bwmarrin/snowflake calls Base32.
    ZBase32,
}

/// The size of a buffer that holds any ID in any form.
pub const TEXT_SIZE: usize = 20;

/// Writes an ID as text.
pub fn format(id: i64, form: Form) -> Result<String, Error> {
    format_into(id, form, &mut [0; TEXT_SIZE]).map(str::to_owned)
}

/// Writes an ID as text into the caller's buffer, and allocates nothing.
pub fn format_into(id: i64, form: Form, buffer: &mut [u8; TEXT_SIZE]) -> Result<&str, Error> {
    // SAFETY: at most TEXT_SIZE bytes are written.
    let length = unsafe { ffi::sleet_format(id, form as _, buffer.as_mut_ptr(), TEXT_SIZE) };
    let length = usize::try_from(length)
        .map_err(|_| Error::invalid(format!("{id} is negative, and so is no ID")))?;
    // SAFETY: every form is ASCII.
    Ok(unsafe { std::str::from_utf8_unchecked(&buffer[..length]) })
}

/// The ID that exactly this text spells.
pub fn parse(text: &str, form: Form) -> Result<i64, Error> {
    let mut error = ffi::Error::default();
    // SAFETY: the library reads `text.len()` bytes, and needs no NUL.
    match unsafe { ffi::sleet_parse(text.as_ptr(), text.len(), form as _, &mut error) } {
        id if id >= 0 => Ok(id),
        _ => Err(Error::reported(&error)),
    }
}

/// A number below `shards`, evenly spread at any rate of minting.
pub fn shard(id: i64, shards: u32) -> Result<u32, Error> {
    // SAFETY: it takes any two numbers. A count past i32::MAX turns negative, and is refused.
    let shard = unsafe { ffi::sleet_shard(id, shards as i32) };
    u32::try_from(shard).map_err(|_| {
        Error::invalid(format!(
            "ID {id} in {shards} shards: expected an ID from 0, and 1 to 2147483647 shards"
        ))
    })
}
