"""The manifests, against a real API server. It has no nodes, so the test plays the kubelet."""
import json
import os
import shutil
import tempfile
import unittest

import yaml

from support import BUILD, SOURCE, Case, Client, Server, has_ipv6, run, skip_all

CLUSTER = tempfile.TemporaryDirectory()
RESTRICTED, HOST = "restricted", "host"


def cluster(action, *words, **more):
    return run("bash", SOURCE / "tests/kubernetes/apiserver.sh", action, CLUSTER.name, *words,
               **more)


def post(namespace, thing):
    """Returns the reply with its headers, which hold the warnings."""
    group = "/api/v1" if thing["apiVersion"] == "v1" else "/apis/" + thing["apiVersion"]
    scope = f"/namespaces/{namespace}" if namespace else ""
    return cluster("call", "POST", f"{group}{scope}/{thing['kind'].lower()}s"
                   "?fieldValidation=Strict", "--include", "--data", json.dumps(thing))


def manifest(name):
    return list(yaml.safe_load_all((SOURCE / f"deploy/kubernetes/{name}.yaml").read_text()))


def pod_of(name):
    return manifest(name)[0]["spec"]["template"]["spec"]


def setUpModule():
    unittest.addModuleCleanup(CLUSTER.cleanup)
    unittest.addModuleCleanup(cluster, "stop")
    cluster("start")
    for name, level in (RESTRICTED, "restricted"), (HOST, "privileged"):
        labels = {"pod-security.kubernetes.io/enforce": level,
                  "pod-security.kubernetes.io/warn": "restricted"}
        post(None, {"apiVersion": "v1", "kind": "Namespace",
                    "metadata": {"name": name, "labels": labels}})
        for thing in manifest("role"):
            assert " 201 " in post(name, thing).splitlines()[0]


class Manifests(Case):
    def apply(self, namespace, name):
        warnings = []
        for thing in manifest(name):
            reply = post(namespace, thing)
            self.assertIn(" 201 ", reply.splitlines()[0], reply)
            self.assertNotRegex(reply, r'"imagePullPolicy": ?"Always"')
            warnings += [line for line in reply.splitlines() if line.lower().startswith("warning")]
        return warnings

    def test_restricted_pods(self):
        for name in "deployment", "statefulset":
            self.assertEqual(self.apply(RESTRICTED, name), [])

    def test_pods_that_share_lanes_break_no_rule_but_for_their_volume(self):
        for name in "daemonset", "member":
            (warning,) = self.apply(HOST, name)
            self.assertRegex(warning, r'latest\\": restricted volume types \([^()]*hostPath..\)"$')

    def flags(self, namespace, words):
        """What the pod's words come to here, with the account that role.yaml made."""
        account = f"/api/v1/namespaces/{namespace}/serviceaccounts/sleet"
        reply = cluster("call", "POST", f"{account}/token", "--data", "{}")
        self.write("account", json.loads(reply)["status"]["token"])
        self.write("token", "s3cret")
        text = " ".join(words)
        for there, here in [("0.0.0.0:7070", "127.0.0.1:0"), ("0.0.0.0:7379", "127.0.0.1:0"),
                            ("[::]:7070", "[::1]:0"), ("[::]:7379", "[::1]:0"),
                            ("/etc/sleet/", ""), ("$(POD_NAMESPACE)", namespace),
                            ("/run/sleet", str(self.lanes))]:
            text = text.replace(there, here)
        self.assertNotRegex(text, r"0\.0\.0\.0|\[::]")
        if not has_ipv6():
            text = text.replace("[::1]", "127.0.0.2")
        with open(f"{CLUSTER.name}/url") as url:
            return [*text.split(), "--kubernetes-server", url.read().strip(), "--kubernetes-ca",
                    f"{CLUSTER.name}/ca.pem", "--kubernetes-token-file", "account"]

    def setUp(self):
        super().setUp()
        self.lanes = self.scratch("/dev/shm")

    def node_of_server(self, namespace, name):
        container = pod_of(name)["containers"][0]
        server = Server(self, container["command"] + self.flags(namespace, container["args"]))
        self.assertEqual([kind for kind, _ in server.listeners], ["http"] * 2 + ["resp"] * 2)
        for _, address in server.listeners[:2]:  # the kubelet probes the pod's own family
            client = Client(address)
            self.assertEqual(client.get(container["readinessProbe"]["httpGet"]["path"])[0], 200)
            client.close()
        client = server.http()
        number = int(client.get("/id", "Authorization: Bearer s3cret")[1])
        client.close()
        return number >> 12 & 1023

    def test_replicas_get_different_machine_ids(self):
        self.assertEqual(len({self.node_of_server(RESTRICTED, "deployment") for _ in "abc"}), 3)

    def test_a_member_has_the_machine_id_of_its_nodes_server(self):
        node = self.node_of_server(HOST, "daemonset")
        options = pod_of("member")["containers"][0]["env"][1]["value"].split()
        number = int(run("sleet", "next", *self.flags(HOST, [f"--{pair}" for pair in options])))
        self.assertEqual(number >> 12 & 1023, node)


if not shutil.which(os.environ.get("SLEET_TEST_APISERVER", "kube-apiserver")):
    skip_all("no kube-apiserver: run scripts/test-kubernetes-tools.sh")
if not any(BUILD.glob("lib/libsleet-kubernetes*")):
    skip_all("built without the Kubernetes module")
unittest.main()
