use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};
use std::{env, fs, process, thread};

use sleet::{ErrorKind, Generator};

/// A registry of one test's own.
struct Registry(PathBuf);

impl Registry {
    fn new(name: &str) -> Self {
        Self(env::temp_dir().join(format!("sleet-{}-{name}", process::id())))
    }

    fn open(&self, options: &str) -> Result<Generator, sleet::Error> {
        let path = self.0.display();
        Generator::open(&format!("machine=1 timeout=1m registry='{path}' {options}"))
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0).or_else(|_| fs::remove_file(&self.0));
    }
}

fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed().as_secs() < 60, "it never came true");
        thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn streams_and_threads_rise_and_never_repeat() {
    for options in ["streams=1", "streams=3"] {
        let registry = Registry::new(options);
        let ids = registry.open(options).unwrap();
        let streams = [0, 1, 2].map(|key| (ids.stream(key), AtomicI64::new(0)));
        let work = || {
            let (mut minted, mut own) = (Vec::new(), 0);
            for (stream, latest) in streams.iter().cycle().take(5000) {
                let floor = latest.load(SeqCst);
                let (id, next_own) = (stream.next_id().unwrap(), ids.next_id_per_thread().unwrap());
                assert!(id > floor && next_own > own);
                latest.fetch_max(id, SeqCst);
                own = next_own;
                minted.extend([id, own]);
            }
            minted
        };
        let all: HashSet<_> = thread::scope(|scope| {
            let threads = [(); 4].map(|()| scope.spawn(work));
            threads
                .into_iter()
                .flat_map(|one| one.join().unwrap())
                .collect()
        });
        assert_eq!(all.len(), 4 * 5000 * 2);
    }
}

#[test]
fn the_plain_calls_are_stream_zeros() {
    let registry = Registry::new("plain");
    let ids = registry.open("streams=3").unwrap();
    let mut minted = Vec::new();
    for size in [0, 1, 7, 20_000] {
        let mut batch = vec![0; size];
        ids.next_ids(&mut batch).unwrap();
        minted.extend(batch);
        for _ in 0..100 {
            minted.push(ids.next_id().unwrap());
            minted.push(ids.stream(u64::MAX).next_id().unwrap());
            minted.extend(ids.try_next_id().unwrap());
        }
    }
    assert!(minted.windows(2).all(|pair| pair[0] < pair[1]));
}

/// One tick outlasts the test.
fn slow_layout() -> String {
    let epoch = SystemTime::now() - Duration::from_secs(61 * 60);
    let epoch = epoch.duration_since(UNIX_EPOCH).unwrap().as_millis();
    format!("layout=time:30,machine:1,sequence:12 tick=1h epoch={epoch}")
}

#[test]
fn a_full_stream_gives_none_and_leaves_the_others_their_ids() {
    let registry = Registry::new("full");
    let ids = registry.open(&(slow_layout() + " streams=3")).unwrap();
    let count = std::iter::from_fn(|| ids.try_next_id().unwrap())
        .take(5000)
        .count();
    assert!((1..4096).contains(&count), "{count}");
    assert_eq!(ids.next_id().unwrap_err().kind(), ErrorKind::Again);
    assert_eq!(ids.next_ids(&mut [0; 2]).unwrap_err().code(), -2);
    assert_eq!(ids.stream(3).try_next_id(), Ok(None));
    assert!(ids.stream(4).try_next_id().unwrap().is_some());
}

#[test]
fn opening_gives_the_librarys_code_and_message() {
    let error = Generator::open("machine=99").unwrap_err();
    assert_eq!((error.code(), error.kind()), (-1, ErrorKind::Invalid));
    assert!(error
        .to_string()
        .contains("machine=99: expected a number from 0 to 31"));
    let error = Generator::open("machine=1 registry=none\0 machine=2").unwrap_err();
    assert!(error.to_string().contains("NUL"));
}

