"""Reloads, cut-overs, stopping, a registry that fails, and shared lanes."""
import json
import os
import re
import resource
import signal
import socket
import subprocess
import time
import unittest

from support import BUILD, SOURCE, WIDE, Case, Load, command, decode, eventually, get, run

NARROW = "time:41,machine:2,sequence:2"


class Configured(Case):
    def configure(self, text):
        return self.write("conf", f"timeout=30s {text}")

    def start_with(self, text, *flags, **more):
        return self.start("--config", self.configure(text), *flags, **more)

    def start_etcd(self):
        script = ["bash", SOURCE / "tests/fleet/etcd.sh"]
        address = run(*script, "start", "etcd").strip()
        self.addCleanup(run, *script, "stop", self.directory / "etcd")
        return address


class Reload(Configured):
    def test_under_load_to_lower_machine_ids(self):
        # A long tick, so that the old generator's last ID and the new one's first would share one.
        server = self.start_with("tick=50ms machine=9", "--workers", 3)
        with Load(self, server) as load:
            for machine in range(8, 2, -1):
                self.configure(f"tick=50ms machine={machine}")
                self.assertNotIn("not reloaded", server.reload())
                load.goes_on()
        self.assertEqual(decode(load.ids[0][-1])["machine"], 3)
        self.assertGreater(server.metric("parked_total"), 0)

    def test_unchanged_options_keep_the_generator(self):
        self.write("token", "first")
        server = self.start_with("machine=9 datacenter=1")
        client, web = server.resp(), server.http()
        self.configure("datacenter = '1'\nmachine=9 max-batch=2 token-file=token")
        self.assertEqual(server.reload(), "sleet-server: reloaded\n")
        self.assert_refused(client.call("INCR", "k"), "NOAUTH")
        client.call("AUTH", "first")
        self.assert_refused(client.call("SLEET.NEXT", 3), "from 1 to 2")
        self.write("token", "second")
        server.reload()
        self.assertEqual(web.get("/id", "Authorization: Bearer first")[0], 401)
        self.assertEqual(web.get("/id", "Authorization: Bearer second")[0], 200)
        self.assertIsInstance(client.call("INCR", "k"), int)

    def test_bad_settings_leave_the_old_ones_serving(self):
        self.start("--machine", 5)
        server = self.start_with("machine=9 workers=2")
        with Load(self, server) as load:
            for text, message in [
                    ("machine", "expected name=value"), ("machine=99", "0 to 31"),
                    ("machine=9 token-file=absent", "No such file"),
                    ("machine=9 workers=3", "workers needs a restart"),
                    ("machine=5", "held by"), ("machine=9 epoch=0", "mixed layouts"),
                    ("registry=other epoch=2024-01-01", "after")]:
                self.configure(text)
                said = server.reload()
                self.assertIn(message, said)
                self.assertIn("not reloaded", said)
                load.goes_on()
        self.assertEqual({number >> 12 & 31 for number in load.all}, {9})
        self.assertEqual(server.metric('reloads_total{result="failed"}'), 7)

    def test_a_registry_out_of_reach_is_tried_before_the_generator_closes(self):
        server = self.start_with("machine=9")
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            self.configure(f"machine=9 registry=etcd://127.0.0.1:{deaf.getsockname()[1]}/ids")
            self.assertRegex(server.reload(), r"^.*etcd.*\n.*not reloaded.*\n$")

    def test_when_the_old_settings_fail_too(self):
        self.write("conf", "machine=9 timeout=50ms")
        server = self.start("--config", "conf")
        client = server.resp()
        before = eventually(lambda: [n for n in [client.call("INCR", "k")] if isinstance(n, int)])
        os.rename("registry", "aside")
        self.write("registry", "a file")
        self.write("conf", "machine=8 timeout=50ms")
        self.assertIn("will keep trying", server.reload())
        self.assert_refused(client.call("INCR", "k"), "registry")
        self.assertEqual(server.http().get("/healthz")[0], 503)
        self.assertEqual(server.metric("generator_open"), 0)
        os.remove("registry")
        server.wait_for("minting as datacenter=0 machine=9", 2)
        after = eventually(lambda: [n for n in [client.call("INCR", "k")] if isinstance(n, int)])
        self.assert_rising(before + after)

    def test_systemd_hears_of_each_step(self):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
            systemd.bind("notify")
            server = self.start_with("", env={**os.environ,
                                              "NOTIFY_SOCKET": str(self.directory / "notify")})
            server.reload()
            server.stop()
            systemd.setblocking(False)
            self.assertEqual([systemd.recv(200) for _ in range(5)],
                             [b"STATUS=minting as datacenter=0 machine=0", b"READY=1",
                              b"RELOADING=1", b"READY=1", b"STOPPING=1"])


