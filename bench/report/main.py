"""main.py RESULTS [PAGE]: prints the verdicts, or with PAGE rewrites that page's tables."""

import sys
from pathlib import Path

from page import fill
from results import read_results
from tables import sections
from verdicts import screen


def report(directory: Path, page: Path | None = None) -> None:
    results = read_results(directory)
    if page:
        texts = sections(directory, results)
        page.write_text(fill(page.read_text(encoding="utf-8"), texts), encoding="utf-8")
    else:
        print(screen(results))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(f"usage: {__doc__}")
    try:
        report(*map(Path, sys.argv[1:]))
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
