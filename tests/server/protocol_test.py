"""Both protocols, byte by byte."""
import json
import socket
import time
import unittest

from support import Case, Refusal, command, decode, get


class Http(Case):
    def test_bad_requests_keep_the_connection(self):
        client = self.start("--max-batch", 50).http()
        for query in "0", "51", "-1", "1.5", "1e1", "", "x", "%35", "9" * 40:
            self.assertEqual(client.get(f"/ids?n={query}"),
                             (400, "n must be a whole number from 1 to 50 (max-batch)\n"))
        for path in "/ids", "/ids?count=3", "/ids?n=1&n=2", "/id?n=3":
            self.assertEqual(client.get(path), (400, "ask for /id, or for /ids?n=N\n"))
        self.assertEqual(client.get("/")[0], 404)
        self.assertEqual(client.send(get("/id", method="PUT")).response()[0], 405)
        self.assertEqual(client.headers["Allow"], "GET, HEAD, POST")
        self.assertIn("/ids", json.loads(client.get("/x", "Accept: application/json")[1])["error"])
        self.assert_rising(client.get("/ids?_=123&n=50")[1].split(), 50)

    def test_ids_are_never_cached(self):
        client = self.start().http()
        for path in "/id", "/ids?n=2", "http://example.org/id":
            self.assertEqual(client.get(path)[0], 200)
            self.assertEqual(client.headers["Cache-Control"], "private, no-store")
            self.assertRegex(client.headers["Date"], r"^\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT$")

    def test_post(self):
        client = self.start().http()
        client.send(get("/id", method="POST") + get("/ids?n=3", "Content-Length: 0", method="POST"))
        self.assert_rising((client.response()[1] + client.response()[1]).split(), 4)
        client.send(get("/ids", "Content-Length: 7", method="POST") + b'{"n":3}')
        self.assertEqual(client.response(),
                         (413, "send no body; parameters go in the URL, as in /ids?n=3\n"))

    def test_an_empty_chunked_body_is_no_body(self):
        client = self.start("--token-file", self.write("token", "s3cret")).http()
        chunked, token = "Transfer-Encoding: chunked", "Authorization: Bearer s3cret"
        upgrade = "Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c"  # as Java's client asks
        for more, body in ((), b"0\r\n\r\n"), (upgrade, b"0\r\n\r\n"), ((), b"0;a\r\nB: c\r\n\r\n"):
            client.send(get("/id", chunked, token, *more, method="POST"))
            time.sleep(0.01)
            client.send(body + get("/id", token))
            self.assert_rising([client.response()[1], client.response()[1]], 2)
        client.send(get("/id", chunked, method="POST") + f"0\r\n{token}\r\n\r\n".encode())
        self.assertEqual(client.response()[0], 401)

    def test_format(self):
        client = self.start("--machine", 9).http()
        for query in "format=base64", "format=", "format=hex&format=hex":
            status, said = client.get(f"/id?{query}")
            self.assertEqual(status, 400)
        forms = said.strip().split("one of ")[1].split(", ")
        self.assertIn("base62", forms)
        for form in forms:
            first = client.get("/id")[1]
            texts = client.get(f"/id?format={form}&_=1")[1].split()
            texts += json.loads(client.get(f"/ids?format={form}&n=2",
                                           "Accept: application/json")[1])["ids"]
            ids = [decode(text, "--from", form)["id"] for text in texts]
            self.assert_rising([first, *ids, client.get("/id")[1]], 5)

    def test_accept(self):
        client = self.start().http()
        for accept, wants_json in [("*/*", False), ("Application/JSON; charset=utf-8", True),
                                   ("application/json, text/plain, */*", True),
                                   ("application/json;q=0", False), ("application/jsonl", False),
                                   ("text/plain, application/json; q=0.5", False)]:
            body = client.get("/id", f"accept: {accept}")[1]
            self.assertEqual(body.startswith("{"), wants_json, accept)
            self.assertEqual(client.headers["Content-Type"] == "application/json", wants_json)

    def test_pipelining_and_head(self):
        client = self.start().http()
        client.send((get("/id") + get("/ids?n=9", method="HEAD") + get("/ids?n=4200")) * 5)
        ids = []
        for has_body in [True, False, True] * 5:
            ids += client.response(has_body)[1].split()
        self.assert_rising(ids, 5 * 4201)

    def test_when_it_closes(self):
        server = self.start()
        client = server.http().send(b"GET /id HTTP/1.0\r\nConnection: keep-alive\r\n\r\n")
        self.assertEqual((client.response()[0], client.headers["Connection"]), (200, "keep-alive"))
        for request, status in [
                (b"GET /id HTTP/1.0\r\n\r\n", 200), (get("/id", "Connection: close"), 200),
                (get("/id", "Content-Length: 30"), 413), (b"\x16\x03\x01\x02\x00", 400),
                (get("/id", "Transfer-Encoding: chunked") + b"1\r\n", 413), (command("PING"), 400),
                (get("/id", "Transfer-Encoding: chunked", "Expect: 100-continue"), 413),
                (get("/id", "Transfer-Encoding: gzip, chunked"), 413),
                (get("/id", "Transfer-Encoding: chunked"), 400), (get("/id", "Host: y"), 400),
                (b"GET /id HTTP/1.1\r\n\r\n", 400), (b"GET /id HTTP/1.1\r\nHost : x\r\n\r\n", 400),
                (get("/id", "Content-Length : 5"), 400), (get("/id", "A\t: b"), 400),
                (get("/id", "Content-Length: 0", "Content-Length: 9"), 400),
                (b"GET /id HTTP/2.0\r\n\r\n", 400)]:
            client = server.http().send(request + get("/id"))
            self.assertEqual(client.response()[0], status, request)
            self.assertEqual(client.headers["Connection"], "close")
            self.assertTrue(client.ended())

    def test_token(self):
        client = self.start("--token-file", self.write("token", "s3cret\n")).http()
        for path in "/id", "/ids?n=1", "/metrics", "/x":
            self.assertEqual(client.get(path)[0], 401)
        self.assertIn("Bearer", client.headers["WWW-Authenticate"])
        self.assertEqual(client.get("/healthz")[0], 200)
        for wrong in "Bearer", "Bearer s3cre", "Bearer s3crett", "Bearer S3cret", "Basic s3cret":
            self.assertEqual(client.get("/id", f"Authorization: {wrong}")[0], 401, wrong)
        self.assertEqual(client.get("/id", "authorization: bearer  s3cret ")[0], 200)
        self.assertEqual(client.get("/id")[0], 401)


