"""The README's figures, from the tables of docs/performance.md. Run as a module, it writes them."""

from pathlib import Path

from . import markdown

PAGE = Path("docs/performance.md")
README = Path("README.md")
CALLS = {
    "`sleet_next`, warm": "`sleet_next` in a tight loop",
    "`sleet_next`, cold": "`sleet_next` after other work has emptied the CPU's caches",
    "`sleet_next`, p50": "`sleet_next` in an order gateway, 20,000 times a second",
}


def paragraph() -> str:
    tables = markdown.region(PAGE, "calls") + markdown.region(PAGE, "gateway")
    calls = {row[0]: row[1:3] for row in markdown.cells(tables)}
    rows = [[plain, *calls[name]] for name, plain in CALLS.items()]
    cpus, *rates = markdown.cells(markdown.region(PAGE, "rates"))[-1][:3]
    rows.append([f"IDs from {cpus} CPUs at once, with extra sequence bits", *rates])
    heads = ["Measure", "sleet", "The usual generator: `clock_gettime` and one atomic counter"]

    host = markdown.region(PAGE, "host")
    busy = ", while other programs ran" if "Other programs" in host else ""
    return f"""{markdown.table(heads, rows)}
These are medians on one host ({host.partition(';')[0]}){busy}.
[Performance](docs/performance.md) has the method, and the cases where sleet is not faster.
`sleet-bench --summary` measures your own host.
"""


if __name__ == "__main__":
    README.write_text(markdown.fill(README, {"headline": paragraph()}))
