//! Prints one process's figures, as lines of "measure|subject|ns". The subjects take turns.

use std::arch::x86_64::{_mm_lfence, _rdtsc};
use std::hint::black_box;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use ferroid::generator::AtomicSnowflakeGenerator as Peer;
use ferroid::time::{CachedClock, DirectClock};

ferroid::define_snowflake_id!(Wide, u64, reserved: 1, timestamp: 41, machine_id: 2, sequence: 20);

const SUBJECTS: [&str; 5] = [
    "ferroid, direct",
    "ferroid, cached",
    "next_id()",
    "a copied Stream",
    "next_id_per_thread()",
];
const TURNS: usize = 100;
const WARM_CALLS: usize = 10_000;

#[inline(always)]
fn cycles() -> u64 {
    // SAFETY: these touch no memory.
    unsafe {
        _mm_lfence();
        let count = _rdtsc();
        _mm_lfence();
        count
    }
}

/// Times one call in a new tick after a read of `memory`, and then a loop of calls. Each subject
/// has a copy of this code. The waits read no clock, which would keep one subject's warm.
#[inline(never)]
fn turn<T>(memory: &[u8], per_ns: f64, mint: impl Fn() -> T) -> [f64; 2] {
    let spin = |ns: f64| {
        let end = cycles() + (ns * per_ns) as u64;
        while cycles() < end {}
    };
    let (mut start, mut between) = (0, 0);
    // The first round is the caller's previous call, one tick ago.
    for _ in 0..black_box(2) {
        spin(1.05e6);
        black_box(memory.iter().step_by(64).fold(0, |sum, byte| sum ^ byte));
        spin(1e3);
        start = cycles();
        black_box(mint());
        between = cycles();
    }
    (0..WARM_CALLS).for_each(|_| drop(black_box(mint())));
    let warm = (cycles() - between) as f64 / WARM_CALLS as f64;
    [(between - start) as f64 / per_ns, warm / per_ns]
}

fn main() {
    let options = std::env::args().nth(1).expect("options") + " machine=1";
    let epoch = SystemTime::now().duration_since(UNIX_EPOCH).unwrap() - Duration::from_secs(60);
    // On the heap, as a program's shared generator is.
    let ids = black_box(Box::new(sleet::Generator::open(&options).unwrap()));
    let direct = black_box(Box::new(Peer::<Wide, _>::new(
        1,
        DirectClock::<1>::with_epoch(epoch),
    )));
    let cached = black_box(Box::new(Peer::<Wide, _>::new(
        1,
        CachedClock::<1>::with_epoch(epoch),
    )));
    let (began, count) = (Instant::now(), cycles());
    std::thread::sleep(Duration::from_millis(300));
    let per_ns = (cycles() - count) as f64 / began.elapsed().as_nanos() as f64;

    let (memory, ids, direct, cached) = (vec![1; 1 << 20], &*ids, &*direct, &*cached);
    let stream = ids.stream(0);
    let turns = [(); TURNS].map(|()| {
        [
            turn(&memory, per_ns, move || direct.next_id(drop)),
            turn(&memory, per_ns, move || cached.next_id(drop)),
            turn(&memory, per_ns, move || ids.next_id().unwrap()),
            turn(&memory, per_ns, move || stream.next_id().unwrap()),
            turn(&memory, per_ns, move || ids.next_id_per_thread().unwrap()),
            turn(&memory, per_ns, || 0),
        ]
    });
    // The mean of the middle half, since the counter may count in steps of 10 ns.
    let middle = |subject: usize, measure: usize| {
        let mut all = turns.map(|turn| turn[subject][measure]);
        all.sort_by(f64::total_cmp);
        all[TURNS / 4..TURNS * 3 / 4].iter().sum::<f64>() / (TURNS / 2) as f64
    };
    for (index, subject) in SUBJECTS.iter().enumerate() {
        let cold = middle(index, 0) - middle(SUBJECTS.len(), 0);
        println!("Rust, cold|{subject}|{cold}");
        if index > 0 {
            println!("Rust, cold, over the cached clock|{subject}|{cold}");
        }
        println!("Rust, warm|{subject}|{}", middle(index, 1));
    }
}
