"""The sections and the generated regions of the manual's pages."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

REGION = r"(<!-- begin {0} -->\n)(.*?)(<!-- end {0} -->\n)"


def region(path: Path, name: str) -> str:
    found = re.search(REGION.format(name), path.read_text(), re.S)
    if not found:
        raise SystemExit(f"{path} has no region <!-- begin {name} -->")
    return found[2]


def fill(path: Path, parts: dict[str, str]) -> str:
    """The page, with these texts in its regions."""
    text = path.read_text()
    for name, part in parts.items():
        begin = f"<!-- begin {name} -->\n"
        text = text.replace(begin + region(path, name), begin + part)
    return text


def sections(path: Path) -> dict[str, str]:
    """The text under each second-level heading, without regions. That before the first is ""."""
    text = re.sub(REGION.format(r"\w+"), "", path.read_text().partition("\n")[2], flags=re.S)
    pieces = ["", *re.split(r"^## (.*)\n", text, flags=re.M)]
    return dict(zip(pieces[::2], pieces[1::2]))


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"

    return line(heads) + "|---" * len(heads) + "|\n" + "".join(map(line, rows))


def cells(text: str) -> list[list[str]]:
    """A table's rows, its head first."""
    lines = [line for line in text.splitlines() if not re.fullmatch(r"[-|: ]*", line)]
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines]
