"""The unit, as far as it can be tried without running systemd, and the StatefulSet's numbering."""
import configparser
import json
import os
import re
import signal
import socket
import unittest

import yaml

from support import BUILD, SANITIZED, SOURCE, Case, Server, run

DEPLOY = SOURCE / "deploy"


def system_calls(group):
    names = set(run("systemd-analyze", "syscall-filter", group).split("\n", 1)[1].splitlines())
    names = {name.strip() for name in names if name.strip() and "#" not in name}
    return names.union(*(system_calls(name) for name in names if name.startswith("@")))


class Unit(Case):
    def setUp(self):
        super().setUp()
        run("cmake", "--install", BUILD / "deploy", "--prefix", self.directory)
        os.symlink(BUILD / "bin", "bin")
        self.unit = self.directory / "lib/systemd/system/sleet-server.service"

    def assert_verified(self):
        # It only warns of a line that it cannot read, and then ignores the line.
        said = run("sh", "-c", f"systemd-analyze verify --man=no {self.unit} 2>&1")
        self.assertEqual([line for line in said.splitlines() if "sleet" in line], [])

    def test_systemd_accepts_it_and_calls_it_hardened(self):
        self.assertIn(f"ExecStart={self.directory}/bin/sleet-server ", self.unit.read_text())
        self.assert_verified()
        run("systemd-analyze", "security", "--offline=true", "--threshold=20", self.unit)
        os.mkdir(f"{self.unit}.d")
        self.write(f"{self.unit}.d/share.conf", (DEPLOY / "systemd/share.conf").read_text())
        self.assert_verified()

    def test_it_keeps_trying_while_the_registry_is_down(self):
        unit = configparser.ConfigParser(strict=False, interpolation=None)
        unit.read(self.unit)
        self.assertEqual(unit["Unit"]["StartLimitIntervalSec"], "0")
        self.assertEqual(unit["Service"]["Restart"], "on-failure")
        self.assertEqual(unit["Service"]["RestartPreventExitStatus"], "2")
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            for registry in f"etcd://127.0.0.1:{deaf.getsockname()[1]}/ids", "/dev/null/unmounted":
                run("sleet-server", "--http", "127.0.0.1:0", "--registry", registry, status=1)

    def test_the_reloads_check_passes_without_the_units_credentials(self):
        sample = (DEPLOY / "systemd/server.conf").read_text().replace("# token-file", "token-file")
        conf = self.write("conf", sample.replace("sleet-server.service", "absent.service"))
        check = re.search(r"ExecReload=(.*--check)", self.unit.read_text())[1]
        words = check.replace("/etc/sleet/server.conf", conf).split()
        run(*words)
        self.assertIn("No such file", run(*words[:-1], status=2))
        self.assertIn("No such file", run(*words, "--token-file", "absent", status=2))

    @unittest.skipIf(SANITIZED, "a sanitizer makes calls of its own")
    def test_the_sample_runs_within_its_filter_and_state_directory(self):
        os.makedirs("private/sleet-server")
        os.symlink("private/sleet-server", "sleet-server")
        unit = self.unit.read_text()
        registry = re.search(r"SLEET_REGISTRY=(.*)", unit)[1].replace("%S", str(self.directory))
        os.environ["SLEET_REGISTRY"] = registry
        sample = re.sub(r":7\d+", ":0", (DEPLOY / "systemd/server.conf").read_text())
        server = Server(self, ["strace", "-DfqqO1", "-o", "trace", "sleet-server", "--config",
                               self.write("conf", sample)])
        self.write("conf", sample + "machine=1 keeper=%d" % min(os.sched_getaffinity(0)))
        self.assertIn("machine=1", server.reload())
        self.assertEqual(server.http().get("/ids?n=5000")[0], 200)
        server.stop(signal.SIGTERM)

        allowed = set()
        for deny, group in re.findall(r"^SystemCallFilter=(~?)(.*)", unit, re.M):
            allowed = allowed - system_calls(group) if deny else allowed | system_calls(group)
        made = set(re.findall(r"^\d+ +(\w+)\(", (self.directory / "trace").read_text(), re.M))
        self.assertIn("accept4", made)
        self.assertEqual(made - allowed, set())


class Image(unittest.TestCase):
    def test_the_manifests_name_this_release(self):
        image = "sleet:" + run("sleet-server", "--version").split()[1]
        for path in "Containerfile", "docs/server.md", *DEPLOY.glob("kubernetes/d*.yaml"):
            self.assertEqual(set(re.findall(r"\bsleet:[\d.]*\d", (SOURCE / path).read_text())),
                             {image}, path)


class StatefulSet(Case):
    def test_pods_stay_apart_when_machines_is_raised(self):
        recipe = yaml.safe_load((DEPLOY / "kubernetes/statefulset.yaml").read_text())
        pod = recipe["spec"]["template"]["spec"]
        self.assertEqual(pod["securityContext"]["fsGroup"], pod["securityContext"]["runAsGroup"])
        owned = []
        for index in range(3):
            options = pod["containers"][0]["env"][1]["value"].replace("$(POD_INDEX)", str(index))
            volume = f"--registry=volume-{index}"
            run("sleet", "next", *(f"--{pair}" for pair in options.split()), "--machines=4", volume)
            nodes = re.findall(r"{[^{}]*}", run("sleet", "nodes", "--json", volume))
            owned += [(node["datacenter"], node["machine"]) for node in map(json.loads, nodes)]
        self.assertEqual((len(owned), len(set(owned))), (12, 12))


unittest.main()
