"""A real sleet-server for each test, and clients that show every byte."""
import os
import pathlib
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import unittest

SOURCE = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ["SLEET_BUILD"]).resolve()
SANITIZED = bool(os.environ.get("SLEET_SANITIZE"))
PATIENCE = 180 if SANITIZED else 60  # only there to end a test that has failed
WIDE = "time:41,machine:2,sequence:20"

os.environ["PATH"] = f"{BUILD}/bin:{os.environ['PATH']}:{SOURCE}/build/tools/bin"
os.environ["no_proxy"] = "*"
os.environ["SLEET_TEST_OWNER"] = str(os.getpid())
os.environ.pop("NOTIFY_SOCKET", None)


def skip_all(reason):
    print("skipped:", reason)
    sys.exit(222)


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "never came true"
        time.sleep(0.01)
    return result


def run(*command, status=0, **more):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          timeout=4 * PATIENCE, **more)
    assert done.returncode == status, f"{command}: {done.returncode}: {done.stdout}{done.stderr}"
    return done.stdout if status == 0 else done.stderr


def decode(number, *options):
    fields = run("sleet", "decode", "--json", *options, number)
    return {name: int(value) for name, value in re.findall(r'"(\w+)": ?"?(\d+)"?[,}]', fields)}


def command(*words):
    words = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(w), w) for w in words)


def get(path, *headers, method="GET"):
    return "\r\n".join([f"{method} {path} HTTP/1.1", "Host: x", *headers, "", ""]).encode()


class Refusal(str):
    """An error reply of the Redis protocol."""


class Client:
    def __init__(self, address, receive_buffer=None):
        local = address.startswith("unix:")
        self.socket = socket.socket(socket.AF_UNIX if local else
                                    socket.AF_INET6 if address[0] == "[" else socket.AF_INET)
        if receive_buffer:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        self.socket.settimeout(PATIENCE)
        host, _, port = address.rpartition(":")
        self.socket.connect(address[5:] if local else (host.strip("[]"), int(port)))
        self.stream = self.socket.makefile("rb")

    def close(self):
        self.stream.close()
        self.socket.close()

    def send(self, data):
        self.socket.sendall(data)
        return self

    def ended(self):
        return self.stream.read(1) == b""

    def reply(self):
        line = self.stream.readline()
        if not line:
            raise EOFError
        assert line.endswith(b"\r\n"), line
        kind, rest = line[:1], line[1:-2].decode()
        if kind in b"*%":
            return [self.reply() for _ in range(int(rest) * (2 if kind == b"%" else 1))]
        if kind == b"$":
            return None if rest == "-1" else self.stream.read(int(rest) + 2)[:-2]
        return {b":": int, b"+": str, b"-": Refusal, b"_": lambda _: None}[kind](rest)

    def call(self, *words):
        return self.send(command(*words)).reply()

    def response(self, has_body=True):
        line = self.stream.readline()
        if not line:
            raise EOFError
        assert line.startswith(b"HTTP/1.1 "), line
        self.headers = {}
        while header := self.stream.readline().decode().strip():
            name, value = header.split(": ", 1)
            self.headers[name] = value
        body = self.stream.read(int(self.headers["Content-Length"]) if has_body else 0)
        return int(line.split()[1]), body.decode()

    def get(self, path, *headers):
        return self.send(get(path, *headers)).response()


