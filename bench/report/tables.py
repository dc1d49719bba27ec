"""The Markdown tables of docs/performance.md, and the verdicts for a terminal."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from results import NotMeasured, Results, highest_load
from targets import COLD, TARGETS

COLD_COLUMNS = {"cold_0": "0 KiB", **COLD, "cold_idle": "Idle for a tick"}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = list(rows)
    if not body:
        return "Not measured."
    rule = ["---"] + ["--:"] * (len(header) - 1)
    return "\n".join("| " + " | ".join(row) + " |" for row in [header, rule, *body])


def number(value: float) -> str:
    """At least three digits of it."""
    decimals = 0 if abs(value) >= 100 or value == 0 else 1 if abs(value) >= 10 else 2
    return f"{value:,.{decimals}f}"


def cell(figure: Callable[[], float], form: Callable[[float], str] = number) -> str:
    try:
        return form(figure())
    except NotMeasured:
        return ""


def times(ratio: float) -> str:
    return f"{ratio:.2f}×"


def host(directory: Path, results: Results) -> str:
    facts = list(dict.fromkeys((directory / "host.txt").read_text().splitlines()))
    facts.append(results.label("warm", "sleet"))
    facts.append(f"highest load average {highest_load(directory):.1f}")
    return "; ".join(filter(None, facts)) + "."


def failures(results: Results) -> list[str]:
    failed = Counter(
        f"`{run.family}/{run.subject}/threads:{run.threads}`: {run.failure}"
        for run in results.runs
        if run.failure
    )
    return [f"- Failed and left out: {what} ({count})" for what, count in failed.items()]


def verdict_rows(results: Results) -> list[list[str]]:
    return [[each.name, each.goal(), *each.judge(results)] for each in TARGETS]


def verdicts(results: Results) -> str:
    rows = [[*row[:3], row[3].replace("missed", "**missed**")] for row in verdict_rows(results)]
    text = table(["Measure", "Target", "Measured", "Verdict"], rows)
    return "\n".join([text, *failures(results)])


def screen(results: Results) -> str:
    """What was not measured shares one line."""
    rows = [[text.replace("`", "") for text in row] for row in verdict_rows(results) if row[2]]
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    met = sum(row[3].startswith("met") for row in rows)
    lines.append(f"{met} met, {len(rows) - met} missed, {len(TARGETS) - len(rows)} not measured")
    return "\n".join(lines + failures(results))


def warm(results: Results) -> str:
    def row(subject: str) -> list[str]:
        def rate(family: str, threads: int) -> str:
            return cell(lambda: results.median(family, subject, "ids_per_second", threads) / 1e6)

        return [
            f"`{subject}`",
            cell(lambda: results.median("warm", subject, "ns_per_id")),
            cell(lambda: results.ratio("warm", subject, "sleet", "ns_per_id"), times),
            cell(lambda: results.median("burst", subject, "ns_per_id")),
            *(rate(*column) for column in columns),
        ]

    columns = [("rate", count) for count in results.thread_counts("rate") if count > 1]
    columns += [("processes", count) for count in results.thread_counts("processes") if count > 1]
    rates = (f"{count} {family.replace('rate', 'threads')}, M/s" for family, count in columns)
    header = ["Subject", "ns", "Over `sleet`", "In bursts, ns", *rates]
    return table(header, map(row, results.subjects("warm")))


def cold(results: Results) -> str:
    def both(family: str, subject: str) -> str:
        p50, p90 = (results.median(family, subject, each) for each in ("p50", "p90"))
        return f"{p50:,.0f} / {p90:,.0f}"

    families = [family for family in COLD_COLUMNS if results.good(family)]
    subjects = results.subjects(families[0]) if families else []
    return table(
        ["p50 / p90, ns", *(COLD_COLUMNS[family] for family in families)],
        ([f"`{subject}`", *(both(family, subject) for family in families)] for subject in subjects),
    )


def figures(results: Results) -> str:
    """What the verdicts give only as ratios."""

    def of(family: str, subject: str, counter: str, unit: float = 1) -> str:
        return cell(lambda: results.median(family, subject, counter) / unit)

    def rates(family: str) -> list[str]:
        return [of(family, each, "ids_per_second", 1e3) for each in ("sleet", "sleet_strict")]

    def restarts(subject: str) -> list[str]:
        return [of(each, subject, "first_id_ms") for each in ("restart_shared", "restart")]

    def traced(kind: str) -> list[str]:
        def count(counter: str) -> str:
            return cell(lambda: results.median("lines", "sleet", counter), str)

        return [count(f"{kind}_lines"), count(f"{kind}_pages")]

    rows = {
        "A cold call's data: cache lines / pages": traced("data"),
        "Its code: the same": traced("code"),
        "Request and reply, thousand IDs/s: `sleet` / `sleet_strict`": rates("reply"),
        "A move for each call: the same": rates("hop"),
        **{
            f"`{subject}`, from `kill -9` to an ID, ms: shared / not": restarts(subject)
            for subject in results.subjects("restart")
        },
        "A member's longest call, ms: keeper well / killed / stopped": [
            of(f"keeper_{state}", "sleet_shared", "longest_call", 1e6)
            for state in ("well", "killed", "stopped")
        ],
        "`sleet_open`, ms: registry on tmpfs / on disk": [
            cell(lambda: results.from_source(source).median("open", "sleet", "open_ms"))
            for source in ("open-tmpfs", "open-disk")
        ],
    }
    shown = ([name, " / ".join(cells)] for name, cells in rows.items() if all(cells))
    return table(["Measure", "Median"], shown)


def alternatives(directory: Path) -> str:
    def need(met: bool, evidence: str = "") -> str:
        return ("yes" if met else "**no**") + (f" ({evidence})" if evidence else "")

    path = directory / "alternatives.jsonl"
    rows = []
    for entry in map(json.loads, path.read_text().splitlines() if path.exists() else []):
        score = entry["score"]
        rows.append(
            [
                entry["name"],
                f"{score['ids']:,}",
                need(score["unique"], "" if score["unique"] else f"{score['duplicates']:,} twice"),
                need(score["numeric"]),
                need(score["fits"], str(score["bits"])),
                need(score["ordered"], "" if score["ordered"] else f"{score['misordered']:,} not"),
                need(score["fast"], f"{score['per_second']:,}"),
            ]
        )
    needs = ["Unique", "Numeric", "64 bits", "Ordered by time", "Over 10,000/s"]
    return table(["Source", "IDs", *needs], rows)


def sections(directory: Path, results: Results) -> dict[str, str]:
    """The text for each marker of the page."""
    return {
        "host": host(directory, results),
        "verdicts": verdicts(results),
        "warm": warm(results),
        "cold": cold(results),
        "figures": figures(results),
        "alternatives": alternatives(directory),
    }