#[test]
fn another_thread_may_drop_it_and_that_frees_the_machine_id() {
    let registry = Registry::new("drop");
    let ids = registry.open("label=订单😀").unwrap();
    let error = registry.open("").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Busy);
    assert!(error.to_string().contains("订单😀"), "{error}");
    let last = thread::spawn(move || ids.next_id()).join().unwrap();
    assert!(registry.open("").unwrap().next_id().unwrap() > last.unwrap());
}

#[test]
fn a_failure_names_its_cause() {
    let registry = Registry::new("failure");
    let ids = registry.open("window=100ms timeout=50ms").unwrap();
    // A file in the directory's place keeps the keeper from making it again.
    eventually(|| {
        fs::remove_dir_all(&registry.0)
            .and_then(|()| fs::write(&registry.0, ""))
            .is_ok()
    });
    let path = registry.0.to_str().unwrap();
    eventually(|| match ids.next_id() {
        Err(error) => error.kind() == ErrorKind::Lease && error.to_string().contains(path),
        Ok(_) => false,
    });
    assert!(ids.statistics().unwrap().registry_errors > 0);
}

#[test]
fn a_callers_time_or_id() {
    let registry = Registry::new("given");
    let ids = registry.open("timeout=10s").unwrap();
    let soon = SystemTime::now() + Duration::from_millis(30);
    let soon_ns = soon.duration_since(UNIX_EPOCH).unwrap().as_nanos() as i64;
    let at = ids.next_id_at(soon_ns).unwrap();
    assert!(ids.layout().decode(at).unwrap().time > soon - Duration::from_millis(1));
    let foreign = at + (30 << 22) + (5 << 12); // of a higher machine ID, whose clock is ahead
    let after = ids.next_id_after(foreign).unwrap();
    assert!(after > foreign && ids.next_id().unwrap() > after);

    for refused in [
        ids.next_id_at(i64::MAX),
        ids.next_id_after(at + (3_600_000 << 22)),
    ] {
        let error = refused.unwrap_err();
        assert!(error.kind() == ErrorKind::Clock && error.to_string().contains("ahead"));
    }
    let error = ids.set_time(soon_ns).unwrap_err();
    assert!(error.to_string().contains("needs clock=manual"));
}

#[test]
fn a_manual_clock() {
    let ids = Generator::open("machine=1 clock=manual registry=none").unwrap();
    ids.set_time(1714435200 * 1_000_000_000).unwrap(); // 2024-04-30
    assert_eq!(ids.next_id(), Ok(1785096727557046272 + (1 << 12)));
}

#[test]
fn warming_uses_no_id() {
    let registry = Registry::new("warm");
    let ids = registry.open(&slow_layout()).unwrap();
    for _ in 0..5 {
        thread::sleep(Duration::from_millis(50)); // until the counter has been measured
        let id = ids.next_id().unwrap();
        ids.warm().unwrap();
        assert_eq!(ids.next_id(), Ok(id + 1));
    }
}

#[test]
fn a_manual_keeper_can_be_maintained() {
    let registry = Registry::new("keeper");
    let ids = registry
        .open("keeper=manual window=20ms timeout=1ms")
        .unwrap();
    eventually(|| matches!(ids.next_id(), Err(error) if error.kind() == ErrorKind::Lease));
    eventually(|| ids.maintain().is_ok() && ids.next_id().is_ok());
}

#[test]
fn statistics_and_metrics() {
    let registry = Registry::new("statistics");
    let ids = registry.open("datacenter=3 window=1h").unwrap();
    let now = ids.statistics().unwrap();
    assert_eq!(
        (now.claims, now.takeovers, now.keeper_pid),
        (1, 0, process::id())
    );
    assert!(now.keeping && !now.stalled && now.last_error.is_none());
    assert!((1800..=3601).contains(&now.fence.as_secs()));
    let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
    assert_eq!(now.keeper_host, host.trim_end());
    let end = (SystemTime::now() + now.remaining).duration_since(UNIX_EPOCH);
    assert_eq!(end.unwrap().as_secs() / 86_400, 40_368); // 2080-07-10

    let page = ids.metrics().unwrap();
    assert!(page.contains(r#"datacenter="3",machine="1""#) && page.ends_with('\n'));
}
