"""More IDs are asked for than the layout gives, or more memory than there is."""
import resource
import select
import signal
import time
import unittest

from support import SANITIZED, Case, Refusal, command, eventually, get

NARROW = "time:41,machine:2,sequence:2"


def has_reply(client):
    return bool(select.select([client.socket], [], [], 0)[0])


class TooManyIds(Case):
    def test_requests_are_finished_in_the_order_that_they_came(self):
        server = self.start("--workers", 1, "--layout", NARROW)
        clients = []
        for parked in range(1, 9):
            clients.append(server.resp().send(command("SLEET.NEXT", 400)))
            eventually(lambda: server.metric("parked_total") == parked)
        self.assert_rising([each for client in clients for each in client.reply()], 8 * 400)

    def test_three_thousand_connections_are_refused_before_any_has_waited(self):
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        if most < 3200:
            self.skipTest("the limit on open files is too low")
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        # The timeout has room for 7.2 requests, and the first of them lasts for 500 s.
        server = self.start("--workers", 1, "--layout", NARROW, "--tick", "200ms",
                            "--timeout", "1h")
        clients = [server.resp().send(command("SLEET.NEXT", 10000)) for _ in range(3000)]
        eventually(lambda: server.metric('refused_total{reason="overload"}') == 2993)
        self.assertEqual(server.metric("parked_total"), 7)
        self.assert_refused(clients[-1].reply(), "faster than the layout gives")
        web = server.http()
        self.assertEqual((web.get("/ids?n=10000")[0], web.headers["Retry-After"]), (503, "1"))
        self.assertIsInstance(clients[-1].call("INCR", "k"), int)
        server.stop(signal.SIGKILL)

    def test_what_has_begun_is_finished_after_timeout_too(self):
        server = self.start("--workers", 1, "--layout", NARROW, "--timeout", "1500ms")
        begun = server.resp().send(command("SLEET.NEXT", 5000))
        eventually(lambda: server.metric("parked_total") == 1)
        # Alone it would take 1.25 s, but small requests now get every other tick.
        small = server.resp().send(command("SLEET.NEXT", 100) * 50)
        self.assert_rising(begun.reply(), 5000)
        self.assertNotIsInstance(small.reply(), Refusal)

    def test_a_client_that_asks_again_at_once_is_paced(self):
        server = self.start("--layout", NARROW, "--timeout", "100ms")
        client, started = server.resp(), time.monotonic()
        for _ in range(5):
            self.assert_refused(client.call("SLEET.NEXT", 10000), "faster than the layout gives")
        self.assertGreater(time.monotonic() - started, 0.2)
        client.send(command("INCR", "k"))
        server.process.terminate()
        self.assertIsInstance(client.reply(), int)

    def test_room_comes_back_however_a_request_ends(self):
        server = self.start("--workers", 2, "--layout", NARROW, "--timeout", "500ms")
        for _ in range(3):
            gone = server.resp().send(command("SLEET.NEXT", 1100))
            gone.close()
            eventually(lambda: isinstance(server.resp().call("SLEET.NEXT", 1100), list))

    def test_a_large_request_does_not_hold_up_a_small_one(self):
        server = self.start("--workers", 1, "--layout", NARROW, "--tick", "20ms", "--timeout", "1m")
        greedy, modest = server.resp().send(command("SLEET.NEXT", 10000)), server.resp()
        eventually(lambda: server.metric("parked_total") == 1)
        self.assertEqual(modest.call("PING"), "PONG")
        self.assert_rising([modest.call("INCR", "k") for _ in range(3)])
        self.assertFalse(has_reply(greedy))
        server.stop(signal.SIGKILL)


@unittest.skipIf(SANITIZED, "a sanitizer needs more address space than this")
class TooLittleMemory(Case):
    def test_a_reply_is_whole_or_the_connection_closes(self):
        server = self.start("--workers", 1, "--layout", "time:41,machine:2,sequence:20",
                            "--http", "unix:h")
        clients = [server.http() for _ in range(60)]
        self.assertEqual(server.metric("connections"), 61)
        # No new memory: the limit is on what is writable, as a heap's addresses are long reserved.
        usual = resource.prlimit(server.process.pid, resource.RLIMIT_DATA)
        with open(f"/proc/{server.process.pid}/status") as status:
            (used,) = [int(line.split()[1]) for line in status if line.startswith("VmData")]
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, ((used + 2000) * 1024, usual[1]))
        for client in clients:
            client.send(get("/ids?n=10000") * 3)
        whole = 0
        for client in clients:
            try:
                for _ in range(3):
                    status, body = client.response()
                    if len(body) < int(client.headers["Content-Length"]):
                        raise EOFError
                    self.assert_rising(body.split(), 10000)
                    whole += 1
            except (EOFError, ConnectionResetError):
                continue
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, usual)
        self.assertIn(whole, range(1, 180))
        self.assertGreater(server.metric('refused_total{reason="memory"}'), 0)
        self.assertEqual(server.http().get("/id")[0], 200)


unittest.main()
