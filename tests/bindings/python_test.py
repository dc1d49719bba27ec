"""The installed package. python_test.sh runs this."""

import ast
import copy
import gc
import itertools
import multiprocessing
import os
import pickle
import random
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
import unittest
import warnings
from datetime import datetime, timedelta, timezone
from pathlib import Path
from unittest import mock

import sleet

ID = 1785223470585921538
TIME = datetime(2024, 4, 30, 8, 23, 37, 892000, timezone.utc)
MS = timedelta(milliseconds=1)
US = timedelta(microseconds=1)
NARROW = {"layout": "time:41,machine:5,sequence:2", "order": "strict", "machine": 9}
STORED_LAYOUT = (
    b"\x80\x03csleet\nLayout\n)\x81K\x01C4layout='discord' epoch='1714465417892' "
    b"tick='2000us'\x86b."
)


class Case(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.registry = Path(directory.name)

    def open(self, **options):
        gen = sleet.Generator(**{"machine": 9, "registry": self.registry, **options})
        self.addCleanup(gen.close)
        return gen

    def assert_rising(self, ids):
        self.assertTrue(all(a < b for a, b in zip(ids, ids[1:])))

    def raises(self, error, text):
        return self.assertRaisesRegex(error, re.escape(text))

    def assert_in_child(self, check):
        child = multiprocessing.get_context("fork").Process(target=check)
        child.start()
        child.join(60)
        child.kill()
        self.assertEqual(child.exitcode, 0)


class Minting(Case):
    def test_ids_rise_and_bear_the_present(self):
        gen = self.open(datacenter=3)
        before = datetime.now(timezone.utc)
        ids = [gen.next(), next(gen), *gen.batch(10000), *gen.batch(0)]
        ids += [ids[-1] + (20 << 22), gen.next_after(ids[-1] + (20 << 22))]
        self.assertEqual(len(ids), 10004)
        self.assert_rising(ids)
        parts = sleet.decode(ids[0])
        self.assertEqual(parts[1:3], (3, 9))
        self.assertTrue(before - 1000 * MS < parts.time < datetime.now(timezone.utc) + 1000 * MS)

    def test_the_callers_time(self):
        gen = sleet.Generator(machine=9, clock="manual", layout="discord")
        self.assertRaises(sleet.ClockError, gen.next)
        gen.set_time(TIME)
        self.assertEqual(gen.layout.decode(gen.next()).time, TIME)
        tokyo = (TIME + 1999 * US).astimezone(timezone(timedelta(hours=9)))
        self.assertEqual(gen.layout.decode(gen.next_at(tokyo)).time, TIME + MS)
        self.assertEqual(gen.layout.decode(gen.next_at(1714465417900_000000)).time, TIME + 8 * MS)
        with self.raises(sleet.InvalidError, "no time zone"):
            gen.next_at(datetime(2025, 1, 1))
        with self.raises(sleet.InvalidError, "out of range"):
            gen.next_at(datetime.max.replace(tzinfo=timezone.utc))
        self.assertRaises(TypeError, gen.next_at, time.time())
        with self.raises(sleet.InvalidError, 'clock="manual"'):
            self.open().set_time(TIME)

    def test_an_old_time_warns(self):
        gen = self.open()
        for old in (datetime(2022, 1, 1, tzinfo=timezone.utc), time.time_ns() // 10**6):
            with self.assertWarnsRegex(RuntimeWarning, "sleet.backfill.*nanoseconds") as caught:
                self.assertGreater(gen.next_at(old), ID)
            self.assertEqual(caught.filename, __file__)
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            gen.next_at(datetime.now(timezone.utc) - 5000 * MS)
            self.assertRaises(RuntimeWarning, gen.next_at, TIME)

    def test_an_argument_that_is_too_far_ahead_gets_the_blame(self):
        gen = self.open()
        with self.assertRaisesRegex(sleet.ClockError, "time.* ahead"):
            gen.next_at(time.time_ns() + 37 * 10**9)
        with self.assertRaisesRegex(sleet.ClockError, f"{2**62}.* ahead"):
            gen.next_after(2**62)
        soon = datetime.now(timezone.utc) + 20 * MS
        self.assertGreater(sleet.decode(gen.next_at(soon)).time, soon - MS)

    def test_none_keeps_its_references(self):
        # Before Python 3.12, None is freed when its count reaches 0, and the interpreter aborts.
        gen = self.open(**NARROW, tick="1h")
        manual = sleet.Generator(machine=9, clock="manual")
        before = sys.getrefcount(None)
        for _ in range(1000):
            gen.try_next(), manual.set_time(TIME), sleet.id_range(TIME, TIME)
        for _ in range(1000):
            gen.close()
        self.assertLess(abs(sys.getrefcount(None) - before), 500)

    def test_a_full_tick(self):
        gen = self.open(**NARROW, tick="1h", timeout=0)
        self.assertIn(None, [gen.try_next() for _ in range(9)])
        self.assertRaises(sleet.WouldWaitError, gen.batch, 9)

    def test_a_manual_keeper(self):
        gen = self.open(keeper="manual", window=10 * MS)
        time.sleep(0.05)
        self.assertRaises(sleet.LeaseError, gen.next)
        self.assertIsInstance(gen.maintain(), timedelta)
        self.assertRaises(sleet.InvalidError, self.open(machine=8).maintain)

    def test_reports(self):
        gen = self.open(window=timedelta(seconds=1.5), cpus=sorted(os.sched_getaffinity(0))[:1])
        found = gen.describe()
        self.assertEqual((found["machine"], found["lanes"], found["share"]), (9, 1, "off"))
        self.assertEqual(found["window_ns"], 1500000000)
        found = gen.stats()
        self.assertEqual((found["claims"], found["stalled"], found["last_error"]), (1, False, ""))
        self.assertRegex(gen.metrics(), r"(?s)^# HELP sleet_.*\d\n$")

    def test_wrong_arguments(self):
        gen = self.open()
        for wrong in (-1, 2**63):
            for call in (gen.next_after, sleet.decode, sleet.format):
                with self.raises(ValueError, f"{wrong} is no ID"):
                    call(wrong)
        self.assertRaises(TypeError, sleet.decode, float(ID))
        self.assertRaises(sleet.InvalidError, gen.batch, -1)
        self.assertRaises(TypeError, gen.batch, "3")
        self.assertRaises(MemoryError, gen.batch, 2**62)

    def test_calls_leak_nothing(self):
        gen = self.open()

        def blocks_after(rounds):
            for _ in range(rounds):
                gen.batch(3), gen.stats(), gen.describe(), gen.metrics(), gen.next_after(ID)
                gen.stream(2**70).batch(2), sleet.compose(TIME), gen.next_at(time.time_ns())
                sleet.parse(sleet.format(gen.next())), sleet.id_range(TIME, TIME + MS)
                self.assertRaises(sleet.Error, sleet.decode, -1)
            gc.collect()
            return sys.getallocatedblocks()

        before = blocks_after(200)
        self.assertLess(blocks_after(1000) - before, 500)


class Streams(Case):
    def test_each_key_rises_across_cpus(self):
        cpus = os.sched_getaffinity(0)
        self.addCleanup(os.sched_setaffinity, 0, cpus)
        for count in (1, 4):
            gen = self.open(machine=count, streams=count)
            self.assertEqual(gen.describe()["streams"], count)
            ids = [[], []]
            for turn, cpu in zip(range(300), itertools.cycle(cpus)):
                os.sched_setaffinity(0, {cpu})
                for key in (1, 0):
                    ids[key] += [gen.stream(key).next(), next(gen.stream(key + 4 * turn))]
                    ids[key] += gen.stream(key - 4).batch(turn)
                    ids[key] += filter(None, [gen.stream(key + 2**64).try_next()])
            for each in ids:
                self.assert_rising(each)
            self.assertFalse(set(ids[0]) & set(ids[1]))

    def test_keys_choose_among_the_streams(self):
        # Each has a part of the tick to itself, so some ID falls below the other stream's.
        gen = self.open(streams=2, tick="200ms")
        ids = [gen.stream(key).next() for key in range(100)]
        self.assertNotEqual(ids, sorted(ids))

    def test_a_stream_starts_above_after(self):
        ahead = sleet.compose(datetime.now(timezone.utc) + 100 * MS)
        gen = self.open(share=Path(os.environ["SLEET_TEST_SEGMENTS"], "after"), after=ahead)
        self.assertGreater(gen.stream(0).next(), ahead)

    def test_a_stream_keeps_its_generator_and_no_longer(self):
        class Holder(sleet.Generator):
            pass

        gen = Holder(machine=9, registry=self.registry)
        stream = gen.own = gen.stream(0)
        del gen
        gc.collect()
        self.assertEqual(sleet.decode(stream.next()).machine, 9)
        del stream
        gc.collect()
        self.open()

    def test_wrong_uses(self):
        gen = self.open()
        for key in ("channel", 1.0, None):
            self.assertRaises(TypeError, gen.stream, key)
        self.assertRaises(TypeError, sleet.Stream)
        self.assertRaises(TypeError, pickle.dumps, gen.stream(0))
        self.assert_in_child(lambda: self.assertRaises(sleet.ForkedError, gen.stream(0).next))


class Opening(Case):
    def test_errors_carry_the_librarys_message(self):
        for options, text in [
            ({"machine": 32}, "machine=32: expected a number from 0 to 31"),
            ({"machine": True}, "machine=True"),
            ({"timeout": 1.5}, "with a unit"),
            ({"machne": 3}, "machne"),
            ({"label": "a\0 machine=3"}, "NUL"),
            ({"machine=3 label": "a"}, "no option's name"),
            ({"epoch": datetime(2020, 1, 1)}, "no time zone"),
        ]:
            with self.subTest(options), self.raises(sleet.InvalidError, text):
                self.open(**options)
        self.assertRaises(TypeError, self.open, label=b"bytes")
        with self.raises(sleet.RegistryError, "/dev/null/registry"):
            self.open(registry="/dev/null/registry")

    def test_each_code_has_its_class(self):
        header = Path(os.environ["SLEET_SOURCE"], "core/include/sleet.h").read_text()
        codes = {int(code) for code in re.findall(r"SLEET_E\w+ = (-\d+)", header)}
        codes.remove(-9)  # SLEET_ECLOSED follows sleet_shutdown, which the package never calls
        self.assertEqual({each.code for each in sleet.Error.__subclasses__()}, codes)
        error = pickle.loads(pickle.dumps(sleet.BusyError("held")))
        self.assertEqual((error.code, str(error)), (-3, "held"))

    def test_a_value_stays_one_value(self):
        registry = self.registry / os.fsdecode(b"it's \\ \xff' machine='3")
        found = self.open(registry=registry, label="", datacenter=None).describe()
        self.assertEqual((found["registry"], found["machine"]), (str(registry.resolve()), 9))

    def test_leaving_the_block_or_dropping_it_frees_the_machine_id(self):
        with self.open() as gen:
            with self.raises(sleet.BusyError, str(os.getpid())):
                self.open()
            self.assertFalse(gen.closed)
        sleet.Generator(machine=9, registry=self.registry)
        self.open()

    def test_a_closed_generator_raises(self):
        gen = self.open()
        stream = gen.stream(0)
        stream.next()
        gen.close()
        self.assertTrue(gen.closed)
        calls = [gen.next, gen.try_next, gen.maintain, gen.stats, gen.describe, gen.metrics]
        calls += [lambda f=f: f(1) for f in (gen.batch, gen.next_after, gen.next_at, gen.set_time)]
        calls += [stream.next, stream.try_next, lambda: stream.batch(1), lambda: gen.stream(0)]
        for call in calls + [sleet.Generator.__new__(sleet.Generator).next]:
            with self.raises(sleet.InvalidError, "closed"):
                call()
        with self.raises(sleet.InvalidError, "only once"):
            gen.__init__(machine=9)

    def test_it_cannot_be_copied(self):
        gen = self.open()
        for duplicate in (pickle.dumps, copy.copy, copy.deepcopy):
            with self.raises(TypeError, 'share="host"'):
                duplicate(gen)

    def test_the_stub_names_what_the_extension_has(self):
        native = sleet._native
        stub = ast.parse(Path(native.__file__).with_name("_native.pyi").read_text())
        classes = [node for node in stub.body if isinstance(node, ast.ClassDef)]
        for tree, real in [(stub, native)] + [(n, getattr(native, n.name)) for n in classes]:
            named = {node.name for node in tree.body if hasattr(node, "name")}
            found = {name for name in vars(real) if not name.startswith("__")} - {"version"}
            self.assertEqual({name for name in named if not name.startswith("__")}, found)


class Reading(Case):
    def test_published_ids(self):
        self.assertEqual(sleet.decode(ID), sleet.Parts(TIME, 27, 12, 2))
        found = sleet.decode(175928847299117063, layout="discord")
        self.assertEqual(found.time.isoformat(), "2016-04-30T11:18:25.796000+00:00")
        found = sleet.decode(7102577116159582209, epoch=datetime.fromtimestamp(0, timezone.utc))
        self.assertEqual(found.time.isoformat(), "2023-08-30T09:05:43.994000+00:00")
        with self.raises(sleet.InvalidError, "more bits"):
            sleet.decode(ID, layout="time:41,sequence:4")

    def test_compose(self):
        self.assertEqual(sleet.compose(*sleet.decode(ID)), ID)
        self.assertEqual(sleet.compose(TIME + 999 * US, machine=12), ID >> 22 << 22 | 12 << 12)
        parts = sleet.decode(175928847299117063, layout="discord")
        self.assertEqual(sleet.compose(**parts._asdict(), layout="discord"), 175928847299117063)
        for fields, text in [
            ((TIME, 0, 32), "machine=32: expected 0 to 31"),
            ((TIME, -1), "datacenter=-1"),
            ((TIME, 0, 0, 2**70), "sequence="),
            ((TIME.replace(year=2009),), "before the layout's epoch"),
            ((TIME.replace(tzinfo=None),), "no time zone"),
        ]:
            with self.subTest(text), self.raises(sleet.InvalidError, text):
                sleet.compose(*fields)
        self.assertRaises(TypeError, sleet.compose, TIME, 1.0)

    def test_a_layout_pickles(self):
        layout = self.open(layout="discord", epoch=TIME, tick=2 * MS).layout
        expected = sleet.Parts(TIME + 6 * MS, 0, 0, 5)
        protocols = range(pickle.HIGHEST_PROTOCOL + 1)
        copies = [pickle.loads(pickle.dumps(layout, protocol)) for protocol in protocols]
        for each in copies + [copy.deepcopy(layout), pickle.loads(STORED_LAYOUT)]:
            self.assertEqual(each.decode(3 << 22 | 5), expected)
        self.assertEqual(pickle.loads(pickle.dumps(sleet.Layout())).decode(ID).time, TIME)
        self.assertIn(b"csleet\nParts\n", pickle.dumps(expected, 2))
        with self.raises(sleet.InvalidError, "newer sleet"):
            pickle.loads(STORED_LAYOUT.replace(b"K\x01", b"K\x02"))

    def test_ranges(self):
        tick = range(ID >> 22 << 22, (ID >> 22) + 1 << 22)
        self.assertEqual(sleet.id_range(TIME - 999 * US, TIME + US), tick)
        self.assertEqual(sleet.id_range(TIME + US, TIME + MS), range(0))
        ends = [end.replace(tzinfo=timezone.utc) for end in (datetime.min, datetime.max)]
        self.assertEqual(sleet.id_range(*ends), range(2**63))
        self.assertRaises(sleet.InvalidError, sleet.id_range, TIME + US, TIME)

    def test_text_and_shards(self):
        self.assertEqual(sleet.format(38390726480144748, "base32"), "0123456789ABC")
        self.assertEqual(sleet.parse("npL6MjP8Qfc", form="base58"), 2**63 - 1)
        self.assertEqual(sleet.parse(b"as4itcfeyryy", "zbase32"), 890399407000784896)
        self.assertRaises(sleet.InvalidError, sleet.parse, "1.2316E+18")
        self.assertRaises(sleet.InvalidError, sleet.parse, "12\0003")
        self.assertRaises(TypeError, sleet.parse, 12)
        with self.raises(sleet.InvalidError, "form='base64': expected decimal"):
            sleet.format(ID, "base64")
        printed = subprocess.check_output(["sleet", "shard", "--shards", "1000", str(ID)])
        self.assertEqual(sleet.shard(ID, 1000), int(printed.split()[-1]))
        self.assertRaises(sleet.InvalidError, sleet.shard, ID, 0)


class Backfill(Case):
    def backfill(self, times, **options):
        return sleet.backfill(times, **{"machine": 31, "registry": self.registry, **options})

    def command(self, *arguments, **keywords):
        registry = f"--registry={self.registry}"
        done = subprocess.run(
            ["sleet", *arguments, registry], capture_output=True, text=True, **keywords
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_it_gives_the_commands_ids(self):
        chance = random.Random(1)
        times = [TIME + chance.randrange(20000) * US for _ in range(3000)] + [TIME] * 9000
        chance.shuffle(times)
        for layout in ("twitter", "sonyflake"):
            self.setUp()
            lines = "".join(f"{each.isoformat()}\n" for each in times)
            printed = self.command("backfill", "--machine=31", f"--layout={layout}", input=lines)
            self.setUp()
            ids = self.backfill(iter(times), layout=layout)
            self.assertEqual(ids, [int(line) for line in printed.split()])
            self.assertEqual(len(set(ids)), len(times))

    def test_a_stretch_is_given_once(self):
        self.open(machine=29)
        self.command("nodes", "--reserve=28", "--label=old service")
        self.command("nodes", "--reserve=27", "--label=Backfill")
        self.command("nodes", "--reserve=26", "--datacenter=1")
        self.backfill([TIME] * 4097)
        for machine, start in ((31, TIME), (31, TIME + MS), (29, TIME)):
            with self.raises(sleet.BusyError, "these machine IDs would do: 30, 27, 26,"):
                self.backfill([start], machine=machine)
        later = self.backfill([1714465417894_000000])
        self.assertEqual(later, [sleet.compose(TIME + 2 * MS, machine=31)])
        with self.assertWarnsRegex(RuntimeWarning, "reserved with the label 'old service'"):
            self.backfill([TIME], machine=28)
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            self.backfill([TIME], machine=27)

    def test_a_refusal_uses_nothing_up(self):
        for wrong, error, text in [
            (None, TypeError, "times[1] is None"),
            (TIME.date(), TypeError, "times[1] is datetime.date"),
            (TIME.timestamp(), TypeError, "Unix nanoseconds"),
            (1714465417892, sleet.InvalidError, "times[1]: 1714465417892 is too small"),
            (TIME.replace(tzinfo=None), sleet.InvalidError, "times[1]: 2024-04-30"),
            (TIME.replace(year=2009), sleet.InvalidError, "is before 2010-11-04"),
            (datetime.now(timezone.utc) + timedelta(days=1), sleet.InvalidError, "in the future"),
        ]:
            with self.subTest(text), self.raises(error, text):
                self.backfill([TIME, wrong])
        for options, text in [
            ({"registry": "none"}, "name the registry"),
            ({"registry": None}, "name the registry"),
            ({"machine": "auto"}, "by number"),
            ({"machine": 32}, "expected a number from 0 to 31"),
            ({"machine": 3, "machines": 2}, "one machine ID"),
        ]:
            with mock.patch.dict(os.environ, SLEET_REGISTRY=""), self.subTest(options):
                with self.raises(sleet.InvalidError, text):
                    self.backfill([TIME], **options)
        self.assertEqual(self.backfill([]), [])
        with mock.patch.dict(os.environ, SLEET_REGISTRY=str(self.registry)):
            self.assertEqual(len(sleet.backfill([TIME], machine=31)), 1)
        with self.raises(sleet.InvalidError, "epoch=1420070400000"):
            self.backfill([TIME], machine=30, layout="discord")

    def test_the_end_of_the_layout(self):
        short = {"layout": "time:4,machine:5,sequence:1", "epoch": TIME}
        with self.raises(sleet.InvalidError, "is past 2024-04-30 08:23:37.908"):
            self.backfill([TIME + 16 * MS], **short)
        self.assertRaises(sleet.ExhaustedError, self.backfill, [TIME + 15 * MS] * 3, **short)
        self.assertEqual(self.backfill([TIME + 15 * MS] * 2, **short), [1022, 1023])


class Threads(Case):
    def setUp(self):
        super().setUp()
        # A thread now runs until it lets go of the GIL by itself.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)

    def start(self, call):
        """Returns once `call` has let go of the GIL. The list gets its result."""
        results = []
        thread = threading.Thread(target=lambda: results.append(call()))
        thread.start()
        self.addCleanup(thread.join)
        return thread, results

    def test_a_waiting_call_lets_other_threads_run(self):
        gen = self.open(**NARROW, tick="20ms")
        stream = gen.stream(0)
        batches = [lambda each=each: each.batch(3) for each in (gen, stream)]
        for call in (gen.next, stream.next, lambda: gen.next_after(0), *batches):
            others_ran = []

            def mint_until_others_run():
                deadline = time.monotonic() + 20
                while not others_ran and time.monotonic() < deadline:
                    call()
                return bool(others_ran)

            thread, results = self.start(mint_until_others_run)
            others_ran.append(True)
            thread.join()
            self.assertEqual(results, [True])

    def test_close_lets_a_waiting_call_end(self):
        gen = self.open(timeout="1m")
        ahead = gen.next() + (300 << 22)
        thread, results = self.start(lambda: gen.next_after(ahead))
        gen.close()
        reopened = self.open().next()
        thread.join()
        self.assert_rising([ahead, results[0], reopened])

    def test_close_ends_a_batch(self):
        gen = self.open(**NARROW)
        thread, results = self.start(lambda: self.assertRaises(sleet.Error, gen.batch, 10**6))
        gen.close()
        thread.join()
        self.assertEqual(len(results), 1)

    def test_a_child_closes_while_its_parents_thread_waits(self):
        gen = self.open(timeout="1m")
        ahead = gen.next() + (300 << 22)
        self.start(lambda: gen.next_after(ahead))
        self.assert_in_child(gen.close)

    def test_a_signal_ends_a_long_batch(self):
        gen = self.open()
        self.addCleanup(signal.signal, signal.SIGALRM, signal.getsignal(signal.SIGALRM))
        signal.signal(signal.SIGALRM, lambda *_: gen.close())
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        with self.raises(sleet.InvalidError, "closed"):
            gen.batch(10**7)

    def test_threads_share_a_generator(self):
        gen = self.open()
        started = [self.start(lambda: gen.batch(30000)) for _ in range(4)]
        for thread, results in started:
            thread.join()
            self.assert_rising(results[0])
        self.assertEqual(len({id for _, results in started for id in results[0]}), 120000)


inherited = None


def mint_inherited(count):
    return os.getpid(), inherited.batch(count)


def mint_afresh(options):
    with sleet.Generator(**options) as gen:
        return os.getpid(), gen.batch(20000)


class Processes(Case):
    def test_a_child_cannot_use_a_private_generator(self):
        gen = self.open()

        def check():
            with self.raises(sleet.ForkedError, 'share="host"'):
                gen.next()

        self.assert_in_child(check)

    def assert_unique(self, gen, work):
        ids = gen.batch(20000)
        results = work.get(60)
        ids += [id for _, batch in results for id in batch]
        self.assertEqual(len({pid for pid, _ in results}), len(results))
        self.assertEqual(len(set(ids)), 20000 * (len(results) + 1))
        self.assertEqual({id >> 12 & 1023 for id in ids}, {9})

    def test_forked_workers_inherit_a_shared_generator(self):
        global inherited
        inherited = self.open(share="host")
        self.addCleanup(Path(inherited.describe()["share"]).unlink, missing_ok=True)
        with multiprocessing.get_context("fork").Pool(4, maxtasksperchild=1) as pool:
            self.assert_unique(inherited, pool.map_async(mint_inherited, [20000] * 8, 1))

    def test_spawned_workers_open_their_own(self):
        share = Path(os.environ["SLEET_TEST_SEGMENTS"], "spawn")
        options = {"machine": 9, "registry": self.registry, "share": share}
        gen = self.open(**options)
        with multiprocessing.get_context("spawn").Pool(2, maxtasksperchild=1) as pool:
            self.assert_unique(gen, pool.map_async(mint_afresh, [options] * 2, 1))


if __name__ == "__main__":
    unittest.main()
