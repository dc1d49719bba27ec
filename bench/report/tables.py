"""The Markdown tables of docs/performance.md."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from results import NotMeasured, Results, highest_load
from targets import TARGETS, memory_budget

PERCENTILES = ("p50", "p90", "p99", "p99.9", "p99.99", "p100")
LATENCY_FAMILIES = ("fresh", "paced")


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


def cell(
    results: Results, family: str, subject: str, counter: str, unit: float = 1, threads: int = 0
) -> str:
    try:
        return number(results.median(family, subject, counter, threads) / unit)
    except NotMeasured:
        return ""


def spread(values: Sequence[float]) -> str:
    return f"{number(min(values))} to {number(max(values))}"


def host(directory: Path, results: Results) -> str:
    lines = (directory / "host.txt").read_text().splitlines()
    lines.append(f"Highest load average, with the benchmarks' own: {highest_load(directory):.1f}")
    lines.append(f"sleet: {results.label('call', 'sleet') or 'not measured'}")
    return "\n".join(f"- {line}" for line in dict.fromkeys(lines))


def failures(results: Results) -> str:
    failed = Counter(
        f"`{run.family}/{run.subject}/threads:{run.threads}`: {run.failure}"
        for run in results.runs
        if run.failure
    )
    summary = f"Runs that failed and are left out: {failed.total()} of {len(results.runs)}."
    return "\n".join([summary, *(f"- {what} ({count})" for what, count in failed.items())])


def targets(results: Results) -> str:
    return table(
        ["Measure", "Target", "Measured", "Verdict", "`floor`"],
        (
            [each.name, f"{each.comparison} {each.limit:g}{each.unit}", *each.judge(results)]
            + [each.bound(results)]
            for each in TARGETS
        ),
    )


def cost(results: Results) -> str:
    rows = []
    for family, suffix in (("call", ""), ("batch", ", batch of 256")):
        for subject in results.subjects(family):
            values = results.values(family, subject, "ns_per_id")
            ratio = results.median(family, subject, "ns_per_id") / results.median(
                "call", "sleet", "ns_per_id"
            )
            rows.append(
                [
                    f"`{subject}`{suffix}",
                    cell(results, family, subject, "ns_per_id"),
                    f"{spread(values)} ({len(values)})",
                    f"{ratio:.2f}×",
                    "" if suffix else cell(results, "burst", subject, "ns_per_id"),
                ]
            )
    return table(["Subject", "ns per ID", "Range (runs)", "Over `sleet`", "In bursts"], rows)


def rate(results: Results) -> str:
    counts = results.thread_counts("rate")
    return table(
        ["Million IDs/s, by threads", *map(str, counts)],
        (
            [f"`{subject}`"]
            + [cell(results, "rate", subject, "ids_per_second", 1e6, count) for count in counts]
            for subject in results.subjects("rate")
        ),
    )


def sustained(results: Results) -> str:
    return table(
        ["Threads", "IDs/s", "Designed"],
        (
            [str(count)]
            + [
                cell(results, "sustained", "sleet", counter, threads=count)
                for counter in ("ids_per_second", "designed")
            ]
            for count in results.thread_counts("sustained")
        ),
    )


def supported_percentiles(results: Results, family: str) -> list[str]:
    """Those with at least three samples beyond them in one run, and the maximum."""
    samples = min((run.counters["samples"] for run in results.good(family)), default=0)
    return [p for p in PERCENTILES if p == "p100" or samples * (100 - float(p[1:])) >= 300]


def latency(results: Results, family: str) -> str:
    shown = supported_percentiles(results, family)
    return table(
        ["ns", *shown[:-1], "max", "Range of p99", "Call alone, p50", "Call alone, p99"],
        (
            [f"`{subject}`"]
            + [cell(results, family, subject, counter) for counter in shown]
            + [spread(results.values(family, subject, "p99"))]
            + [cell(results, family, subject, f"service_{each}") for each in ("p50", "p99")]
            for subject in results.subjects(family)
        ),
    )


def neighbour(results: Results) -> str:
    def both(family: str, subject: str) -> str:
        whole, call = (cell(results, family, subject, each) for each in ("p99", "service_p99"))
        return whole and f"{whole} ({call})"

    families = ("alone", "neighbour", "neighbour_at_cap")
    return table(
        ["p99 (call alone), ns", "Alone", "Beside a neighbour", "Beside one at the standard cap"],
        (
            [f"`{subject}`", *(both(family, subject) for family in families)]
            for subject in results.subjects("alone")
        ),
    )


def wake(results: Results) -> str:
    counters = ("p50", "p99", "polled_p50", "polled_p99")
    return table(
        ["µs after the edge", "p50", "p99", "Polling, p50", "Polling, p99", "On the CPU, %"],
        (
            [name, *(cell(results, family, "sleet", counter, 1000) for counter in counters)]
            + [cell(results, family, "sleet", "cpu_share", 0.01)]
            for family, name in (("wake", "1 ms tick"), ("wake_long", "20 ms tick"))
            if results.good(family)
        ),
    )


def disturbance(results: Results) -> str:
    counters = ("timer", "from_cpus", "other", "switches", "faults")
    return table(
        ["Per CPU and second", "Threads", "Timer", "From CPUs", "Devices", "Switches", "Faults"],
        (
            [f"`{subject}`{suffix}", str(count)]
            + [cell(results, family, subject, each, threads=count) for each in counters]
            for family, suffix in (("disturbance_pinned", ", keeper pinned"), ("disturbance", ""))
            for count in results.thread_counts(family)
            for subject in results.subjects(family)
            if cell(results, family, subject, "faults", threads=count)
        ),
    )


def opening(results: Results) -> str:
    places = {place: results.from_source(f"open-{place}") for place in ("tmpfs", "disk")}
    return table(
        ["Registry on", "`sleet_open`, ms", "Range", "Until the first ID, ms"],
        (
            [
                place,
                cell(runs, "open", "sleet", "open_ms"),
                spread(runs.values("open", "sleet", "open_ms")),
                cell(runs, "open", "sleet", "first_id_ms"),
            ]
            for place, runs in places.items()
            if runs.good("open")
        ),
    )


def memory(results: Results) -> str:
    rows = []
    for run in sorted(results.good("memory"), key=lambda each: each.counters["lanes"]):
        lanes = run.counters["lanes"]
        sizes = (run.counters["allocated"], run.counters["static"], memory_budget(lanes))
        kind = "simulated" if "simulated" in run.source else "this host"
        rows.append([f"{lanes:,.0f}, {kind}", *(number(size / 1024) for size in sizes)])
    return table(["Lanes", "Allocated, KiB", "Static, KiB", "Budget, KiB"], rows)


def growth(results: Results) -> str:
    counters = ("first_half", "second_half")
    return table(
        ["Seconds", "Peak growth in the first half, KiB", "In the second half, KiB"],
        (
            [f"{run.counters['real_time'] / 1000:.0f}"]
            + [number(run.counters[counter] / 1024) for counter in counters]
            for run in results.good("growth")
        ),
    )


def clock(results: Results) -> str:
    return table(
        ["Seconds", "Edges", "Blurred", "Error p50, µs", "p99, µs", "At most, µs"],
        (
            [f"{run.counters['real_time'] / 1000:.0f}"]
            + [f"{run.counters[counter]:,.0f}" for counter in ("edges", "discarded")]
            + [number(run.counters[counter] / 1000) for counter in ("p50", "p99", "bound")]
            for run in results.good("clock")
        ),
    )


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
        "failures": failures(results),
        "targets": targets(results),
        "cost": cost(results),
        "rate": rate(results),
        "sustained": sustained(results),
        **{family: latency(results, family) for family in LATENCY_FAMILIES},
        "neighbour": neighbour(results),
        "wake": wake(results),
        "disturbance": disturbance(results),
        "open": opening(results),
        "memory": memory(results),
        "growth": growth(results),
        "clock": clock(results),
        "alternatives": alternatives(directory),
    }
