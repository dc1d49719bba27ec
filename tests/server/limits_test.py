"""Each limit refuses, and the other clients go on."""
import os
import pathlib
import random
import re
import resource
import select
import socket
import sys
import time
import unittest

from support import SANITIZED, SOURCE, WIDE, Case, Load, command, eventually, get, run


class Limits(Case):
    def test_request_size(self):
        server = self.start()
        for size, fits in (16384, True), (16385, False):
            padding = "x" * (size - len(get("/id", "X: ")))
            status, body = server.http().get("/id", f"X: {padding}")
            self.assertEqual((status, "16384 bytes" in body), (200, False) if fits else (431, True))
            key = "x" * (size - len(command("INCR", "x" * 10000)) + 10000)
            self.assertEqual(isinstance(server.resp().call("INCR", key), int), fits)
        for start in b"*2\r\n$4\r\nINCR\r\n$1000000000\r\n", b"*2000000000\r\n", b"x" * 20000:
            client = server.resp().send(start)
            self.assert_refused(client.reply(), "at most 16384 bytes")
            self.assertTrue(client.ended())

    def test_connections(self):
        server = self.start("--max-connections", 3)
        self.assertEqual(server.metric("connections"), 1)
        held = [server.resp(), server.resp()]
        self.assertEqual([client.call("PING") for client in held], ["PONG"] * 2)
        self.assert_refused(server.resp().reply(), "max number of clients reached")
        self.assertEqual(server.http().response()[0], 503)
        self.assertEqual(server.metric('refused_total{reason="connections"}'), 2)
        held[0].close()
        eventually(lambda: server.metric("connections") == 2)
        self.assertEqual(server.resp().call("PING"), "PONG")

    def test_clients_cannot_take_the_last_descriptors(self):
        self.write("conf", "timeout=30s machine=1")
        server = self.start("--config", "conf", "--workers", 1, preexec_fn=lambda:
                            resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100)))
        self.assertIn("lowers max-connections to 27", server.log)
        clients = [server.resp() for _ in range(120)]
        self.assert_refused(clients[-1].reply(), "max number")
        self.write("conf", "timeout=30s machine=2")
        self.assertIn("machine=2", server.reload())
        self.assertIsInstance(clients[0].call("INCR", "k"), int)

    def test_idle_time(self):
        server = self.start("--idle-timeout", "2s")
        silent, dripping, busy = server.resp(), server.http(), server.resp()
        dripping.send(b"GET /id HTTP/1.1\r\nX: ")

        def dropped():
            self.assertEqual(busy.call("PING"), "PONG")
            try:
                return select.select([dripping.send(b"x").socket], [], [], 0.05)[0]
            except ConnectionError:
                return True
        eventually(dropped)
        self.assertTrue(silent.ended())
        self.assertEqual(busy.call("PING"), "PONG")
        self.assertEqual(server.metric('refused_total{reason="idle"}'), 2)

    def test_a_client_that_never_reads_or_sends_nonsense(self):
        server = self.start("--workers", 1, "--layout", WIDE, "--resp", "unix:r")
        other, chance = server.resp(), random.Random(15)
        server.resp().send(command("SLEET.NEXT", 10000) * 500)
        server.http(receive_buffer=4096).send(get("/ids?n=10000") * 500)
        for _ in range(20):
            server.connect(chance.choice(["http", "resp"])).send(chance.randbytes(3000))
        ids = []
        eventually(lambda: ids.append(other.call("INCR", "k")) or
                   server.metric('refused_total{reason="unread"}') == 2)
        self.assert_rising(ids)
        self.assertLess(server.metric("ids_total"), 1000000)

    def test_unread_replies_are_bounded_in_all(self):
        server = self.start("--workers", 1, "--layout", WIDE, "--resp", "unix:r",
                            "--max-batch", 100000)
        for _ in range(32):
            server.resp().send(command("SLEET.NEXT", 100000))
        eventually(lambda: server.metric("ids_total") == 3200000)
        self.assertGreater(server.metric('refused_total{reason="unread"}'), 0)

    def test_many_that_each_leave_a_little_unread(self):
        server = self.start("--workers", 1, "--layout", WIDE, "--resp", "unix:r",
                            "--max-batch", 100000)
        # 200 kB more than the socket takes, at 26 bytes an ID.
        room = server.resp().socket.getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF)
        for _ in range(200):
            server.resp().send(command("SLEET.NEXT", (room + 200000) // 26))
        eventually(lambda: server.metric('refused_total{reason="unread"}') > 0)

    def test_a_slow_reader_is_kept(self):
        client = self.start("--resp", "unix:r").resp().send(command("SLEET.NEXT", 10000) * 5)
        ids = []
        for _ in range(5):
            time.sleep(0.1)
            ids += client.reply()
        self.assert_rising(ids, 50000)

    @unittest.skipIf(SANITIZED or len(os.sched_getaffinity(0)) < 2 or
                     resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 10200, "not with these limits")
    def test_ten_thousand_connections_outlast_the_benchmarks_load(self):
        said = run(sys.executable, SOURCE / "server/bench/measure.py", "soak", 1)
        self.assertIn("10,000 idle", said)

    def test_ids_rise_across_connections_and_workers(self):
        # A long tick, as only the IDs within one can fall; and each worker on a CPU of its own.
        shared = ["--share", self.scratch("/dev/shm")]
        for flags in [], ["--order", "thread"], shared, [*shared, "--streams", 2, "--machine", 20]:
            server = self.start("--workers", 2, "--tick", "100ms", *flags)
            cpus = sorted(os.sched_getaffinity(0))
            for task in pathlib.Path(f"/proc/{server.process.pid}/task").iterdir():
                if found := re.match(r"worker-(\d)", (task / "comm").read_text()):
                    os.sched_setaffinity(int(task.name), [cpus[int(found[1]) % len(cpus)]])
            first, second, web = server.resp(), server.resp(), server.http()
            ids = []
            for _ in range(100):
                ids += [first.call("INCR", "a"), second.call("INCR", "b"), web.get("/id")[1],
                        *second.call("SLEET.NEXT", 3)]
            self.assert_rising(ids, 600)

    def test_several_workers(self):
        with Load(self, self.start("--workers", 3)) as load:
            eventually(lambda: load.faults or sum(map(len, load.ids)) > 30000)


unittest.main()
