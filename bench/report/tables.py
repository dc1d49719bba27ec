"""The Markdown tables of docs/performance.md."""

import json
import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from results import NotMeasured, Results

# What sleet-bench --json printed.
Summary = dict[str, Any]

CALLS = {
    "lane": "`sleet_next`",
    "stream": "`sleet_stream_next`",
    "inline_stream": "`sleet_stream_next_inline`",
}
WARM_SUBJECTS = {
    "sleet": "`sleet_next`",
    "sleet_at": "`sleet_next_at`, which is given the time",
    "sleet_batch": "`sleet_next_batch`, for each ID of 256",
    "sleet_shared": "`sleet_next` with `share`",
    "sleet_strict": "`sleet_next` with `order=strict`",
    "sleet_guest": "`sleet_next` on a CPU that has no lane",
    "sleet_kernel": "`sleet_next` with `clock=kernel`",
    "cas": "The textbook generator",
    "mutex": "The textbook generator with a mutex",
    "counter": "No ID: a bare read of the cycle counter",
    "empty": "No ID: the loop and an empty call",
}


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


def ns(value: float) -> str:
    return f"{number(value)} ns"


def millions(per_second: float) -> str:
    return f"{number(per_second / 1e6)} million/s"


def measured(rows: Mapping[str, Callable[[], list[str]]]) -> Iterator[list[str]]:
    """Leaves out the rows whose figures are missing, as on a host with one CPU."""
    for name, cells in rows.items():
        with suppress(NotMeasured):
            yield [name, *cells()]


def host(summary: Summary) -> str:
    facts = summary["host"]
    parts = [
        facts["cpu_model"],
        f"{facts['used_cpus']} CPUs, {facts['isolated_cpus']} isolated",
        f"hypervisor: {facts['hypervisor']}",
        f"Linux {facts['kernel'].partition('-')[0]}",
        facts["libc"],
        facts["compiler"],
        f"sleet {summary['version']}",
        "clock={clock} commit={commit}".format(**summary["generator"]),
        summary["started"].partition("T")[0],
    ]
    busy = [each["text"] for each in summary["findings"] if each["check"] == "busy"]
    return " ".join(["; ".join(filter(None, parts)) + ".", *busy])


def calls(summary: Summary) -> str:
    states = {"warm_ns": "warm", "cold_p50_ns": "cold", "cold_p90_ns": "cold, p90"}
    rows = []
    for figure, state in states.items():
        for call, name in CALLS.items():
            ours, theirs = (summary["calls"][call][figure][each] for each in ("sleet", "textbook"))
            rows.append([f"{name}, {state}", ns(ours), ns(theirs), f"{ours / theirs:.2f}"])
    return table(["Call", "sleet", "Textbook", "sleet's time ÷ textbook's"], rows)


def rates(summary: Summary) -> str:
    def row(rate: dict[str, Any]) -> list[str]:
        ours, theirs = (rate["per_second"][each] for each in ("sleet", "textbook"))
        return [str(rate["cpus"]), millions(ours), millions(theirs), f"{ours / theirs:.1f}"]

    header = ["CPUs", "`sleet_next`", "Textbook", "sleet's rate ÷ textbook's"]
    return table(header, map(row, summary["rates"]))


def tails(summary: Summary) -> str:
    names = {"sleet": "`sleet_next`", "textbook": "Textbook", "control": "Control: mints nothing"}
    columns = {"p50_ns": "p50", "p99_ns": "p99", "p99_9_ns": "p99.9", "worst_ns": "Worst"}
    return table(
        ["Latency, µs", *columns.values()],
        (
            [name, *(number(summary["tail"][subject][each] / 1e3) for each in columns)]
            for subject, name in names.items()
        ),
    )


def pair(results: Results, family: str, subject: str, other: str, counter: str) -> list[str]:
    both = results.pairs(family, subject, other, counter)
    return [ns(statistics.median(each)) for each in zip(*both)]


