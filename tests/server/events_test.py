"""What goes wrong is logged, and the page of metrics that it leaves sets off the shipped alert."""
import glob
import os
import re
import shutil
import unittest

import yaml

from support import SANITIZED, SOURCE, Case, eventually, run

RULES = SOURCE / "docs/alerts.yml"
FAKETIME = glob.glob("/usr/lib*/**/faketime/libfaketimeMT.so.1")


def samples(server):
    return dict(re.findall(r"^(sleet_.*) (\S+)$", server.http().get("/metrics")[1], re.M))


class Events(Case):
    def assert_alerts(self, before, after, *names):
        """As if Prometheus had scraped `before` for 20 minutes, and `after` for two."""
        inputs = [{"series": series, "values": " ".join([before.get(series, "stale")] * 20 +
                                                        [after.get(series, "stale")] * 3)}
                  for series in {*before, *after}]
        firing = 'count by (alertname) (ALERTS{alertstate="firing"})'
        checks = [{"expr": firing, "eval_time": time,
                   "exp_samples": [{"labels": f'{{alertname="{name}"}}', "value": 1}
                                   for name in expected]}
                  for time, expected in (("19m", ()), ("22m", names))]
        run("promtool", "test", "rules", self.write("rules_test.yml", yaml.dump(
            {"rule_files": [str(RULES)],
             "tests": [{"interval": "1m", "input_series": inputs, "promql_expr_test": checks}]})))

    @unittest.skipIf(SANITIZED or not FAKETIME, "needs libfaketime, and no sanitizer")
    def test_steps_of_the_wall_clock(self):
        def step_to(offset):
            os.replace(self.write("new", offset), "offset")
        step_to("+0")
        server = self.start(env={**os.environ, "LD_PRELOAD": FAKETIME[0], "FAKETIME_NO_CACHE": "1",
                                 "FAKETIME_TIMESTAMP_FILE": str(self.directory / "offset"),
                                 "FAKETIME_DONT_FAKE_MONOTONIC": "1"})
        client = server.resp()
        ids, before = [client.call("INCR", "k")], samples(server)
        step_to("-25")
        server.wait_for("stepped back")
        self.assertRegex(server.log, r"the wall clock stepped back by 2[45]")
        ids.append(client.call("INCR", "k"))
        self.assert_alerts(before, samples(server), "SleetClockSteppedBack")
        step_to("+35")
        server.wait_for("stepped forward")
        self.assertRegex(server.log, r"the wall clock stepped forward by (59|60)")
        self.assert_rising([*ids, client.call("INCR", "k")], 3)
        self.assertEqual(server.log.count("stepped"), 2)
        self.assert_alerts(before, samples(server), "SleetClockSteppedBack",
                           "SleetClockSteppedForward")
        before = samples(server)
        step_to("+365d")
        server.wait_for("the step is not followed yet: the wall clock is 36")
        self.assert_alerts(before, samples(server), "SleetClockSteppedForward",
                           "SleetClockStepPending")
        step_to("+35")
        server.wait_for("no longer behind")
        self.assertLess((client.call("INCR", "k") - ids[-1]) >> 22, 3600 * 1000)

    def test_a_lost_claim(self):
        server = self.start("--machine", 9)
        before = samples(server)
        os.rename("registry", "aside")
        server.wait_for("the claim on the machine ID was lost")
        server.wait_for("minting as datacenter=0 machine=9", 2)
        self.assertIsInstance(server.resp().call("INCR", "k"), int)
        eventually(lambda: server.log.count("has stopped") == server.log.count("has resumed"))
        self.assert_alerts(before, samples(server), "SleetClaimLost")

    def test_the_servers_own_failures(self):
        server = self.start("--config", self.write("conf", "layout=time:41,machine:2,sequence:2"))
        before = samples(server)
        self.assert_refused(server.resp().call("SLEET.NEXT", 10000), "faster")
        self.write("conf", "machine")
        self.assertIn("not reloaded", server.reload())
        self.assert_alerts(before, samples(server), "SleetServerRequestsFailing",
                           "SleetServerOverloaded", "SleetServerReloadFailed")

    def test_the_rules_name_real_metrics(self):
        real = {series.split("{")[0] for series in samples(self.start())}
        self.assertEqual(set(re.findall(r"sleet_server_\w+", RULES.read_text())) - real, set())


assert shutil.which("promtool"), "no promtool: run scripts/test-tools.sh"
unittest.main()
