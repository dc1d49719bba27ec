"""Runs the benchmarks in fresh processes, and prints a verdict on each speed target.

From the repository's root: python3 -m bench.report build/bin/sleet-bench [FAMILY...]
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from scripts.manual import markdown

PAGE = Path("docs/performance.md")
# The length of a run in seconds. A shared host changes speed from moment to moment, so runs are
# short and many.
SECONDS = {"warm": 0.03, "cold": 0.25, "cold_clock": 0.25, "quiet": 20, "gateway": 0.25,
           "neighbour": 0.5, "tail": 0.25, "rate": 0.03, "locked": 1}

Counters = dict[str, float]
Process = dict[str, Counters]  # by the benchmark's name, such as cold/next/threads:1


class Row(NamedTuple):
    """Two counters of a benchmark. `limit` is the target for the first over the second."""

    label: str
    benchmark: str
    limit: float | None = None
    ours: str = "sleet.p50"
    theirs: str = "textbook.p50"


P99 = ("sleet.p99", "textbook.p99")
TABLES = {
    "calls": [
        Row("`sleet_next`, warm", "warm/next"),
        Row("`sleet_next`, cold", "cold/next", 0.55),
        Row("`sleet_next`, cold, with `clock_gettime` kept warm", "cold_clock/next", 0.7),
        Row("`sleet_next`, cold, after a quiet second", "quiet/next", 0.55),
        Row("`sleet_next`, cold, through the library", "cold/next_library"),
        Row("`sleet_next_at`, warm", "warm/next_at"),
        Row("Stream 0, warm", "warm/stream"),
        Row("Stream 0, cold", "cold/stream", 0.45),
        Row("Stream 0, cold, through the library", "cold/stream_library", 0.65),
    ],
    "gateway": [
        Row("`sleet_next`, p50", "gateway/next", 0.9),
        Row("`sleet_next`, p99", "gateway/next", 1.5, *P99),
        Row("`sleet_next_at`, p50", "gateway/next_at", 0.6),
        Row("`sleet_next_at`, p99", "gateway/next_at", 1.5, *P99),
    ],
    "bounds": [
        Row("Stream 0's p99 beside a thread that mints flat out, and alone", "neighbour/stream", 2,
            "sleet.p99", "alone.p99"),
        Row("Warm `sleet_next_at`, and a bare read of the cycle counter", "warm/next_at", 0.25,
            theirs="control.p50"),
    ],
}
ROWS = [row for rows in TABLES.values() for row in rows]


def start(program: str, family: str, seconds: float) -> "subprocess.Popen[str]":
    names = {row.benchmark for row in ROWS if row.benchmark.startswith(f"{family}/")}
    pattern = "|".join(names) or ("locked/next" if family == "locked" else family)
    flags = [f"--benchmark_filter=^({pattern})/", f"--duration={seconds}"]
    return subprocess.Popen([program, *flags, "--benchmark_format=json"], text=True,
                            stdout=subprocess.PIPE)


def finish(child: "subprocess.Popen[str]") -> Process:
    """Runs that failed are named, and left out."""
    output = child.communicate()[0]
    found = {}
    for run in json.loads(output)["benchmarks"] if output else []:
        name = run["name"].partition("/iterations")[0]
        if "error_message" in run:
            print(f"warning: {name} failed: {run['error_message']}", file=sys.stderr)
        else:
            found[name] = run
    return found


def measure(programs: Sequence[str], family: str, count: int, scale: float) -> list[list[Process]]:
    """Each program's processes. A cold call's time can differ twofold between two of them."""
    seconds = max(SECONDS[family] * scale, 0.001)
    if family == "quiet":  # they sleep nearly all the time, so they run at once, out of step
        children = []
        for _ in range(count):
            children.append(start(programs[0], family, seconds))
            time.sleep(1 / count)
        return [[finish(child) for child in children]]
    rounds = [[finish(start(program, family, seconds)) for program in programs]
              for _ in range(1 if family == "locked" else count)]
    return [list(processes) for processes in zip(*rounds)]


def values(processes: Iterable[Process], name: str, counter: str, threads: int = 0) -> list[float]:
    start = f"{name}/threads:{threads}/" if threads else f"{name}/"
    return [run[counter] for process in processes for key, run in process.items()
            if f"{key}/".startswith(start)]


def divide(ours: Iterable[float], theirs: Iterable[float]) -> list[float]:
    """One ratio for each process, so that both of its figures met the same noise. Less the timer's
    cost, a figure from a very short run may be below zero."""
    return [one / max(other, 0.1) for one, other in zip(ours, theirs)]


def figures(processes: list[Process], row: Row) -> tuple[list[float], list[float]]:
    return values(processes, row.benchmark, row.ours), values(processes, row.benchmark, row.theirs)


def verdict(label: str, ratios: list[float], limit: float | None, detail: str = "") -> str:
    ordered = sorted(ratios)
    quarter = len(ordered) // 4
    target = "" if limit is None else f"{'met' if median(ratios) <= limit else 'MISSED'} {limit:g}"
    return (f"{label:<58}{median(ratios):6.2f}  {ordered[quarter]:5.2f} to "
            f"{ordered[-1 - quarter]:5.2f}  {target:<13}{detail}").rstrip()


def verdicts(processes: list[Process], earlier: list[Process]) -> list[str]:
    lines = [f"{'':<58} ratio  middle half     target"]
    for row in ROWS:
        ours, theirs = figures(processes, row)
        if ratios := divide(ours, theirs):
            detail = f"{median(ours):.1f} / {median(theirs):.1f} ns"
            label = f"{row.benchmark}: {row.ours} over {row.theirs}"
            lines.append(verdict(label, ratios, row.limit, detail))
    if locked := values(processes, "locked/next", "locked_per_id"):
        lines.append(verdict("Locked instructions for each ID of a burst", locked, 1 / 8))

    # Each build's warm call is first divided by the counter read of its own process.
    builds = (earlier, processes)
    warm = Row("", "warm/next", theirs="control.p50")
    then, now = (divide(*figures(one, warm)) for one in builds)
    if ratios := divide(now, then):
        lines.append(verdict("warm/next: over the earlier build's", ratios, 1.05))
    then, now = (values(one, "rate/next", "ids_per_second", 2) for one in builds)
    if ratios := divide(then, now):
        lines.append(verdict("rate/next: the earlier build's on two CPUs, over ours", ratios, 1.05))
    return lines


def number(found: Sequence[float], unit: str = "", scale: float = 1) -> str:
    """Their median, with about three digits."""
    if not found:
        sys.exit(f"error: a figure is missing, so {PAGE} stays as it is")
    value = median(found) / scale
    return f"{value:,.{0 if value >= 99.95 else 1 if value >= 9.995 else 2}f} {unit}".rstrip()


def timings(processes: list[Process], name: str) -> str:
    heads = ["sleet", "The other"] if name == "bounds" else ["sleet", "Textbook"]
    pairs = [(row.label, *figures(processes, row)) for row in TABLES[name]]
    return markdown.table(["Call", *heads, "Ratio"], [
        (label, number(ours, "ns"), number(theirs, "ns"), number(divide(ours, theirs)))
        for label, ours, theirs in pairs])


def rates(processes: list[Process]) -> str:
    rows = []
    counts = {int(name.rpartition(":")[2]) for process in processes for name in process
              if name.startswith("rate/")}
    for cpus in sorted(counts):
        ours, theirs = (values(processes, f"rate/{call}", "ids_per_second", cpus)
                        for call in ("next", "textbook"))
        rows.append((str(cpus), number(ours, "million/s", 1e6), number(theirs, "million/s", 1e6),
                     number(divide(ours, theirs))))
    return markdown.table(["CPUs", "`sleet_next`", "Textbook", "Ratio"], rows)


def tails(processes: list[Process]) -> str:
    players = {"sleet": "`sleet_next`", "textbook": "Textbook", "control": "Control: mints nothing"}
    percents = ["p50", "p99", "p99.9"]
    return markdown.table(["Latency", *percents], [
        (label, *(number(values(processes, "tail", f"{player}.{p}"), "µs", 1e3) for p in percents))
        for player, label in players.items()])


def host(program: str) -> str:
    command = [program, "--json", "--processes=1", "--duration=0.001"]
    summary = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)
    facts = summary["host"]
    parts = [facts["cpu_model"], f"{facts['used_cpus']} CPUs, {facts['isolated_cpus']} isolated",
             f"hypervisor: {facts['hypervisor']}", f"Linux {facts['kernel'].partition('-')[0]}",
             facts["libc"], facts["compiler"], f"sleet {summary['version']}",
             f"clock={summary['generator']['clock']}", summary["started"].partition("T")[0]]
    busy = [each["text"] for each in summary["findings"] if each["check"] == "busy"]
    return " ".join(["; ".join(filter(None, parts)) + ".", *busy]) + "\n"


def alternatives(path: Path) -> str:
    def need(met: bool, evidence: str = "") -> str:
        return ("yes" if met else "**no**") + (f" ({evidence})" if evidence else "")

    def row(name: str, score: dict[str, Any]) -> list[str]:
        return [name, f"{score['ids']:,}",
                need(score["unique"], "" if score["unique"] else f"{score['duplicates']:,} twice"),
                need(score["numeric"]), need(score["fits"], str(score["bits"])),
                need(score["ordered"], "" if score["ordered"] else f"{score['misordered']:,} not"),
                need(score["fast"], f"{score['per_second']:,}")]

    heads = ["Source", "IDs", "Unique", "Numeric", "64 bits", "Ordered by time", "Over 10,000/s"]
    return markdown.table(heads, [row(**json.loads(one)) for one in path.read_text().splitlines()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of sleet-bench")
    parser.add_argument("families", nargs="*", metavar="FAMILY", help=" ".join(SECONDS))
    parser.add_argument("--processes", type=int, default=15, help="for each figure (15)")
    parser.add_argument("--scale", type=float, default=1, help="of the runs' lengths (1)")
    parser.add_argument("--earlier", help="the path of sleet-bench-earlier")
    parser.add_argument("--alternatives", type=Path, help="what alternatives/run.sh printed")
    parser.add_argument("--page", action="store_true", help=f"rewrite the tables of {PAGE}")
    given = parser.parse_intermixed_args()
    if unknown := set(given.families) - set(SECONDS):
        parser.error(f"there is no family {unknown.pop()}")

    parts = {"host": host(given.program)} if given.page else {}
    processes: list[Process] = []
    earlier: list[Process] = []
    for family in given.families or SECONDS:
        compares = given.earlier and family in ("warm", "rate")
        programs = [given.program, given.earlier] if compares else [given.program]
        for build, found in zip((processes, earlier),
                                measure(programs, family, given.processes, given.scale)):
            build += found
    print("\n".join(verdicts(processes, earlier)))
    if any(values(processes, "rate/next", "duplicates")):
        sys.exit("error: duplicate IDs were minted")
    if given.page:
        parts |= {name: timings(processes, name) for name in TABLES}
        parts |= {"rates": rates(processes), "tails": tails(processes)}
        if given.alternatives:
            parts["alternatives"] = alternatives(given.alternatives)
        PAGE.write_text(markdown.fill(PAGE, parts))


if __name__ == "__main__":
    main()
