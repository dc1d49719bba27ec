"""Writes the man pages, for the build: -m scripts.manual.man OUTPUT BIN [PROGRAM...]"""

import re
import shutil
import sys
from pathlib import Path

from . import commands, header, tables


def main(directory: Path, programs: Path, built: list[str]) -> None:
    pages = header.Header().pages() | tables.option_page() | commands.pages(programs, built)
    shutil.rmtree(directory, ignore_errors=True)
    for file, text in pages.items():
        folder = directory / f"man{file[-1]}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(text)
        # Each further function under NAME gets a page that leads to this one.
        names = text.partition(".SH NAME\n")[2].partition(" \\- ")[0]
        for name in re.findall(r", (\w+)", names):
            (folder / f"{name}.3").write_text(f".so man3/{file}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