class CutOver(Configured):
    NEW = ["--tick", "2ms", "--epoch", "1970-01-01"]

    def migrate(self):
        """A loaded machine may let the time pass before the command runs."""
        for lead in 1000, 4000, 16000:
            at = int(time.time() * 1000) + lead
            done = subprocess.run(["sleet", "migrate", "--apply", "--json", "--at", str(at),
                                   "--to-tick", "2ms", "--to-epoch", "1970-01-01"],
                                  capture_output=True, text=True)
            if done.returncode == 0:
                return int(json.loads(done.stdout)["lowest_new_id"])
        self.fail(done.stderr)

    def test_it_moves_by_itself_and_starts_there_again(self):
        server = self.start_with("machine=9 window=200ms", "--workers", 2)
        with Load(self, server) as load:
            lowest_new = self.migrate()
            eventually(lambda: load.faults or all(ids[-1] >= lowest_new for ids in load.ids))
            server.wait_for("minting as", 2)  # it logs that only once it serves
            self.assertEqual(server.reload().count("minting as"), 0)
            self.configure("machine=8 window=200ms")
            self.assertIn("machine=8", server.reload())
        self.assertLess(load.ids[0][0], lowest_new)
        server.stop()
        number = self.start("--config", "conf").resp().call("INCR", "k")
        self.assertGreater(number, max(load.all))
        self.assertAlmostEqual((number >> 22) * 2 / 1000, time.time(), delta=60)

    def test_one_that_was_unfinished_at_first_is_still_announced(self):
        server = self.start_with("machine=9 window=200ms")
        at, history = int(time.time() * 1000) + 3600000, self.directory / "registry/layout"
        unfinished = f"layout t41m2s20-1288834974657-1 from {at}\npending 1\nend"
        os.replace(self.write("new", history.read_text().replace("end", unfinished)), history)
        web = server.http()
        eventually(lambda: re.search(r"^sleet_remaining_seconds\S* 3\d{3}\b",
                                     web.get("/metrics")[1], re.M))
        time.sleep(0.3)  # for a step or two of the supervisor's
        self.assertNotIn("moves to", server.log)
        run("sleet", "migrate", "--apply", "--at", at, "--to-layout", WIDE,
            "--to-epoch", "1970-01-01")
        server.wait_for("minting will stop then")
        self.assertEqual(server.log.count("the registry moves to"), 1)


class Stop(Configured):
    def test_what_is_in_flight_is_answered(self):
        server = self.start("--layout", NARROW, "--machine", 1, "--order", "strict")
        idle, halfway = server.resp(), server.http().send(get("/id")[:9])
        parked = server.resp().send(command("SLEET.NEXT", 1000) + command("INCR", "k"))
        eventually(lambda: server.metric("parked_total") >= 1)
        server.process.terminate()
        self.assertTrue(idle.ended())
        self.assert_rising([*parked.reply(), parked.reply()], 1001)
        self.assertTrue(parked.ended())
        self.assertEqual(halfway.send(get("/id")[9:]).response()[0], 200)
        self.assertEqual(halfway.headers["Connection"], "close")
        server.stop()
        self.assertIn("free", run("sleet", "nodes", "--layout", NARROW, "--json"))

    def test_a_request_that_never_ends_does_not_hold_it(self):
        server = self.start("--timeout", "1s")
        client = server.resp().send(b"PING\r\n*2\r\n")
        self.assertEqual(client.reply(), "PONG")
        server.stop()
        self.assertTrue(client.ended())


