"""Kills the members of a segment, again and again, while accidents befall their registry.

    storm.py BIN_DIRECTORY KILLS [SEED [ACCIDENT...]]

Each round has one accident. Once it has ended, the members must mint again with no help. At the
end no ID may have come twice. The accidents take turns, since two at once can exceed what sleet
promises: nothing guards a rival in another sandbox once the registry is deleted as well.
"""

import itertools
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WINDOW_S = 0.2
MEMBERS = 6
KILLS_A_ROUND = 40
PATIENCE_S = 20  # only there to end a run that has failed


class Member:
    """A process of tests/support/member.c."""

    def __init__(self, command, ids):
        self.ids, self.errors = ids, ids.with_suffix(".errors")
        with ids.open("ab") as out, self.errors.open("ab") as err:
            self.process = subprocess.Popen(command, stdout=out, stderr=err)

    def progress(self):
        if self.process.poll() is not None:
            sys.exit(f"ended by itself with {self.process.returncode}: {self}")
        return self.ids.stat().st_size

    def __str__(self):
        return f"{self.ids.stem}: {self.errors.read_text().splitlines()[-2:]}"


class Storm:
    def __init__(self, programs, directory, seed):
        self.programs, self.directory, self.random = programs, directory, random.Random(seed)
        self.registry = directory / "registry"
        self.share = f"share={directory} machine=9"
        self.lives = itertools.count()
        self.kills = self.longest_wait = 0
        self.members, self.idle = [], None
        self.fill()

    def start(self, name, options, *mode, program="member"):
        options += f" registry={self.registry} window={WINDOW_S * 1000:.0f}ms timeout=50ms"
        ids = self.directory / f"{name}-{next(self.lives)}.ids"
        return Member([self.programs / program, options, *mode], ids)

    def fill(self):
        while len(self.members) < MEMBERS:
            self.members.append(self.start("member", self.share))

    def kill(self, member):
        member.progress()
        member.process.kill()
        member.process.wait()
        self.kills += 1

    def rage(self, kills):
        for _ in range(kills):
            time.sleep(self.random.uniform(0, 0.04))
            self.kill(self.members.pop(self.random.randrange(len(self.members))))
            self.fill()

    def must_mint(self, members, enough=all):
        """Waits until enough of the members have minted, and returns those that have not."""
        before = {member: member.progress() for member in members}
        start = time.monotonic()
        while True:
            waiting = [member for member in members if member.progress() == before[member]]
            waited = time.monotonic() - start
            if enough(member not in waiting for member in members):
                self.longest_wait = max(self.longest_wait, waited)
                return waiting
            if waited > PATIENCE_S:
                sys.exit("these never minted again:\n" + "\n".join(map(str, waiting)))
            time.sleep(0.005)

    def settle_rival_segments(self):
        """Each registry that has been at the path may have a segment, and only one can have the
        machine ID. The others' errors say to restart its members, and then one of them must mint.
        """
        self.kill(self.idle)
        self.idle = None
        time.sleep(WINDOW_S)
        while self.members:
            waiting = self.must_mint(self.members, any)
            for member in set(self.members) - set(waiting):
                self.kill(member)
            self.members = waiting
        self.fill()

    def play(self, accident):
        """Returns the longest that members took to mint again."""
        if not self.idle:
            self.idle = self.start("idle", f"{self.share} keeper=manual", "idle")
        self.longest_wait = 0
        accident(self)
        self.must_mint(self.members)
        # What was left of the mark could have hidden a keeper that is stuck.
        time.sleep(WINDOW_S)
        self.must_mint(self.members)
        return self.longest_wait


def kills_alone(storm):
    storm.rage(KILLS_A_ROUND)


def local_locks(storm):
    """A rival opens the same machine ID from a sandbox whose locks reach nobody."""
    for _ in range(2):
        rival = storm.start("rival", "machine=9", program="sandboxed_member")
        storm.rage(KILLS_A_ROUND // 2)
        storm.kill(rival)


def moved_record(storm):
    record, away = storm.registry / "machine-0-9", storm.directory / "record"
    record.rename(away)
    storm.rage(storm.random.randrange(KILLS_A_ROUND))
    away.replace(record)


def deleted_registry(storm):
    shutil.rmtree(storm.registry.rename(storm.directory / "deleted"))
    storm.rage(storm.random.randrange(KILLS_A_ROUND))
    storm.settle_rival_segments()


def moved_registry(storm):
    """It is put back too, over the one that the members have made meanwhile."""
    away = storm.registry.rename(storm.directory / "away")
    storm.rage(storm.random.randrange(KILLS_A_ROUND))
    while away.exists():
        shutil.rmtree(storm.registry, ignore_errors=True)
        subprocess.run(["mv", "-T", away, storm.registry], stderr=subprocess.DEVNULL)
    storm.settle_rival_segments()


def clone(storm):
    """A process with a machine ID of its own is copied, with its descriptors and their locks."""
    options = "machine=10 keeper=manual"
    original = storm.start("cloned", options, "cloned", program="sandboxed_member")
    storm.must_mint([original])
    original.process.send_signal(signal.SIGUSR1)
    storm.rage(KILLS_A_ROUND)
    storm.must_mint([original])  # or its copy, which writes to the same file
    storm.kill(original)


ACCIDENTS = [kills_alone, local_locks, moved_record, deleted_registry, moved_registry, clone]


def main():
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    programs, kills = Path(sys.argv[1]).resolve(), int(sys.argv[2])
    seed = int(sys.argv[3]) if len(sys.argv) > 3 else random.randrange(10**6)
    by_name = {accident.__name__: accident for accident in ACCIDENTS}
    recoveries = {name: [] for name in sys.argv[4:] or by_name}
    directory = Path(tempfile.mkdtemp(prefix="sleet-storm-", dir="/dev/shm"))
    print(f"seed {seed}; a run that fails leaves its files in {directory}", flush=True)

    storm = Storm(programs, directory, seed)
    storm.must_mint(storm.members)
    while storm.kills < kills:
        for name, times in recoveries.items():
            try:
                times.append(storm.play(by_name[name]))
            except SystemExit as failure:
                sys.exit(f"{name}, after {storm.kills} kills: {failure}")
    for member in filter(None, [*storm.members, storm.idle]):
        storm.kill(member)

    print(f"{storm.kills} kills")
    for name, times in recoveries.items():
        print(f"{name}: {len(times)} rounds, longest recovery {max(times) / WINDOW_S:.1f} windows")
    files = [path.name for path in directory.glob("*.ids") if path.stat().st_size]
    if subprocess.run([programs / "sleet", "verify", *files], cwd=directory).returncode != 0:
        sys.exit(1)
    shutil.rmtree(directory)


main()
