"""Other people's clients, unchanged."""
import json
import os
import re
import shutil
import subprocess
import unittest

import redis

from support import SOURCE, Case, Server, decode, run


class Clients(Case):
    def test_curl(self):
        url = self.start("--datacenter", 3, "--machine", 9).url
        curl = ["curl", "-qsS", "--fail"]
        as_json = [*curl, "-H", "Accept: application/json"]
        ids = run(*curl, f"{url}/id", f"{url}/ids?n=5000", f"{url}/id").splitlines()
        self.assert_rising(ids, 5002)
        parts = decode(ids[0])
        self.assertEqual((parts["datacenter"], parts["machine"]), (3, 9))
        self.assertRegex(run(*as_json, f"{url}/id"), r'^{"id":"\d{19}"}\n$')
        for count in 1, 3:
            strings = json.loads(run(*as_json, f"{url}/ids?n={count}"))["ids"]
            self.assertEqual({type(each) for each in strings}, {str})
            self.assert_rising(strings, count)
        for flag in "--http1.0", "--http2", "--compressed":
            self.assertRegex(run(*curl, flag, f"{url}/id"), r"^\d+\n$")
        self.assertEqual(run(*curl, f"{url}/healthz"), "ok\n")
        self.assertIn("200 OK", run(*curl, "--head", f"{url}/healthz"))

    def test_unix_sockets_with_a_token(self):
        self.start("--http", "unix:h", "--resp", "unix:r", "--socket-mode", "660",
                   "--token-file", self.write("token", "s3cret\n"))
        self.assertEqual(os.stat("h").st_mode & 0o777, 0o660)
        curl = ["curl", "-qsS", "--fail", "--unix-socket", "h", "http://localhost/id"]
        self.assertIn("401", run(*curl, status=22))
        self.assertRegex(run(*curl, "--oauth2-bearer", "s3cret"), r"^\d+\n$")
        self.assertIn("NOAUTH", run("redis-cli", "-s", "r", "INCR", "k"))
        for flags in [], ["-3"], ["--user", "default"]:
            self.assertRegex(run("redis-cli", "-s", "r", "-a", "s3cret", *flags, "INCR", "k"),
                             r"^\d+\n$")

    def test_redis_cli(self):
        cli = ["redis-cli", "-e", "-p", self.start().port]
        self.assert_rising(run(*cli, "-n", 2, "-r", 3, "incr", "orders").split(), 3)
        self.assert_rising(run(*cli, input="INCR a\nSLEET.NEXT 4\nINCR b\n").split(), 6)
        self.assertRegex(run(*cli, "--no-raw", "INCR", "k"), r"^\(integer\) \d+\n$")
        self.assertRegex(run(*cli, "--no-raw", "SLEET.NEXT", 1), r'^1\) "\d+"\n$')
        self.assertIn("errors: 0, replies: 500", run(*cli, "--pipe", input="INCR k\r\n" * 500))

    def test_redis_benchmark(self):
        done = subprocess.run(["redis-benchmark", "-p", self.start().port, "-t", "ping,incr", "-n",
                               "200", "-c", "4", "--csv"], capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertEqual(re.findall(r'^"([A-Z_]+)"', done.stdout, re.M),
                         ["PING_INLINE", "PING_MBULK", "INCR"])

    def test_python(self):
        server = self.start("--token-file", self.write("token", "s3cret"))
        client = redis.Redis("127.0.0.1", server.port, db=3, password="s3cret", client_name="me",
                             health_check_interval=1)
        self.addCleanup(client.connection_pool.disconnect)
        ids = [client.incr("orders"), *client.execute_command("SLEET.NEXT", 3)]
        for transaction in True, False:
            pipeline = client.pipeline(transaction)
            for _ in range(5000):
                pipeline.incr("orders")
            ids += pipeline.execute()
        self.assert_rising(ids, 10004)
        self.assertEqual(client.info()["role"], "master")
        self.assertRaisesRegex(redis.ResponseError, "SLEET.NEXT", client.incr, "orders", 100)
        self.assertRaisesRegex(redis.ResponseError, "unknown command 'GET'", client.get, "orders")
        self.assertRaises(redis.AuthenticationError, redis.Redis("127.0.0.1", server.port).ping)

    def test_ruby(self):
        port = self.start("--token-file", self.write("token", "s3cret")).port
        self.assert_rising(run("ruby", "-rredis", "-e", f"""
            r = Redis.new(url: "redis://:s3cret@127.0.0.1:{port}/1", id: "me", timeout: 60)
            puts r.incr("a"), r.call("SLEET.NEXT", 2)
            puts r.pipelined {{ |p| 3.times {{ p.incr("a") }} }}
            puts r.multi {{ |m| m.incr("a"); m.call("SLEET.NEXT", 2) }}
            r.quit""").split(), 9)

    def test_prometheus(self):
        server = self.start("--machine", 7)
        server.resp().call("SLEET.NEXT", 41)
        page = server.http().get("/metrics")[1]
        run("promtool", "check", "metrics", input=page)
        self.assertRegex(page, r'sleet_claims_total{datacenter="0",machine="7".*} 1\n')
        self.assertIn("sleet_server_ids_total 41\n", page)
        self.assertIn('sleet_server_requests_total{protocol="resp"} 1\n', page)
        self.assertIn("sleet_server_connections 2\n", page)
        manual = (SOURCE / "docs/server.md").read_text()
        for name in re.findall(r"^# TYPE (sleet_server_\w+)", page, re.M):
            self.assertIn(name, manual)

    def test_the_manuals_prometheus_settings(self):
        page = (SOURCE / "docs/monitoring.md").read_text()
        self.write("conf", re.search(r"```text\n(.*?)```", page, re.S)[1])
        shutil.copy(SOURCE / "docs/alerts.yml", ".")
        self.assertIn("rules found", run("promtool", "check", "config", "conf"))

    def test_the_manual(self):
        blocks = re.findall(r"```sh\n(.*?)```", (SOURCE / "docs/server.md").read_text(), re.S)
        start, *asks = blocks[0].splitlines()
        server = Server(self, re.sub(r":7\d+", ":0", start).rstrip(" &").split())
        script = "\n".join(asks).replace("127.0.0.1:7070", server.addresses["http"])
        ids = re.findall(r"\d{19}", run("bash", "-ec", script.replace("7379", server.port)))
        self.assertEqual(len(set(ids)), 7)


unittest.main()
