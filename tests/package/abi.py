"""Records libsleet's binary interface, or compares it with a record.

    abi.py record INCLUDE_DIRECTORY LIBRARY BASELINE_DIRECTORY
    abi.py compare INCLUDE_DIRECTORY LIBRARY BASELINE_DIRECTORY

libabigail sees the functions and the types that they reach. No function's type names the error
codes or the macros, so their values are kept beside its record. So is sleet_inline.h, whose code
lives on in every program that was built with it: checks.sh runs each copy on the present library.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

# The library fills these up to the caller's `size`, or hands them out by pointer.
MAY_GROW = {
    "sleet_description",
    "sleet_field",
    "sleet_lane",
    "sleet_layout_info",
    "sleet_migration",
    "sleet_node",
    "sleet_option",
    "sleet_registry_finding",
    "sleet_statistics",
}


def output_of(*command: str | Path, feed: str = "") -> str:
    return subprocess.run(command, input=feed, stdout=subprocess.PIPE, text=True, check=True).stdout


def read_interface(headers: Path, library: Path) -> str:
    flags = """--drop-private-types --drop-undefined-syms --exported-interfaces-only
        --no-architecture --no-corpus-path --no-comp-dir-path --no-elf-needed --no-show-locs
        --short-locs --no-parameter-names --type-id-style hash"""
    text = output_of("abidw", "--headers-dir", headers, *flags.split(), library)
    if "<function-decl" not in text:
        sys.exit(f"{library} has no debug information, so its types are unknown")
    return text


def read_constants(headers: Path, scratch: Path) -> list[str]:
    # The enumerators, and the macros that the header leaves defined.
    code = output_of("cc", "-E", headers / "sleet.h")
    code += output_of("cc", "-E", "-dM", headers / "sleet.h")
    names = sorted(set(re.findall(r"\bSLEET_\w+", code)) - {"SLEET_H", "SLEET_VERSION"})
    lines = "".join(f'printf("{name} %lld\\n", (long long){name});' for name in names)
    program = f"#include <sleet.h>\n#include <stdio.h>\nint main(void) {{ {lines} }}"
    output_of("cc", "-I", headers, "-x", "c", "-", "-o", scratch / "constants", feed=program)
    return output_of(scratch / "constants").splitlines()


def growing_structs(interface: ElementTree.Element) -> list[ElementTree.Element]:
    return [struct for struct in interface.iter("class-decl") if struct.get("name") in MAY_GROW]


def without_growth(new_text: str, old_text: str) -> str:
    """Cuts the structs that may grow back to their old length.

    libabigail's own rule for fields added at the end also hides changes to the old fields.
    """
    old = {struct.get("name"): struct for struct in growing_structs(ElementTree.XML(old_text))}
    interface = ElementTree.XML(new_text)
    for struct in growing_structs(interface):
        before = old.get(struct.get("name"))
        if before is None or len(struct) <= len(before):
            continue
        old_size = before.attrib["size-in-bits"]
        # A field in the old padding would be garbage to a new program that runs on an old library.
        if int(struct[len(before)].attrib["layout-offset-in-bits"]) >= int(old_size):
            del struct[len(before) :]
            struct.set("size-in-bits", old_size)
    return ElementTree.tostring(interface, encoding="unicode")


def symbols(interface: str) -> set[tuple[str, str]]:
    found = ElementTree.XML(interface).iterfind("*/elf-symbol")
    return {(symbol.attrib["name"], symbol.attrib["version"]) for symbol in found}


def added_to_old_versions(new_text: str, old_text: str) -> list[str]:
    """A program that needs such a symbol would start on the old library, and fail at the call."""
    old = symbols(old_text)
    versions = {version for _, version in old}
    return sorted(name for name, version in symbols(new_text) - old if version in versions)


def compare(interface: str, constants: list[str], baseline: Path, scratch: Path) -> bool:
    lost = sorted(set((baseline / "constants.txt").read_text().splitlines()) - set(constants))
    for constant in lost:
        print(f"changed or removed: {constant}")
    old, new = baseline / "libsleet.abi", scratch / "libsleet.abi"
    new.write_text(without_growth(interface, old.read_text()))
    misplaced = added_to_old_versions(interface, old.read_text())
    for name in misplaced:
        print(f"added to a released symbol version: {name}")
    return subprocess.call(["abidiff", "--no-added-syms", old, new]) == 0 and not lost + misplaced


def main() -> None:
    if len(sys.argv) != 5 or sys.argv[1] not in ("record", "compare"):
        sys.exit(__doc__)
    headers, library, baseline = map(Path, sys.argv[2:])
    with tempfile.TemporaryDirectory() as scratch:
        interface = read_interface(headers, library)
        constants = read_constants(headers, Path(scratch))
        if sys.argv[1] == "record":
            baseline.mkdir(exist_ok=True)
            (baseline / "libsleet.abi").write_text(interface)
            shutil.copy(headers / "sleet_inline.h", baseline)
            (baseline / "constants.txt").write_text("\n".join(constants) + "\n")
        elif not compare(interface, constants, baseline, Path(scratch)):
            sys.exit("programs that were built against the baseline would break")


if __name__ == "__main__":
    main()
