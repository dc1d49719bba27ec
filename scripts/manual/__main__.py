"""Rewrites the generated tables of the manual. Run it from the repository's root."""

import argparse
import difflib
import sys
from pathlib import Path

from . import commands, header, headline, tables
from .markdown import fill


def generate(programs: Path) -> dict[Path, str]:
    regions = {
        "README.md": {"headline": headline.paragraph()},
        "docs/commands.md": {"commands": commands.table(programs)},
        "docs/embedding.md": {"errors": header.Header().error_table()},
        "docs/monitoring.md": {"metrics": tables.metric_table()},
        "docs/options.md": {"options": tables.option_table()},
    }
    return {Path(name): fill(Path(name), parts) for name, parts in regions.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the directory of the built commands")
    parser.add_argument("--check", action="store_true", help="only show what is stale")
    arguments = parser.parse_args()

    stale = False
    for path, text in generate(arguments.programs).items():
        found = path.read_text()
        if text == found:
            continue
        if arguments.check:
            stale = True
            print(f"{path} is stale: run ./dev docs")
            sys.stdout.writelines(
                difflib.unified_diff(found.splitlines(True), text.splitlines(True), n=0)
            )
        else:
            print(f"wrote {path}")
            path.write_text(text)
    return int(stale)


if __name__ == "__main__":
    sys.exit(main())
