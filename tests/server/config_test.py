"""Flags, the configuration file, the token file and addresses."""
import os
import signal
import socket
import unittest

from support import Case, Client, Server, decode, has_ipv6, run

HERE = ["--http", "127.0.0.1:0"]


def refusal(*flags):
    """With --check, so that a guard that fails opens no socket."""
    return run("sleet-server", "--check", *flags, status=2)


class Settings(Case):
    def test_files_as_people_save_them(self):
        clean = "# ids\nhttp=127.0.0.1:0\ndatacenter=3\nmachine=9\nlabel='a # b'\n"
        for text in [clean, clean.replace("\n", "\r\n"), clean.replace("\n", "\r"),
                     "\ufeff" + clean[6:].strip(), clean.replace("=", " =\t").replace("'", '"'),
                     "machine=1\n\n  http=127.0.0.1:0 datacenter=3 machine=9 # so\n"
                     "label=a\\ #\\ b max_batch=5 open-timeout=9s"]:
            server = Server(self, ["sleet-server", "--config", self.write("conf", text)])
            self.assertIn("datacenter=3 machine=9", server.log)
            self.assertIn("a # b", run("sleet", "nodes"))
            server.stop()

    def test_a_flag_counts_over_the_file(self):
        server = self.start("--config", self.write("conf", "datacenter=3 machine=9"), "--machine=4")
        parts = decode(server.resp().call("INCR", "k"))
        self.assertEqual((parts["datacenter"], parts["machine"]), (3, 4))

    def test_bad_files(self):
        for text, message in [
                ("\n\nmachin=3", "conf:3: unknown setting 'machin'"),
                ("machine 3", "conf:1: expected name=value"), ("[server]", "expected name=value"),
                ("label = two words", "goes in quotes"), ("label='open", "must end with its quote"),
                ("\r\nlabel=\nmachine=3", "conf:2: label: the value is missing"),
                ("label= machine=3", "value is missing"), ("label= # none", "value is missing"),
                ("registry=/srv/ids\u00a0", "invisible"), ("registry=\u201c/srv\u201d", "curly"),
                ("registry=/srv/ids;", "white space alone"), ("config=other", "unknown setting"),
                ("machine=3".encode("utf-16"), "UTF-16"), ("#" * 70000, "larger than 65536"),
                ("workers=0", "conf:1: workers=0: expected a whole number from 1 to 256"),
                ("max-batch=1,000", "whole number"), ("idle-timeout=30", "such as 30s"),
                ("incr-reply=text", "auto, integer or string"),
                ("socket-mode=999", "octal"), ("allow-anonymous=no", "true or false"),
                ("machine=32", "0 to 31"), ("keeper=manual", "by hand"), ("timeout=2", "unit")]:
            self.assertIn(message, refusal(*HERE, "--config", self.write("conf", text)))
        self.assertIn("No such file", refusal("--config", "absent"))
        self.assertIn("Is a directory", refusal("--config", "."))

    def test_token_files(self):
        for text in "s3cret\r\n", "\ufeffs3cret", "\n  s3cret \n\n":
            client = self.start("--token-file", self.write("token", text)).resp()
            self.assertEqual(client.call("AUTH", "s3cret"), "OK")
            self.assertIn("WRONGPASS", client.call("AUTH", "other"))
            client.close()
        for text, message in [("", "is empty"), (" \n", "is empty"), ("s3cret\nb", "one word"),
                              ("Bearer s3cret", "one word"), ('"s3cret"', "quotes"),
                              ("s3cret".encode("utf-16"), "UTF-16"), ("s" * 4097, "at most 4096")]:
            said = refusal(*HERE, "--token-file", self.write("token", text))
            self.assertIn(message, said)
            self.assertNotIn("s3cret", said)
        os.mkfifo("fifo")
        self.assertIn("is empty", refusal(*HERE, "--token-file", "fifo"))

    def test_beyond_loopback_needs_a_token_or_a_flag(self):
        self.write("token", "s3cret")
        for address in "0.0.0.0:7070", "[::]:7070", "192.0.2.1:7070", "0:7070":
            for flag in "--http", "--resp":
                self.assertIn("--allow-anonymous", refusal(*HERE, flag, address))
            run("sleet-server", "--check", "--http", address, "--token-file", "token")
            run("sleet-server", "--check", "--http", address, "--allow-anonymous")
        self.write("conf", "http=0.0.0.0:7070 allow-anonymous=false")
        self.assertIn("other hosts", refusal("--config", "conf"))
        for address in "127.0.0.9:1", "[::1]:1", "localhost:1", "unix:s":
            run("sleet-server", "--check", "--http", address)
        self.assertEqual(sorted(os.listdir()), ["conf", "token"])

    def test_bad_addresses(self):
        self.assertIn("nowhere to listen", refusal())
        for address in "7070", ":7070", "::1:7070", "127.0.0.1", "http://127.0.0.1:7070", "":
            self.assertIn("expected HOST:PORT", refusal("--http", address))
        for port in "", "70000", "http", "-1":
            self.assertIn("0 to 65535", refusal("--http", f"127.0.0.1:{port}"))
        self.assertIn("107 bytes", refusal("--http", "unix:" + "x" * 108))

    def test_by_default_a_nameless_client_gets_no_large_integer(self):
        server = Server(self, ["sleet-server", "--resp", "127.0.0.1:0"])
        self.assert_refused(server.resp().call("INCR", "k"), "--incr-reply")

    def test_it_listens_only_where_it_is_told(self):
        server = Server(self, ["sleet-server", "--resp", "127.0.0.1:0"])
        descriptors = f"/proc/{server.process.pid}/fd"
        links = [os.readlink(f"{descriptors}/{name}") for name in os.listdir(descriptors)
                 if int(name) > 2]
        self.assertEqual(sum(link.startswith("socket:") for link in links), 1)
        with socket.socket() as beside:
            beside.bind(("127.0.0.2", int(server.port)))

    @unittest.skipUnless(has_ipv6(), "no IPv6 here")
    def test_several_addresses(self):
        places = ["127.0.0.1:0", "[::1]:0", "unix:h"]
        conf = self.write("conf", "".join(f"http={each}\n" for each in [*places, "unix:h"]))
        for words, count in (([f"--http={each}" for each in places], 3), (["--config", conf], 3),
                             (["--config", conf, "--http", "[::1]:0"], 1)):
            server = Server(self, ["sleet-server", *words])
            self.assertEqual(len(server.listeners), count)
            for _, address in server.listeners:
                client = Client(address)
                self.assertEqual(client.get("/healthz")[0], 200)
                client.close()
            self.assertNotIn("not reloaded", server.reload())
            server.stop()

    def test_each_of_several_addresses_is_checked(self):
        self.write("conf", "http=127.0.0.1:1\nhttp=[::]:1\nhttp=127.0.0.1:2")
        self.assertIn("conf:2: http=[::]:1: other hosts", refusal("--config", "conf"))
        self.assertIn("--http 7070: expected", refusal("--http", "7070", *HERE))
        self.assertIn("at most 8", refusal(*(f"--http=127.0.0.1:{port}" for port in range(9))))
        server = Server(self, ["sleet-server", "--config", self.write("conf", "http=unix:a")])
        self.write("conf", "http=unix:a http=unix:b")
        self.assertIn("http needs a restart", server.reload())

    def test_an_address_that_is_taken(self):
        first = self.start("--resp", "unix:r")
        self.write("file", "kept")
        for address in first.addresses["http"], "unix:r", "unix:file":
            self.assertIn("in use", run("sleet-server", "--http", address, status=1))
        self.assertEqual((self.directory / "file").read_text(), "kept")
        self.assertEqual(first.resp().call("PING"), "PONG")
        first.stop(signal.SIGKILL)
        self.start("--resp", "unix:r").stop()
        self.assertFalse(os.path.exists("r"))


unittest.main()
