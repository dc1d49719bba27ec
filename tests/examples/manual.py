"""Follows the manual's links, and runs its code blocks against an installed copy of the library.

A block's opening fence says what is done with it:

    ```sh               run by bash -e, beside program.c, which is docs/examples/smallest.c
    ```console          each "$ " line is run, and must print what follows it
    ```c                compiled and run; without a main, inside fragment.c
    ```cmake            built and run, as the end of a project with the target `program`
    ```c from FILE      a quotation from a file that another test runs
    ```sh untested: WHY nothing
    ```text, or ```     nothing: it is no code
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCE = Path(os.environ["SLEET_SOURCE"])
PAGES = [SOURCE / "README.md", *SOURCE.glob("CHANGELOG.md"), *sorted(SOURCE.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^( *)```(\w*) *(.*)\n((?:.*\n)*?)\1```$", re.M)

# These pages' blocks need a server, a database or input files, which the named test has.
RUN_ELSEWHERE = {
    "cpp.md": "tests/bindings/cpp_test.sh",
    "etcd.md": "tests/fleet/access_test.sh",
    "go.md": "tests/languages/go_test.sh",
    "ids.md": "tests/ids/manual.sh",
    "java.md": "tests/languages/java_test.sh",
    "kubernetes.md": "tests/kubernetes/commands_test.sh",
    "postgresql.md": "tests/bindings/postgresql_test.sh",
    "python.md": "tests/bindings/python_test.sh",
    "replay.md": "tests/ids/manual.sh",
    "rust.md": "tests/languages/rust_test.sh",
    "server.md": "tests/server/clients_test.py",
    "stress.md": "tests/stress/share.sh",
}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def check_links():
    faults, reached = [], set()
    for page in PAGES:
        text = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text()))
        for link in re.findall(r"\]\((?!https?:)([^)]*)\)", text):
            name, _, anchor = link.partition("#")
            target = (page.parent / name).resolve() if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                faults.append(f"{page.name}: {link} leads nowhere")
            # The pages under internals/ may be reached by way of another.
            if page == PAGES[0] or (target != page and target.parent.name == "internals"):
                reached.add(target)
    unreached = [page for page in PAGES[1:] if page.resolve() not in reached]
    return faults + [f"README.md does not lead to {page.name}" for page in unreached]


def shell(script, directory):
    """Returns what it prints. Each block has a registry of its own."""
    done = subprocess.run(
        ["timeout", "120", "bash", "-e", "-o", "pipefail", "-c", script],
        cwd=directory,
        env={**os.environ, "SLEET_REGISTRY": f"{directory}/registry"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, f"status {done.returncode} from {script}\n{done.stdout}"
    return done.stdout


def may_stand_for(shown, printed, started):
    """A page's ID may stand for a fresh one of the same datacenter and machine."""
    if not all(re.fullmatch(r"\d{19}", word) for word in (shown, printed)):
        return False
    minted = ((int(printed) >> 22) + 1288834974657) / 1000
    return started - 1 < minted < time.time() + 1 and (int(shown) ^ int(printed)) >> 12 & 1023 == 0


def run_console(code, directory):
    started = time.time()
    commands = re.findall(r"^\$ (.*)", code, re.M)
    session = "".join(f"$ {command}\n{shell(command, directory)}" for command in commands)
    shown, printed = (re.split(r"(\d{19})", text) for text in (code, session))
    assert len(shown) == len(printed) and all(
        one == other or may_stand_for(one, other, started) for one, other in zip(shown, printed)
    ), f"the commands print:\n{session}"


def run_sh(code, directory):
    shutil.copy(SOURCE / "docs/examples/smallest.c", directory / "program.c")
    # bash -e would let the first half of "A && B" fail.
    shell(code.replace(" && ", " || exit; "), directory)


def run_c(code, directory):
    whole = "main(" in code
    (directory / "block.c").write_text(code)
    source = "block.c" if whole else shlex.quote(str(SOURCE / "tests/examples/fragment.c"))
    flags = "-Wall -Wextra -Werror -pthread $(pkg-config --cflags --libs sleet)"
    printed = shell(f"cc -DBLOCK='\"{directory}/block.c\"' {source} {flags}; ./a.out", directory)
    assert not whole or re.search(r"(?<![-\d])\d{19}\b", printed), f"it prints no ID: {printed}"


def run_cmake(code, directory):
    start = "cmake_minimum_required(VERSION 3.21)\nproject(user C)\n"
    (directory / "CMakeLists.txt").write_text(f"{start}add_executable(program program.c)\n{code}")
    run_sh("CC=cc cmake -B out; cmake --build out; out/program", directory)


RUNNERS = {"console": run_console, "sh": run_sh, "c": run_c, "cmake": run_cmake}


def check_block(page, block):
    _, language, note, code = block.groups()
    if note.startswith("untested: "):
        return "untested"
    if note.startswith("from "):
        file = note.removeprefix("from ")
        quoted, whole = (" ".join(text.split()) for text in (code, (SOURCE / file).read_text()))
        assert quoted in whole, f"{file} does not say that"
        return "quoted"
    if language in ("", "text"):
        command = r"^(\$ |\./dev |sleet(-\w+| \w+)? --?\w)"
        assert not re.search(command, code, re.M), "it has a command, so name its language"
        return "no code"
    if page.name in RUN_ELSEWHERE and page.parent.name == "docs":
        assert (SOURCE / RUN_ELSEWHERE[page.name]).exists(), "the test that ran it is gone"
        return "run elsewhere"
    assert language in RUNNERS and not note, "nothing runs such a block"
    # The user's own directory for share=host would keep a segment from every run.
    with tempfile.TemporaryDirectory() as own, tempfile.TemporaryDirectory(dir="/dev/shm") as shm:
        RUNNERS[language](re.sub(r"(share[= ])host\b", rf"\1{shm}", code), Path(own))
    return "run"


def check_blocks(only_language=None):
    blocks = [(page, block) for page in PAGES for block in BLOCK.finditer(page.read_text())]
    blocks = [(page, block) for page, block in blocks if only_language in (None, block[2])]
    with ThreadPoolExecutor(2) as pool:
        results = [pool.submit(check_block, *entry) for entry in blocks]
    faults = []
    for (page, block), result in zip(blocks, results):
        line = block.string.count("\n", 0, block.start()) + 1
        if result.exception():
            faults.append(f"{page.name}:{line}: {result.exception()}")
        else:
            print(f"{page.name}:{line}: {result.result()}")
    return faults


if __name__ == "__main__":
    check = {"links": check_links, "blocks": check_blocks}[sys.argv[1]]
    sys.exit("\n".join(check(*sys.argv[2:])) or 0)
