//! A stream's quick path, as in `sleet_inline.h`, which explains the fields. The jump into the
//! library would be much of the cost of a call whose code has left the CPU's caches.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const FORMAT: u64 = 1;
/// That of a line which processes share. It may be used only while this process has a serial.
const SHARED_FORMAT: u64 = 3;

/// `struct sleet_stream`. It lies in the library's memory, which other processes may share.
/// Relaxed accesses do: the checksum finds a torn renewal, and the word publishes no other data.
#[repr(C)]
pub struct Line {
    word: AtomicU64,
    limit: AtomicU64,
    tick: AtomicU64,
    count: AtomicU64,
    span: AtomicU64,
    ticks_per_count: AtomicU64,
    shape: AtomicU64,
    checksum: AtomicU64,
}

#[inline(always)]
#[allow(unreachable_code)]
fn counter() -> Option<u64> {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it only reads a register. A line has FORMAT only where the library reads that too.
    return Some(unsafe { std::arch::x86_64::_rdtsc() });
    #[cfg(target_arch = "aarch64")]
    {
        let now;
        // SAFETY: as above.
        unsafe { std::arch::asm!("mrs {}, cntvct_el0", out(reg) now, options(nomem, nostack)) };
        return Some(now);
    }
    None
}

impl Line {
    /// An ID, or `None` if it takes the library to get one.
    #[inline(always)]
    pub fn next(&self, serial: impl Fn() -> u64) -> Option<i64> {
        let (word, id) = self.step(counter, serial)?;
        let swapped = self.word.compare_exchange(word, id, Relaxed, Relaxed);
        swapped.ok().map(|_| id as i64)
    }

    /// Takes the line into this CPU's cache, ready for a write.
    #[inline(always)]
    pub fn warm(&self) {
        if let Some((word, _)) = self.step(counter, || 1) {
            let _ = self.word.compare_exchange(word, word, Relaxed, Relaxed);
        }
    }

    /// The word, and the ID that follows it.
    #[inline(always)]
    fn step(
        &self,
        counter: impl Fn() -> Option<u64>,
        serial: impl Fn() -> u64,
    ) -> Option<(u64, u64)> {
        let shape = self.shape.load(Relaxed);
        let format = shape >> 8 & 255;
        if format != FORMAT && (format != SHARED_FORMAT || serial() == 0) {
            return None;
        }
        let now = counter()?;
        let (count, span) = (self.count.load(Relaxed), self.span.load(Relaxed));
        let (rate, tick) = (self.ticks_per_count.load(Relaxed), self.tick.load(Relaxed));
        let limit = self.limit.load(Relaxed);
        let mix = |sum: u64, word| sum.rotate_left(19).wrapping_add(word);
        let sum = mix(mix(mix(mix(mix(count, span), rate), tick), shape), limit);
        let counts = now.wrapping_sub(count);
        if sum != self.checksum.load(Relaxed) || counts >= span {
            return None;
        }

        let tick = tick.wrapping_add(((u128::from(counts) * u128::from(rate)) >> 64) as u64);
        let word = self.word.load(Relaxed); // late, so that fewer swaps are lost
        let (shift, mask) = (shape & 63, shape >> 16);
        if tick <= word >> shift {
            let id = word.wrapping_add(mask & mask.wrapping_neg());
            return (id & mask != 0).then_some((word, id)); // unless the word's block ends here
        }
        // Not past the fence, and a fork may have zeroed the word.
        let ticks_left = (limit >> shift).checked_sub(tick)?;
        (word != 0).then_some((word, limit - (ticks_left << shift)))
    }
}

/// `tests/languages/line_vectors.c` writes the rows: a line, the counter, C's ID, and the serial.
#[test]
fn the_arithmetic_is_the_librarys() {
    let path = std::env::var("SLEET_LINE_VECTORS").expect("SLEET_LINE_VECTORS names the rows");
    let rows = std::fs::read_to_string(path).unwrap();
    assert!(rows.lines().count() >= 1000);
    for row in rows.lines() {
        let numbers: Vec<u64> = row.split(' ').map(|text| text.parse().unwrap()).collect();
        let words: [u64; 8] = numbers[..8].try_into().unwrap();
        // SAFETY: a line is eight words of any value.
        let line: Line = unsafe { std::mem::transmute(words) };
        let wanted = (numbers[9] != 0).then_some((words[0], numbers[9]));
        assert_eq!(
            line.step(|| Some(numbers[8]), || numbers[10]),
            wanted,
            "{row}"
        );
    }
}
