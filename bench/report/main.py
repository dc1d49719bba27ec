"""main.py RESULTS PAGE: rewrites the page's tables, and the plot in plots/ beside it."""

import sys
from pathlib import Path

from page import fill
from plots import plot_cost
from results import NotMeasured, read_results
from tables import screen, sections


def report(directory: Path, page: Path) -> None:
    results = read_results(directory)
    texts = sections(directory, results)
    page.write_text(fill(page.read_text(encoding="utf-8"), texts), encoding="utf-8")
    plot_cost(results, page.parent / "plots" / "cost.svg")
    print(screen(results))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(f"usage: {__doc__}")
    try:
        report(Path(sys.argv[1]), Path(sys.argv[2]))
    except NotMeasured as missing:
        sys.exit(f"error: no run of {missing} succeeded; see the logs in {sys.argv[1]}")
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
