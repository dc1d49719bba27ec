"""The unit, as far as it can be tried without running systemd, and the StatefulSet's numbering."""
import json
import os
import re
import signal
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
