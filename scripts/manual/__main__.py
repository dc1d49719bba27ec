"""Rewrites the generated parts of the manual. Run it from the repository's root."""

import argparse
import difflib
import sys
from pathlib import Path

from . import commands, header, headline, tables
from .markdown import fill

MAN = Path("docs/man")


def generate(programs: Path) -> dict[Path, str | None]:
    """The text of each file; None for the page of a program that is not built."""
    functions = header.Header(Path("core/include/sleet.h").read_text())
    pages = commands.pages(programs)
    pages.update(functions.pages() | tables.option_page())
    regions = {
        "README.md": {"headline": headline.paragraph()},
        "docs/commands.md": {"commands": commands.table(programs)},
        "docs/embedding.md": {"errors": functions.error_table()},
        "docs/monitoring.md": {"metrics": tables.metric_table()},
        "docs/options.md": {"options": tables.option_table()},
    }
    files = {MAN / name: text for name, text in pages.items()}
    for name, parts in regions.items():
        files[Path(name)] = fill(Path(name), parts)
    return files


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the directory of the built commands")
    parser.add_argument("--check", action="store_true", help="only show what is stale")
    arguments = parser.parse_args()

    files = dict.fromkeys(MAN.iterdir(), "") | generate(arguments.programs)
    stale = False
    for path, text in sorted(files.items()):
        found = path.read_text() if path.exists() else ""
        if text is None or text == found:
            continue
        if arguments.check:
            stale = True
            print(f"{path} is stale: run ./dev docs")
            sys.stdout.writelines(
                difflib.unified_diff(found.splitlines(True), text.splitlines(True), n=0)
            )
        elif text:
            print(f"wrote {path}")
            path.write_text(text)
        else:
            print(f"removed {path}")
            path.unlink()
    return int(stale)


if __name__ == "__main__":
    sys.exit(main())