class Server:
    def __init__(self, case, words, **more):
        self.case = case
        self.lines = []
        self.process = subprocess.Popen([str(word) for word in words], stderr=subprocess.PIPE,
                                        text=True, errors="replace", **more)
        self.reader = threading.Thread(target=lambda: self.lines.extend(self.process.stderr))
        self.reader.start()
        case.addCleanup(self.stop)
        self.wait_for(": ready")
        self.listeners = re.findall(r"listening for (\w+) on (.*)", self.log)
        self.addresses = dict(reversed(self.listeners))
        self.url = "http://" + self.addresses.get("http", "")
        self.port = self.addresses.get("resp", "").rpartition(":")[2]

    @property
    def log(self):
        return "".join(self.lines)

    def wait_for(self, text, times=1):
        eventually(lambda: self.log.count(text) >= times or not self.reader.is_alive())
        assert self.log.count(text) >= times, f"no '{text}' in: {self.log}"

    def connect(self, protocol, **more):
        client = Client(self.addresses[protocol], **more)
        self.case.addCleanup(client.close)
        return client

    def http(self, **more):
        return self.connect("http", **more)

    def resp(self, **more):
        return self.connect("resp", **more)

    def metric(self, name):
        if not hasattr(self, "scraper"):
            self.scraper = self.http()
        status, page = self.scraper.get("/metrics")
        assert status == 200, page
        return float(re.search(rf"^sleet_server_{re.escape(name)} (\S+)$", page, re.M)[1])

    def reload(self):
        """Returns what it logged."""
        before, count = len(self.log), self.log.count("reloaded")
        self.process.send_signal(signal.SIGHUP)
        self.wait_for("reloaded", count + 1)
        return self.log[before:]

    def stop(self, how=signal.SIGTERM):
        if self.process.stderr.closed:
            return
        self.process.send_signal(how)
        try:
            status = self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.reader.join()
            self.process.stderr.close()
        assert status == (-how if how == signal.SIGKILL else 0), f"ended with {status}: {self.log}"


class Case(unittest.TestCase):
    def setUp(self):
        self.directory = self.scratch()
        os.chdir(self.directory)
        os.environ["SLEET_REGISTRY"] = str(self.directory / "registry")

    def scratch(self, parent=None):
        directory = pathlib.Path(tempfile.mkdtemp(prefix="sleet-", dir=parent))
        self.addCleanup(shutil.rmtree, directory)
        return directory

    def write(self, name, text):
        (self.directory / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    def start(self, *flags, **more):
        """Patient, so that a slow machine fails no request. Most clients here have no name."""
        patient = [] if "--config" in flags else ["--timeout", "30s"]
        places = [f"{flag}=127.0.0.1:0" for flag in ("--http", "--resp") if flag not in flags]
        words = ["sleet-server", *places, *patient, "--incr-reply=integer", *flags]
        return Server(self, words, **more)

    def assert_rising(self, ids, count=None):
        ids = [int(each) for each in ids]
        self.assertEqual(len(ids), count) if count else self.assertTrue(ids)
        falls = [pair for pair in zip(ids, ids[1:]) if pair[0] >= pair[1]]
        self.assertEqual(falls[:3], [])

    def assert_refused(self, reply, text):
        self.assertIsInstance(reply, Refusal)
        self.assertIn(text, reply)


class Load:
    """Connections that keep asking until the block ends. Every request must get its IDs."""

    def __init__(self, case, server):
        self.case, self.running, self.faults = case, True, []
        asks = [(server.resp(), lambda c: [c.call("INCR", "k")]),
                (server.resp(), self.pipelined),
                (server.resp(), lambda c: c.call("SLEET.NEXT", 300)),
                (server.http(), lambda c: c.get("/id")[1].splitlines()),
                (server.http(), lambda c: c.get("/ids?n=20")[1].splitlines())]
        self.ids = [[] for _ in asks]
        self.threads = [threading.Thread(target=self.ask, args=(*ask, ids))
                        for ask, ids in zip(asks, self.ids)]

    @staticmethod
    def pipelined(client):
        client.send(command("INCR", "k") * 16)
        return [client.reply() for _ in range(16)]

    def ask(self, client, how, ids):
        answer = None
        try:
            while self.running:
                answer = how(client)
                ids.extend([int(each) for each in answer])
                time.sleep(0.001)
        except Exception as fault:
            self.faults.append((fault, answer))

    def goes_on(self):
        counts = [len(ids) for ids in self.ids]
        eventually(lambda: self.faults or all(len(i) > n + 1 for i, n in zip(self.ids, counts)))

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        self.goes_on()
        return self

    def __exit__(self, *fault):
        self.goes_on()
        self.running = False
        for thread in self.threads:
            thread.join()
        self.case.assertEqual(self.faults, [])
        self.all = [each for ids in self.ids for each in ids]
        self.case.assertEqual(len(set(self.all)), len(self.all))
        for ids in self.ids:
            self.case.assert_rising(ids)
