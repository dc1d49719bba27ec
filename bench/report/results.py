"""Reads what scripts/bench.sh leaves in its results directory."""

import json
import statistics
from dataclasses import dataclass
from pathlib import Path


class NotMeasured(Exception):
    """No run gave the figure that was asked for."""


@dataclass(frozen=True)
class Run:
    """One repetition of one benchmark."""

    source: str  # the name of its file
    family: str
    subject: str
    threads: int
    counters: dict[str, float]
    label: str = ""
    failure: str = ""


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
        rank = {"sleet": 0, "cas": 1, "mutex": 1, "peer": 2, "floor": 3, "counter": 3, "empty": 4}
        return sorted(names, key=lambda name: (rank[name.split("_")[0]], name))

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

    def label(self, family: str, subject: str) -> str:
        return next((run.label for run in self.good(family) if run.subject == subject), "")


def read_runs(path: Path) -> list[Run]:
    runs = []
    for entry in json.loads(path.read_text())["benchmarks"]:
        if entry["run_type"] != "iteration":
            continue
        family, subject, threads = entry["name"].split("/")[:3]
        runs.append(
            Run(
                path.stem,
                family,
                subject,
                int(threads.removeprefix("threads:")),
                {name: value for name, value in entry.items() if isinstance(value, float)},
                entry.get("label", ""),
                entry.get("error_message", ""),
            )
        )
    return runs


def highest_load(directory: Path) -> float:
    """The one-minute load average as each program began: it tells of a host that was not idle."""
    contexts = (json.loads(path.read_text())["context"] for path in directory.glob("*.json"))
    return max((float(load) for each in contexts for load in each["load_avg"][:1]), default=0)


def read_results(directory: Path) -> Results:
    return Results([run for path in sorted(directory.glob("*.json")) for run in read_runs(path)])