def cold(results: Results) -> str:
    def of(family: str, subject: str, other: str) -> Callable[[], list[str]]:
        return lambda: pair(results, family, subject, other, "p50")

    inline, lane = ("sleet_inline", "cas_inline"), ("sleet", "cas")
    rows = {
        "Inline stream, after reading 256 KiB": of("pair_cold_256", *inline),
        "Inline stream, after reading 4 MiB": of("pair_cold_4096", *inline),
        "Inline stream, after a second's sleep": of("pair_quiet", *inline),
        "Inline stream, just after a call of `clock_gettime`": of("pair_clock", *inline),
        "`sleet_next`, after reading 256 KiB": of("pair_cold_256", *lane),
        "`sleet_next`, after reading 4 MiB": of("pair_cold_4096", *lane),
        "`sleet_next`, just after `sleet_warm`": of("pair_cold_1024", "sleet_warmed", "cas"),
    }
    return table(["Cold call", "sleet", "Textbook"], measured(rows))


def slower(results: Results) -> str:
    def row(other: str, *figures: str) -> Callable[[], list[str]]:
        return lambda: [other, *pair(results, *figures)]

    def rate(source: str, family: str, subject: str) -> str:
        return millions(results.from_source(source).median(family, subject, "ids_per_second", 2))

    bare = "a bare counter"
    rows = {
        "A cold `sleet_next`, just after a call of `clock_gettime`": row(
            "the textbook", "pair_clock", "sleet", "cas", "p50"
        ),
        "A warm `sleet_next` with `clock=kernel`": row(
            "the textbook", "warm", "sleet_kernel", "cas", "ns_per_id"
        ),
        "Two threads flat out on one stream": lambda: [
            "the textbook",
            rate("streams", "streams", "sleet_one_stream"),
            rate("streams", "rate", "cas"),
        ],
        "A cold `sleet_next`": row(bare, "pair_cold_1024", "sleet", "cas_counter", "p50"),
        "A warm inline stream": row(
            bare, "pair_warm", "sleet_inline", "cas_counter_inline", "ns_per_id"
        ),
        "Two CPUs answer each other with `sleet_next_after`": lambda: [
            "`order=strict`",
            rate("crossing", "reply", "sleet"),
            rate("crossing", "reply", "sleet_strict"),
        ],
    }
    return table(["Case", "Compared with", "sleet", "The other"], measured(rows))


def warm(results: Results) -> str:
    def row(subject: str) -> list[str]:
        cells = [
            WARM_SUBJECTS.get(subject, f"`{subject.removeprefix('peer_')}`"),
            ns(results.median("warm", subject, "ns_per_id")),
            f"{results.ratio('warm', subject, 'sleet', 'ns_per_id'):.2f}",
        ]
        bursts = subject in results.subjects("burst")
        return [*cells, ns(results.median("burst", subject, "ns_per_id")) if bursts else ""]

    timed = results.subjects("warm")
    shown = [each for each in WARM_SUBJECTS if each in timed]
    shown += [each for each in timed if each.startswith("peer_")]
    header = ["Warm call", "Time", "÷ `sleet_next`", "In bursts, standard layout"]
    return table(header, map(row, shown))


def figures(results: Results) -> str:
    def ms(source: str, family: str, counter: str) -> Callable[[], list[str]]:
        found = results.from_source(source)
        return lambda: [f"{number(found.median(family, 'sleet', counter))} ms"]

    def memory() -> list[str]:
        found = results.from_source("memory-host")
        size = sum(found.median("memory", "sleet", each) for each in ("allocated", "static"))
        return [f"{number(size / 1024)} KiB"]

    rows = {
        "`sleet_open`, with the registry on tmpfs": ms("open-tmpfs", "open", "open_ms"),
        "`sleet_open`, with the registry on a disk": ms("open-disk", "open", "open_ms"),
        "Opening beside a running process with `share`, to the first ID": ms(
            "share", "join", "first_id_ms"
        ),
        "From `kill -9` to the next ID": ms("share", "restart", "first_id_ms"),
        "From `kill -9` to the next ID, with `share`": ms("share", "restart_shared", "first_id_ms"),
        "A generator's memory, without its thread's stack": memory,
    }
    return table(["Measure", "Median"], measured(rows))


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
    summary = json.loads((directory / "summary.jsonl").read_text())
    return {
        "host": host(summary),
        "calls": calls(summary),
        "cold": cold(results),
        "rates": rates(summary),
        "tails": tails(summary),
        "slower": slower(results),
        "warm": warm(results),
        "figures": figures(results),
        "alternatives": alternatives(directory),
    }
