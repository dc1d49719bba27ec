"""Checks that the source tree's dependencies point one way: layers.py [ROOT]"""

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
MODULES_MAY_USE = ("modules/", "include/", "base/", "ids/", "options/", "registry/store.h", "registry/storage.h")
USERS = ["common", "cli", "server", "stress", "bench", "bindings"]

SUFFIXES = {".c", ".h", ".cc", ".cpp", ".hpp", ".inc"}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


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


def main() -> None:
    os.chdir(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent.parent)
    if not sources(Path("core")):
        sys.exit(f"{Path.cwd()} has no core/")
    sys.exit("\n".join([*faults_in_core(), *faults_around_core()]) or None)


if __name__ == "__main__":
    main()
