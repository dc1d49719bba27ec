"""The verdict on each target, for a terminal."""

from collections import Counter

from results import Results
from targets import TARGETS

LEGEND = """'A over B' divides A's time by B's, unless it says rate. cas is the textbook generator,
inlined where sleet's call is. 'Within noise': another run may well give the other verdict."""


def failures(results: Results) -> list[str]:
    failed = Counter(
        f"{run.family}/{run.subject}/threads:{run.threads}: {run.failure}"
        for run in results.runs
        if run.failure
    )
    return [f"Failed and left out: {what} ({count})" for what, count in failed.items()]


def screen(results: Results) -> str:
    """What was not measured shares one line."""
    judged = ([each.name.replace("`", ""), each.goal(), *each.judge(results)] for each in TARGETS)
    rows = [row for row in judged if row[2]]
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    met = sum(row[3].startswith("met") for row in rows)
    lines.append(f"{met} met, {len(rows) - met} missed, {len(TARGETS) - len(rows)} not measured")
    return "\n".join([LEGEND, "", *lines, *failures(results)])
