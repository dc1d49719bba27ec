"""JavaScript's clients, unchanged, from npm. They hold every number in a double."""
import fcntl
import filecmp
import json
import os
import re
import shutil
import signal
import subprocess
import unittest
import urllib.request

from support import PATIENCE, SANITIZED, SOURCE, Case, eventually, run, skip_all

# package.json puts an empty package in the place of sharp, a large image library of Next.js.
PACKAGES = SOURCE / "tests/server/node"
INSTALLED = SOURCE / "build/tools/node"

# Each makes `client` from `options`.
CLIENTS = {
    "ioredis": "const client = new (require('ioredis'))(options)",
    "ioredis 5": "const client = new (require('ioredis5'))(options)",
    "iovalkey": "const client = new (require('iovalkey'))(options)",
    "node-redis": "const client = await require('redis').createClient(options).connect()",
    "node-redis 4": "const client = await require('redis4').createClient(options).connect()",
}


def install():
    """Once for all builds. Returns why it cannot, or None."""
    if not shutil.which("node") or not shutil.which("npm"):
        return "no node and npm on PATH"
    version = run("node", "--version").strip()
    if [int(part) for part in re.findall(r"\d+", version)[:2]] < [20, 9]:
        return f"the clients need Node.js 20.9, and this is {version}"
    INSTALLED.mkdir(parents=True, exist_ok=True)
    lock, stamp = PACKAGES / "package-lock.json", INSTALLED / "installed.json"
    with open(INSTALLED / "turn", "w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        if stamp.exists() and filecmp.cmp(lock, stamp, shallow=False):
            return None
        shutil.copytree(PACKAGES, INSTALLED, dirs_exist_ok=True)
        done = subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund",
                               "--prefer-offline", "--fetch-retries=0"], cwd=INSTALLED,
                              capture_output=True, text=True)
        if done.returncode != 0:
            return f"npm cannot install the clients: {done.stderr}"
        shutil.copy(lock, stamp)
    return None


def node(body):
    """Runs the body of an async function, and gives what it returns."""
    script = f"(async () => {{ {body} }})().then(got => console.log(JSON.stringify(got)))"
    return json.loads(run("node", "-e", script, cwd=INSTALLED))


def manual_example(word):
    blocks = re.findall(r"```js\n(.*?)```", (SOURCE / "docs/server.md").read_text(), re.S)
    (block,) = [each for each in blocks if word in each]
    return block


class Redis(Case):
    def incr(self, server, name, first="", **options):
        """1,000 from incr(), and one from a transaction."""
        place = {"host": "127.0.0.1", "port": int(server.port)}
        return node(f"""
            const options = {json.dumps({**place, "socket": place, **options})};
            {CLIENTS[name]}; {first};
            const ids = await Promise.all(Array.from({{length: 1000}}, () => client.incr('k')));
            ids.push((await client.multi().incr('k').exec()).flat().pop());
            await client.quit();
            return ids""")

    def assert_exact(self, ids, kind):
        self.assertEqual({type(each) for each in ids}, {kind})
        self.assert_rising(ids, 1001)

    def test_incr_gives_distinct_ids(self):
        server = self.start("--incr-reply", "auto", "--token-file", self.write("token", "s3cret"))
        for name in CLIENTS.keys() - {"iovalkey"}:
            with self.subTest(name):
                self.assert_exact(self.incr(server, name, password="s3cret"), str)
        self.assert_exact(self.incr(server, "ioredis", password="s3cret", clientInfoTag="app"), str)
        self.assert_exact(self.incr(server, "node-redis 4",
                                    "await client.auth({password: 's3cret'})"), str)

    def test_a_client_that_does_not_name_itself_needs_the_setting(self):
        server = self.start("--incr-reply", "auto")
        self.assertRaisesRegex(AssertionError, "ERR this client may round", self.incr, server,
                               "iovalkey")
        self.assert_exact(self.incr(self.start("--incr-reply", "string"), "iovalkey"), str)
        rounded = self.incr(self.start("--incr-reply", "integer"), "iovalkey")
        self.assertLess(len(set(rounded)), 1001)

    def test_ids_of_53_bits_stay_numbers(self):
        server = self.start("--incr-reply", "auto", "--layout", "time:41,machine:4,sequence:8")
        for name in "iovalkey", "node-redis":
            self.assert_exact(self.incr(server, name), int)

    def test_the_manual(self):
        example = manual_example("ioredis").replace("7379", self.start().port)
        self.assertRegex(node(f"{example}; await redis.quit(); return id"), r"^\d{19}$")


@unittest.skipIf(SANITIZED, "its build takes seconds, and shows a sanitizer nothing new")
class NextJs(Case):
    def test_three_fetches_in_one_render(self):
        url = self.start().url
        site = self.scratch(INSTALLED)  # where it finds node_modules
        (site / "app").mkdir()
        (site / "app/layout.js").write_text(
            "export default ({children}) => <html><body>{children}</body></html>")
        (site / "app/page.js").write_text(manual_example("fetch").replace(
            "http://127.0.0.1:7070", url) + f"""
            const get = async () => (await fetch('{url}/id', {{cache: 'no-store'}})).text();
            export default async function Page() {{
                const posted = [await nextId(), await nextId(), await nextId()];
                const got = [await get(), await get(), await get()];
                return <p>{{[...posted, ...got].join(' ')}}</p>;
            }}""")
        program = ["node", INSTALLED / "node_modules/next/dist/bin/next"]
        more = {"cwd": site, "env": {**os.environ, "NEXT_TELEMETRY_DISABLED": "1"}}
        run(*program, "build", **more)
        with open("log", "w") as log:
            web = subprocess.Popen([*program, "start", "--hostname", "127.0.0.1", "--port", "0"],
                                   stdout=log, start_new_session=True, **more)
        self.addCleanup(web.wait)
        self.addCleanup(os.killpg, web.pid, signal.SIGKILL)
        address = eventually(lambda: re.search(r"(http://127.0.0.1:\d+).*Ready",
                                               (self.directory / "log").read_text(), re.S))[1]
        posted = []
        for _ in range(2):
            with urllib.request.urlopen(address, timeout=PATIENCE) as page:
                ids = re.search(r"<p>(.*?)</p>", page.read().decode(), re.S)[1].split()
            posted += ids[:3]
            self.assertEqual(len(set(ids[3:])), 1, "it no longer merges GETs: correct the manual")
        self.assert_rising(posted, 6)


if cause := install():
    skip_all(cause)
unittest.main()
