"""What server/bench.sh runs. Each server has one thread on one CPU, and its client another CPU.

The two servers of a row take turns, and a figure is the median of the rounds. A client can be the
slower side, so each side's CPU time for a request is shown too.
"""
import contextlib
import csv
import os
import pathlib
import re
import resource
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Callable, Iterator, NamedTuple

ROUNDS = 7
WIDE = "time:41,machine:2,sequence:20"
SERVER_CPU, CLIENT_CPU = sorted(os.sched_getaffinity(0))[:2]
BATCH = 10000

HEADING = """| sleet / the other | requests a second | ratio (range) | p99, ms \
| server's CPU a request, µs | client's |
|---|---|---|---|---|---|"""

NGINX = """daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off; server_tokens off; keepalive_requests 1000000000;
    client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t;
    uwsgi_temp_path t; scgi_temp_path t;
    server { listen 127.0.0.1:PORT; location = /id { return 200 "1785223470585921538\\n"; } }
}
"""


class Server(NamedTuple):
    pid: int
    port: int


class Result(NamedTuple):
    rate: float
    p99_ms: float
    cpu_us: float
    client_cpu_us: float


# Given a port, it returns the requests made, their rate and their p99.
Client = Callable[[int], tuple[float, float, float]]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def serving(command: str, config: str = "") -> Iterator[Server]:
    port = free_port()
    with tempfile.TemporaryDirectory() as directory:
        log = pathlib.Path(directory, "log")
        pathlib.Path(directory, "config").write_text(config.replace("PORT", str(port)))
        words = ["taskset", "-c", str(SERVER_CPU), *command.replace("PORT", str(port)).split()]
        with log.open("w") as out, subprocess.Popen(words, cwd=directory, stdout=out,
                                                    stderr=out) as process:
            try:
                while f":{port:04X} 00000000:0000 0A" not in read("/proc/net/tcp"):
                    if process.poll() is not None:
                        sys.exit(f"{command}: {log.read_text()}")
                    time.sleep(0.02)
                yield Server(process.pid, port)
            finally:
                process.terminate()


def read(path: str) -> str:
    return pathlib.Path(path).read_text()


def sleet(flags: str, program: str = "sleet-server") -> contextlib.AbstractContextManager[Server]:
    return serving(f"{program} --workers 1 --machine 1 --registry ./registry "
                   f"--incr-reply integer {flags}")


def cpu_ns(pid: int) -> int:
    return sum(int(read(f"/proc/{pid}/task/{task}/schedstat").split()[0])
               for task in os.listdir(f"/proc/{pid}/task"))


def clients_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_client(command: str) -> str:
    return subprocess.check_output(["taskset", "-c", str(CLIENT_CPU), *command.split()], text=True)


