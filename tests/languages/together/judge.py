"""Has members mint at once on one segment, and kills them as they do: judge.py OPTIONS COMMAND...

A member gets the options as its last argument. It answers each line "KEY COUNT" with a line of that
many IDs. Key 0 asks for the plain call, a higher key for that stream, and -1 for the per-thread
call.

No ID may come twice. A stream's IDs must be above all that any member had returned from that stream
before they were asked for.
"""

import random
import shlex
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

KILLS = 3  # of each member, at least
KEYS = [-1, 0, 0, 7, 7]

options, *commands = sys.argv[1:]
lock = threading.Lock()
minted = []
latest = {key: (0, None) for key in KEYS}  # a stream's highest ID, and whose it is
followed = set()  # (command, command): one's ID came next after the other's, in the same tick
kills = dict.fromkeys(commands, 0)
failed = threading.Event()
deadline = time.monotonic() + 240


def is_over():
    """Within a tick only the stream orders IDs, so each member must have met that case."""
    assert time.monotonic() < deadline, f"kills: {kills}; followed: {followed}"
    with lock:
        enough = {pair[0] for pair in followed} == {pair[1] for pair in followed} == set(commands)
        return failed.is_set() or (enough and min(kills.values()) >= KILLS)


def ask(member, command, key, count):
    floor, holder = latest[key]
    print(key, count, file=member.stdin, flush=True)
    ids = [int(word) for word in member.stdout.readline().split()]
    assert len(ids) == count, f"{command} gave {len(ids)} IDs of {count}"
    assert ids == sorted(ids) and ids[0] > floor, f"{command}, key {key}: {ids} after {floor}"
    assert {number >> 12 & 1023 for number in ids} == {9}, f"{command} is another machine"
    with lock:
        minted.extend(ids)
        if key >= 0 and ids[-1] > latest[key][0]:
            latest[key] = ids[-1], command
        if holder != command and ids[0] >> 22 == floor >> 22:
            followed.add((command, holder))


def live_once(command, chance):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*shlex.split(command), options], **pipes) as member:
        try:
            for _ in range(chance.randint(300, 1500)):
                ask(member, command, chance.choice(KEYS), chance.randint(1, 30))
            print(chance.choice(KEYS), 1000000, file=member.stdin, flush=True)
            time.sleep(chance.uniform(0, 0.02))
        finally:
            member.kill()
    assert member.returncode == -signal.SIGKILL, f"{command} ended with {member.returncode}"
    kills[command] += 1


def drive(command):
    chance = random.Random(commands.index(command))
    try:
        while not is_over():
            live_once(command, chance)
    except BaseException:
        failed.set()
        raise


with ThreadPoolExecutor(len(commands)) as pool:
    list(pool.map(drive, commands))
assert len(set(minted)) == len(minted), f"{len(minted) - len(set(minted))} duplicates"
print(f"{len(minted)} IDs from {len(commands)} languages, with {sum(kills.values())} kills")