class Resp(Case):
    def test_bad_requests_keep_the_connection(self):
        client = self.start("--max-batch", 50).resp()
        for count in "0", "51", "-1", "", "9" * 40:
            self.assert_refused(client.call("SLEET.NEXT", count), "from 1 to 50")
        self.assert_refused(client.call("INCR"), "wrong number of arguments for 'incr'")
        self.assert_refused(client.call("INCR", *"abcdefghijkl"), "wrong number")
        self.assert_refused(client.call("INCRBY", "k", 2), "SLEET.NEXT")
        self.assert_refused(client.call(b"x\r\n:1\xff"), "unknown command 'x??:1?'")
        self.assert_refused(client.call("HELLO", 4), "NOPROTO")
        self.assertEqual(client.call("ECHO", b"a\r\n\0"), b"a\r\n\0")
        self.assertIsInstance(client.send(b"\r\n*0\r\n  iNcR  k\n").reply(), int)

    def test_greetings(self):
        client = self.start().resp()
        self.assertEqual(client.call("AUTH", "an old password"), "OK")
        self.assertEqual(client.call("CLIENT", "SETINFO", "LIB-NAME", "x"), "OK")
        self.assertEqual(client.call("HELLO")[4:6], [b"proto", 2])
        self.assertEqual(client.call("HELLO", 3, "SETNAME", "me")[4:6], [b"proto", 3])
        self.assertIn(b"loading:0\r\n", client.call("INFO"))
        self.assertEqual(client.call("RESET"), "RESET")
        self.assertEqual(client.call("QUIT"), "OK")
        self.assertTrue(client.ended())

    def test_what_incr_gives_to_whom(self):
        libraries = "jedis", "Lettuce(spring)", "phpredis", "node-redis(app)", "ioredis-like", None
        exact = [int] * 3
        for flags, kinds in [
                (["auto"], [*exact, bytes, Refusal, Refusal]),
                (["string"], [*exact, bytes, bytes, bytes]), (["integer"], [int] * 6),
                (["auto", "--layout", "time:41,machine:4,sequence:8", "--registry", "a"],
                 [int] * 6),
                (["auto", "--layout", "time:41,machine:4,sequence:9", "--registry", "b"],
                 [*exact, bytes, Refusal, Refusal])]:
            server = self.start("--incr-reply", *flags)
            for library, kind in zip(libraries, kinds):
                client = server.resp()
                if library:
                    client.call("CLIENT", "SETINFO", "lib-name", library)
                self.assertIsInstance(client.call("INCR", "k"), kind, (flags, library))
                self.assertIsInstance(client.call("INCRBY", "k", 1), kind, (flags, library))
        client.send(b"MULTI\nINCR k\nEXEC\n").reply()
        self.assertRegex(client.reply(), "SLEET.NEXT.*--incr-reply")
        self.assert_refused(client.reply(), "EXECABORT")

    def test_transactions(self):
        client = self.start("--max-batch", 4).resp()
        client.send(b"MULTI\nINCR a\nSLEET.NEXT 2\nINCR b\nEXEC\nMULTI\nEXEC\n")
        self.assertEqual([client.reply() for _ in range(4)], ["OK"] + ["QUEUED"] * 3)
        first, middle, last = client.reply()
        self.assert_rising([first, *middle, last], 4)
        self.assertEqual([client.reply(), client.reply()], ["OK", []])
        for bad in "SLEET.NEXT 4", "EXPIRE k 1", "PING":
            client.send(f"MULTI\nINCR a\n{bad}\nEXEC\n".encode())
            self.assertEqual([client.reply(), client.reply()], ["OK", "QUEUED"])
            self.assert_refused(client.reply(), "ERR")
            self.assert_refused(client.reply(), "EXECABORT")
        self.assertEqual([client.call("MULTI"), client.call("DISCARD")], ["OK", "OK"])
        self.assert_refused(client.call("EXEC"), "without MULTI")

    def test_nonsense_closes(self):
        server = self.start()
        for request in b"*-1\r\n", b"*1\r\n:1\r\n", b"*1\r\n$1\r\nab\r\n", b"*x", get("/id"):
            client = server.resp().send(request + command("INCR", "k"))
            self.assert_refused(client.reply(), "rotocol")
            self.assertTrue(client.ended())

    def test_token(self):
        client = self.start("--token-file", self.write("token", "s3cret\n")).resp()
        for wrong in "", "s3cre", "s3crett", "s3cret\0", "s" * 5000:
            self.assert_refused(client.call("AUTH", wrong), "WRONGPASS")
            self.assert_refused(client.call("HELLO", 3, "AUTH", "default", wrong), "WRONGPASS")
        for request in ("INCR k", "INCRBY k 1", "SLEET.NEXT 1", "MULTI", "INFO", "HELLO 3",
                        "CLIENT GETNAME"):
            self.assert_refused(client.call(*request.split()), "NOAUTH")
        self.assertIsInstance(client.call("HELLO", 2, "AUTH", "default", "s3cret"), list)
        self.assertIsInstance(client.call("INCR", "k"), int)
        client.call("RESET")
        self.assert_refused(client.call("INCR", "k"), "NOAUTH")


class Both(Case):
    def test_a_byte_at_a_time(self):
        server = self.start()
        http, resp = server.http(), server.resp()
        for client, request in (http, get("/ids?n=12")), (resp, command("SLEET.NEXT", 12)):
            client.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for byte in request:
                client.send(bytes([byte]))
                time.sleep(0.001)
        self.assert_rising(http.response()[1].split(), 12)
        self.assert_rising(resp.reply(), 12)

    def test_a_client_that_ends_its_half_gets_every_reply(self):
        client = self.start("--resp", "unix:r").resp().send(command("SLEET.NEXT", 10000) * 3)
        client.socket.shutdown(socket.SHUT_WR)
        self.assert_rising(client.reply() + client.reply() + client.reply(), 30000)
        self.assertTrue(client.ended())


unittest.main()