class Registry(Configured):
    def assert_outage(self, server, begin, end, cause):
        client, web = server.resp(), server.http()

        def mint():
            return [each for each in [client.call("INCR", "k")] if isinstance(each, int)]
        client.call("AUTH", "s3cret")
        ids = eventually(mint)
        begin()
        try:
            eventually(lambda: web.get("/healthz") == (503, "cannot mint\n"))
            eventually(lambda: cause in web.get("/healthz", "Authorization: Bearer s3cret")[1])
            # Were each to wait for itself, these would outlast the test's patience.
            client.send(command("INCR", "k") * 2000)
            self.assertEqual(server.resp().call("AUTH", "s3cret"), "OK")
            deadline = time.monotonic() + 60
            for _ in range(2000):
                self.assert_refused(client.reply(), "cannot mint")
                self.assertLess(time.monotonic(), deadline)
            server.wait_for("minting has stopped")
        finally:
            end()
        eventually(lambda: web.get("/healthz")[0] == 200)
        self.assert_rising(ids + eventually(mint), 2)
        server.wait_for("minting has resumed")
        self.assertEqual(server.log.count("a call to the registry has failed"), 1)

    def start_briskly(self, *flags):
        return self.start("--workers", 1, "--timeout", "100ms", "--token-file",
                          self.write("token", "s3cret"), *flags)

    def test_a_disk_that_fails(self):
        server = self.start_briskly("--window", "200ms")
        pid, usual = server.process.pid, resource.getrlimit(resource.RLIMIT_FSIZE)
        self.assert_outage(
            server, lambda: resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, usual[1])),
            lambda: resource.prlimit(pid, resource.RLIMIT_FSIZE, usual), "too large")

    @unittest.skipUnless(any(BUILD.glob("lib/libsleet-etcd*")), "built without etcd")
    def test_an_etcd_that_hangs(self):
        address = self.start_etcd()
        pid = int(next((self.directory / "etcd").glob("*.pid")).read_text())
        server = self.start_briskly("--registry", f"etcd://{address}/ids", "--window", "2s")
        self.assert_outage(server, lambda: os.kill(pid, signal.SIGSTOP),
                           lambda: os.kill(pid, signal.SIGCONT), "cannot mint: ")


class Share(Configured):
    def test_it_keeps_the_lanes_of_a_program_beside_it(self):
        lanes = self.scratch("/dev/shm")
        options = f"share={lanes} machine=7 window=200ms"
        server = self.start_with(options, "--workers", 2)
        member = ["sleet", "next", *(f"--{pair}" for pair in options.split()), "-n", 20000]
        self.assertIn("held by", run("sleet", "next", "--machine", 7, status=1))
        theirs = []
        with Load(self, server) as load:
            # Until the server has had to extend the mark.
            until = time.monotonic() + 0.5
            while time.monotonic() < until:
                theirs += run(*member, "--timeout", "30s").split()
            self.assertRegex(run("sleet", "nodes", "--json"), rf'"pid": ?{server.process.pid}\b')
            for label in "abc":
                self.configure(f"{options} label={label}")
                self.assertNotIn("not reloaded", server.reload())
                load.goes_on()
        server.stop(signal.SIGKILL)
        theirs += run(*member).split()
        together = load.all + [int(each) for each in theirs]
        self.assertEqual(len(set(together)), len(together))
        self.assertEqual({number >> 12 & 31 for number in together}, {7})

    def test_a_reload_to_a_lower_machine_id_with_a_tick_longer_than_timeout(self):
        options = f"share={self.scratch('/dev/shm')} tick=300ms"
        server = self.start("--config", self.write("conf", f"{options} machine=7 timeout=0"))
        self.start("--config", self.write("other", f"{options} machine=6"))
        client = server.resp()
        before = client.call("INCR", "k")
        self.write("conf", f"{options} machine=6 timeout=0")
        self.assertNotIn("not reloaded", server.reload())
        self.assert_rising([before, client.call("INCR", "k")])

    def test_it_starts_above_an_id_while_a_neighbour_has_used_up_the_tick(self):
        options = f"share={self.scratch('/dev/shm')} machine=7 tick=1s"
        member = ["sleet", "next", *(f"--{pair}" for pair in options.split())]
        first = int(run(*member))
        # It waits for a new tick, and fails once that is full.
        run(*member, "--after", first, "-n", 10**6, "--timeout", 0, status=1)
        server = self.start("--config", self.write("conf", f"{options} timeout=0 after={first}"))
        self.assert_rising([first, server.resp().call("INCR", "k")])

    def assert_reloads_alone(self, options):
        options += f" share={self.scratch('/dev/shm')} machine=7"
        server = self.start("--config", self.write("conf", options))
        with Load(self, server) as load:
            self.write("conf", f"{options} max-skew=1m")
            self.assertNotIn("not reloaded", server.reload())
            load.goes_on()
        self.assertIn("max_skew", run("sleet", "next", *(f"--{pair}" for pair in options.split()),
                                      status=2))

    def test_a_sole_member_reloads_with_options_that_members_must_agree_on(self):
        self.assert_reloads_alone("window=3s")

    @unittest.skipUnless(any(BUILD.glob("lib/libsleet-etcd*")), "built without etcd")
    def test_the_same_with_etcd(self):
        self.assert_reloads_alone(f"window=3s registry=etcd://{self.start_etcd()}/ids")


unittest.main()