def redis_benchmark(pipeline: int) -> Client:
    """It takes a count and no duration, so each run asks for a second's worth at the last rate."""
    rates: dict[int, float] = {}

    def client(port: int) -> tuple[float, float, float]:
        requests = int(rates.get(port, 0) // (50 * pipeline) + 20) * 50 * pipeline
        text = run_client(f"redis-benchmark -p {port} -t incr -c 50 -n {requests} -P {pipeline} "
                          "--csv")
        row = next(csv.DictReader(text.splitlines()))
        rates[port] = float(row["rps"])
        return requests, rates[port], float(row["p99_latency_ms"])
    return client


def wrk(path: str) -> Client:
    def client(port: int) -> tuple[float, float, float]:
        text = run_client(f"wrk -t1 -c50 -d1s --latency http://127.0.0.1:{port}{path}")
        found = re.search(r"99% +([\d.]+)(us|ms|s).*?(\d+) requests.*Requests/sec: +([\d.]+)", text,
                          re.S)
        if not found or "Non-2xx" in text or "errors" in text:
            sys.exit(text)
        unit_ms = {"us": 0.001, "ms": 1, "s": 1000}[found[2]]
        return float(found[3]), float(found[4]), float(found[1]) * unit_ms
    return client


def measure(server: Server, client: Client) -> Result:
    before_ns, client_before_s = cpu_ns(server.pid), clients_cpu_s()
    requests, rate, p99_ms = client(server.port)
    return Result(rate, p99_ms, (cpu_ns(server.pid) - before_ns) / requests / 1000,
                  (clients_cpu_s() - client_before_s) / requests * 1e6)


def compare(title: str, ours: Server, theirs: Server, client: Client) -> None:
    for server in ours, theirs:  # to warm up
        client(server.port)
    rounds = [[measure(server, client) for server in (ours, theirs)[::turn]][::turn]
              for turn in ((1, -1) * ROUNDS)[:ROUNDS]]
    mine, other = (Result(*(statistics.median(column) for column in zip(*side)))
                   for side in zip(*rounds))
    ratios = [first.rate / second.rate for first, second in rounds]
    print(f"| {title} | {mine.rate:,.0f} / {other.rate:,.0f} | {statistics.median(ratios):.2f} "
          f"({min(ratios):.2f} to {max(ratios):.2f}) | {mine.p99_ms:.2f} / {other.p99_ms:.2f} "
          f"| {mine.cpu_us:.2f} / {other.cpu_us:.2f} "
          f"| {mine.client_cpu_us:.2f} / {other.client_cpu_us:.2f} |", flush=True)


def compare_rates() -> None:
    print(HEADING)
    with serving("redis-server ./config", 'bind 127.0.0.1\nport PORT\nsave ""\n') as redis:
        with sleet("--resp 127.0.0.1:PORT") as ours:
            compare("`INCR`, redis-server", ours, redis, redis_benchmark(1))
        with sleet(f"--resp 127.0.0.1:PORT --layout {WIDE}") as ours:
            compare("The same, pipelined by 64, wide layout", ours, redis, redis_benchmark(64))
    with serving("nginx -p . -c config -e stderr", NGINX) as nginx:
        with sleet("--http 127.0.0.1:PORT") as ours:
            compare("`GET /id`, nginx with a fixed string", ours, nginx, wrk("/id"))


def compare_releases(other: str) -> None:
    print(HEADING)
    for title, flags, client in [
            ("`INCR`", "--resp", redis_benchmark(1)),
            ("The same, pipelined by 64, wide layout", f"--layout {WIDE} --resp",
             redis_benchmark(64)),
            ("`GET /id`", "--http", wrk("/id")),
            (f"`GET /ids?n={BATCH}`", "--http", wrk(f"/ids?n={BATCH}"))]:
        flags += " 127.0.0.1:PORT"
        with sleet(flags) as ours, sleet(flags, other) as theirs:
            compare(title, ours, theirs, client)


def flood(connections: int) -> tuple[float, float]:
    """The IDs served and the requests refused, each a second. wrk asks again at once when it is
    refused, which is the hardest that clients can be on a server."""
    with sleet("--http 127.0.0.1:PORT") as server:
        text = run_client(f"wrk -t1 -c{connections} -d6s --timeout 1m "
                          f"http://127.0.0.1:{server.port}/ids?n={BATCH}")
    found = re.search(r"(\d+) requests in ([\d.]+)s", text)
    if not found or "errors" in text:
        sys.exit(text)
    refused = sum(map(int, re.findall(r"Non-2xx or 3xx responses: (\d+)", text)))
    return (int(found[1]) - refused) * BATCH / float(found[2]), refused / float(found[2])


def overload() -> None:
    loads = 200, 3000
    rounds = [[flood(connections) for connections in loads] for _ in range(3)]
    print("\n| connections | IDs served a second | ratio (range) | requests refused a second |\n"
          "|---|---|---|---|")
    for column, connections in enumerate(loads):
        served, refused = map(statistics.median, zip(*(each[column] for each in rounds)))
        ratios = [each[column][0] / each[0][0] for each in rounds]
        print(f"| {connections:,} | {served:,.0f} | {statistics.median(ratios):.2f} "
              f"({min(ratios):.2f} to {max(ratios):.2f}) | {refused:,.0f} |", flush=True)
    if statistics.median(ratios) < 0.8:
        sys.exit("overload has cost more than a fifth of the IDs served")


def resident_mb(pid: int) -> float:
    return int(read(f"/proc/{pid}/statm").split()[1]) * resource.getpagesize() / 1e6


def ask(connection: socket.socket, request: bytes, lines: int) -> None:
    connection.sendall(request)
    while lines > 0:
        reply = connection.recv(65536)
        if not reply or b"-" in reply:
            sys.exit(f"a request failed: {reply!r}")
        lines -= reply.count(b"\n")


def soak(seconds: int) -> None:
    with sleet("--resp 127.0.0.1:PORT --idle-timeout off") as server:
        address = ("127.0.0.1", server.port)
        idle = [socket.create_connection(address) for _ in range(10000)]
        for connection in idle:
            ask(connection, b"INCR k\r\n", 1)
        samples, requests, end = [], 0, time.monotonic() + seconds
        while time.monotonic() < end:
            with socket.create_connection(address) as busy:
                ask(busy, b"INCR k\r\n" * 98 + b"SLEET.NEXT 100\r\n", 98 + 201)
            ask(idle[requests // 100 % len(idle)], b"INCR k\r\n", 1)
            requests += 100
            samples.append(resident_mb(server.pid))
            time.sleep(0.02)
        for connection in idle:
            ask(connection, b"PING\r\n", 1)
            connection.close()
    print(f"\nWith 10,000 idle connections, over {seconds} s of {requests / seconds:,.0f} requests "
          f"a second: {samples[0]:.1f} MB resident at first, {max(samples):.1f} at most and "
          f"{samples[-1]:.1f} at the end.")


signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are ended
most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
if len(sys.argv) == 1:
    compare_rates()
    overload()
    soak(5)
elif sys.argv[1] == "overload":
    overload()
elif sys.argv[1] == "against":
    compare_releases(os.path.abspath(sys.argv[2]))
else:
    soak(int(sys.argv[2]) if sys.argv[2:] else 600)
