"""Reads what scripts/bench.sh leaves in its results directory."""

import json
import statistics
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


class NotMeasured(Exception):
    """No run gave the figure that was asked for."""


def divide(dividend: float, divisor: float) -> float:
    if divisor <= 0:
        raise NotMeasured("a baseline above zero")
    return dividend / divisor


@dataclass(frozen=True)
class Run:
    """One repetition of one benchmark."""

    source: str  # the name of its file
    family: str
    subject: str
    threads: int
    counters: dict[str, float]
    failure: str = ""
    beside: dict[str, dict[str, float]] = field(default_factory=dict)  # those it took turns with


@dataclass(frozen=True)
class Results:
    runs: list[Run]

    def from_source(self, prefix: str) -> "Results":
        return Results([run for run in self.runs if run.source.startswith(prefix)])

    def good(self, family: str) -> list[Run]:
        return [run for run in self.runs if run.family == family and not run.failure]

    def subjects(self, family: str) -> list[str]:
        """sleet's first, then the baselines, then the peers, then the bounds."""
        names = {run.subject for run in self.good(family)}
        rank = {"sleet": 0, "cas": 1, "mutex": 1, "peer": 2, "counter": 3}
        return sorted(names, key=lambda name: (rank.get(name.split("_")[0], 4), name))

    def peers(self, family: str) -> list[str]:
        found = [name for name in self.subjects(family) if name.startswith("peer_")]
        if not found:
            raise NotMeasured("a peer")
        return found

    def thread_counts(self, family: str) -> list[int]:
        return sorted({run.threads for run in self.good(family)})

    def values(self, family: str, subject: str, counter: str, threads: int = 0) -> list[float]:
        """One for each repetition. `threads` may be left out where a family has one count."""
        found = [
            run.counters[counter]
            for run in self.good(family)
            if run.subject == subject and threads in (0, run.threads) and counter in run.counters
        ]
        if not found:
            raise NotMeasured(f"{family}/{subject}")
        return found

    def median(self, family: str, subject: str, counter: str, threads: int = 0) -> float:
        return statistics.median(self.values(family, subject, counter, threads))

    def pairs(
        self, family: str, subject: str, other: str, counter: str
    ) -> list[tuple[float, float]]:
        """For subjects that took turns: the two figures of each repetition."""
        found = [
            (run.counters[counter], run.beside[other][counter])
            for run in self.good(family)
            if run.subject == subject and counter in run.beside.get(other, {})
        ]
        if not found:
            raise NotMeasured(f"{family}/{subject} beside {other}")
        return found

    def ratios(self, family: str, subject: str, other: str, counter: str) -> list[float]:
        return [divide(*pair) for pair in self.pairs(family, subject, other, counter)]

    def ratio(self, family: str, subject: str, other: str, counter: str) -> float:
        return statistics.median(self.ratios(family, subject, other, counter))

    def processes(self, family: str) -> list["Results"]:
        """The runs of each process that measured this family."""
        sources = sorted({run.source for run in self.good(family)})
        return [Results([run for run in self.runs if run.source == each]) for each in sources]


def runs_of(source: str, entry: dict[str, Any]) -> list[Run]:
    """Where subjects took turns, the counters are named SUBJECT.NAME, and each gets a Run."""
    family, subject, threads = entry["name"].split("/")[:3]
    counters: dict[str, dict[str, float]] = {subject: {}}
    for name, value in entry.items():
        if isinstance(value, float):
            owner, _, short = name.rpartition(".") if subject == "all" else ("", "", name)
            counters.setdefault(owner or subject, {})[short] = value
    failure = entry.get("error_message", "")
    count = int(threads.removeprefix("threads:"))
    return [
        Run(source, family, owner, count, own, failure, counters)
        for owner, own in counters.items()
        if owner != "all" or failure
    ]


def read_runs(path: Path) -> list[Run]:
    entries = json.loads(path.read_text())["benchmarks"]
    repetitions = (entry for entry in entries if entry["run_type"] == "iteration")
    return [run for entry in repetitions for run in runs_of(path.stem, entry)]


def read_trace(path: Path) -> list[Run]:
    """What trace/lines.py printed: its counts are the line in JSON."""
    counts = (json.loads(line) for line in path.read_text().splitlines() if line.startswith("{"))
    return [Run(path.stem, "lines", path.stem.removeprefix("lines-"), 1, each) for each in counts]


def read_results(directory: Path) -> Results:
    runs = [run for path in sorted(directory.glob("*.json")) for run in read_runs(path)]
    return Results(runs + [run for path in directory.glob("lines-*") for run in read_trace(path)])
