"""Checks that the source tree's dependencies point one way: layers.py [ROOT]"""

import graphlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# The folders of core/. Each may use those in the rows before its own.
ROWS = [
    ["include"],
    ["base"],
    ["ids"],
    ["options"],
    ["lanes", "clock", "registry"],
    ["segment"],
    ["keeper"],
    ["mint"],
    ["api"],
]
# A module is loaded apart from the library, which it knows through storage.h.
MODULES_MAY_USE = ("modules/", "include/", "base/", "ids/", "options/",
                   "registry/store.h", "registry/storage.h")
USERS = ["common", "cli", "server", "stress", "bench", "bindings"]

SUFFIXES = {".c", ".h", ".cc", ".cpp", ".hpp", ".inc"}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
COMMENT_OR_TEXT = re.compile(r"""/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\])'""", re.DOTALL)
# clang-format starts a function at the margin, and gives each of its braces a line.
FUNCTION = re.compile(r"(?ms)^(\w[^;{}#]*?)(\w+)\((?:[^;{}()]|\([^()]*\))*\)\n\{\n(.*?)^\}")
STATIC = re.compile(r"static|SLEET_INLINE|SLEET_OUT_OF_LINE")


def sources(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in SUFFIXES)


def included_from_core(source: Path, *search_first: Path) -> Iterator[str]:
    """What the source includes of core/, as paths below it."""
    for name in INCLUDE.findall(source.read_text()):
        for folder in (source.parent, *search_first, Path("core"), Path(".")):
            path = Path(os.path.relpath(folder / name))
            if path.is_file():
                if path.is_relative_to("core"):
                    yield str(path.relative_to("core"))
                break


def may_use(folder: str) -> tuple[str, ...]:
    if folder == "modules":
        return MODULES_MAY_USE
    for index, row in enumerate(ROWS):
        if folder in row:
            return (f"{folder}/", *(f"{lower}/" for before in ROWS[:index] for lower in before))
    return ()


def faults_in_core() -> Iterator[str]:
    for source in sources(Path("core")):
        folder = source.parts[1]
        allowed = may_use(folder)
        if not allowed:
            yield f"{source}: lies in none of the folders that scripts/layers.py names"
            continue
        for header in included_from_core(source):
            if not header.startswith(allowed):
                yield f"{source}: {folder}/ may not use {header}"
        if folder != "api" and re.search(r"\bstruct\s+sleet\s*{", source.read_text()):
            yield f"{source}: only api/ may see struct sleet"


def faults_around_core() -> Iterator[str]:
    for source in sources(Path("arch")):
        for header in included_from_core(source, Path("arch")):
            yield f"{source}: arch/ may not use core/{header}"
    for user in map(Path, USERS):
        for source in sources(user):
            for header in included_from_core(source, user):
                if not header.startswith("include/"):
                    yield f"{source}: core/{header} is not public"
        for rules in sorted(user.rglob("CMakeLists.txt")):
            if target := re.search(r"\bsleet_(objects|internals)\b", rules.read_text()):
                yield f"{rules}: {target[0]} is not public"


def calls_between_files(folder: Path) -> dict[str, dict[str, str]]:
    """For each file, those whose functions it calls, with one such name. A header and the source
    of the same name are one file."""
    homes: dict[str, str] = {}
    named: dict[str, set[str]] = {}
    for source in sources(folder):
        file, own, words = str(source.with_suffix("")), set(), set()
        for start, name, body in FUNCTION.findall(COMMENT_OR_TEXT.sub("", source.read_text())):
            own.add(name)
            words.update(re.findall(r"(?<![.>\w])\w+(?=\()", body))
            if source.suffix == ".h" or not STATIC.match(start):
                homes[name] = file
        # A public header's inline code is compiled into the caller, and falls back on the library.
        if not source.is_relative_to("core/include"):
            named.setdefault(file, set()).update(words - own)
    return {
        file: {homes[name]: name for name in sorted(names) if homes.get(name, file) != file}
        for file, names in named.items()
    }


def circles() -> Iterator[str]:
    programs = [Path(name) for name in ("core", *USERS) if name != "bindings"]
    for folder in [*programs, *sorted(Path().glob("bindings/*/"))]:
        calls = calls_between_files(folder)
        try:
            graphlib.TopologicalSorter(calls).prepare()
        except graphlib.CycleError as error:
            files = error.args[1][::-1]
            steps = (f"{one} calls {calls[one][other]}" for one, other in zip(files, files[1:]))
            yield f"files call each other in a circle: {', '.join(steps)}"


def main() -> None:
    os.chdir(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent.parent)
    if not sources(Path("core")):
        sys.exit(f"{Path.cwd()} has no core/")
    sys.exit("\n".join([*faults_in_core(), *faults_around_core(), *circles()]) or None)


if __name__ == "__main__":
    main()
