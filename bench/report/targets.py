"""Each target, and whether the medians meet it."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace

from results import NotMeasured, Results

BASELINES = ("cas", "mutex")
MEMORY_BYTES = 256 * 1024
LANE_BYTES = 256
COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "≥": operator.ge,
    ">": operator.gt,
    "≤": operator.le,
}


@dataclass(frozen=True)
class Target:
    name: str
    comparison: str
    limit: float
    unit: str
    measure: Callable[[Results], float]
    bounded_by_floor: bool = False

    def bound(self, results: Results) -> str:
        """The figure with `floor` in sleet's place, which shows what this host allows."""
        if not self.bounded_by_floor:
            return ""
        others = [run for run in results.runs if run.subject != "sleet"]
        stand_ins = [
            replace(run, subject="sleet", label="commit=rseq")
            for run in others
            if run.subject == "floor"
        ]
        return self.judge(Results(others + stand_ins))[0]

    def judge(self, results: Results) -> tuple[str, str]:
        """The figure, and the verdict."""
        try:
            figure = self.measure(results)
        except NotMeasured:
            return "", "not measured"
        met = COMPARISONS[self.comparison](figure, self.limit)
        return f"{figure:,.2f}{self.unit}", "met" if met else "**missed**"


def cost(results: Results, subject: str) -> float:
    return results.median("call", subject, "ns_per_id")


def rseq_cost(results: Results) -> float:
    if "commit=rseq" not in results.label("call", "sleet"):
        raise NotMeasured("commit=rseq")
    return cost(results, "sleet")


def fastest_peer(results: Results) -> float:
    peers = [name for name in results.subjects("call") if name.startswith("peer_")]
    if not peers:
        raise NotMeasured("a peer")
    return min(cost(results, peer) for peer in peers)


def over_faster_baseline(subject: str) -> Callable[[Results], float]:
    return lambda results: min(cost(results, name) for name in BASELINES) / cost(results, subject)


def rate(results: Results, subject: str, threads: int) -> float:
    return results.median("rate", subject, "ids_per_second", threads)


def latency_lead(family: str, percentile: str) -> Callable[[Results], float]:
    def measure(results: Results) -> float:
        better = min(results.median(family, name, percentile) for name in BASELINES)
        return better / results.median(family, "sleet", percentile)

    return measure


def neighbour_harm(family: str) -> Callable[[Results], float]:
    return lambda results: (
        results.median(family, "sleet", "p99") / results.median("alone", "sleet", "p99")
    )


def share_of_design(results: Results, threads: int) -> float:
    reached = results.median("sustained", "sleet", "ids_per_second", threads)
    return 100 * reached / results.median("sustained", "sleet", "designed", threads)


def memory_budget(lanes: float) -> float:
    return MEMORY_BYTES + LANE_BYTES * lanes


def memory_share(results: Results) -> float:
    """At its worst: the topology nearest to its budget, at the peak of the growth."""
    growth = max(results.median("growth", "sleet", half) for half in ("first_half", "second_half"))
    figures = [run.counters for run in results.good("memory")]
    if not figures:
        raise NotMeasured("memory")
    return 100 * max(
        (each["allocated"] + each["static"] + growth) / memory_budget(each["lanes"])
        for each in figures
    )


def memory_rise(results: Results) -> float:
    first = results.median("growth", "sleet", "first_half")
    return (results.median("growth", "sleet", "second_half") - first) / 1024


def wake_delay(results: Results) -> float:
    polled = results.median("wake", "sleet", "polled_p50")
    return (results.median("wake", "sleet", "p50") - polled) / 1000


def extra_interrupts(family: str) -> Callable[[Results], float]:
    """The timer is left out: its count is the kernel's tick, whatever runs."""

    def total(results: Results, of_family: str, subject: str) -> float:
        return sum(results.median(of_family, subject, kind, 1) for kind in ("from_cpus", "other"))

    return lambda results: total(results, family, "sleet") - total(results, "disturbance", "floor")


# fmt: off
TARGETS = [
    Target("Warm call, `commit=rseq`: cost over `floor`'s", "≤", 1.25, "×",
           lambda r: rseq_cost(r) / cost(r, "floor")),
    Target("The same: faster than `cas`", "≥", 2.5, "×",
           lambda r: cost(r, "cas") / rseq_cost(r), True),
    Target("The same: faster than `mutex`", "≥", 3, "×",
           lambda r: cost(r, "mutex") / rseq_cost(r), True),
    Target("The same: faster than the fastest peer", "≥", 4, "×",
           lambda r: fastest_peer(r) / rseq_cost(r), True),
    Target("`commit=cas`: faster than the faster baseline", "≥", 1.7, "×",
           over_faster_baseline("sleet_cas")),
    Target("`order=strict`: faster than the faster baseline", "≥", 1.7, "×",
           over_faster_baseline("sleet_strict")),
    Target("Two threads: rate over one thread's", "≥", 1.85, "×",
           lambda r: rate(r, "sleet", 2) / rate(r, "sleet", 1), True),
    Target("Two threads: rate over the faster baseline's", "≥", 4, "×",
           lambda r: rate(r, "sleet", 2) / max(rate(r, name, 2) for name in BASELINES), True),
    Target("Batch of 256: cheaper per ID than single calls", "≥", 30, "×",
           lambda r: cost(r, "sleet") / r.median("batch", "sleet", "ns_per_id")),
    Target("Fresh tick, p50: faster than the better baseline", ">", 1, "×",
           latency_lead("fresh", "p50"), True),
    Target("Fresh tick, p99: the same", ">", 1, "×", latency_lead("fresh", "p99"), True),
    Target("Two threads at 100,000 IDs/s, p99: the same", "≥", 2, "×",
           latency_lead("paced", "p99"), True),
    Target("Two threads at 100,000 IDs/s, p99.9: the same", ">", 1, "×",
           latency_lead("paced", "p99.9"), True),
    Target("Quiet thread's p99: beside a busy neighbour over alone", "≤", 2, "×",
           neighbour_harm("neighbour"), True),
    Target("The same, with the neighbour at the standard cap", "≤", 2, "×",
           neighbour_harm("neighbour_at_cap")),
    Target("Standard layout, one thread: share of its designed rate", "≥", 98, "%",
           lambda r: share_of_design(r, 1)),
    Target("Standard layout, all threads: the same", "≥", 98, "%",
           lambda r: share_of_design(r, max(r.thread_counts("sustained"), default=1))),
    Target("`sleet_open` on tmpfs", "≤", 20, " ms",
           lambda r: r.from_source("open-tmpfs").median("open", "sleet", "open_ms")),
    Target("Memory: share of 256 KiB + 256 bytes a lane", "≤", 100, "%", memory_share),
    Target("Memory: rise of the peak between the halves of a run", "≤", 4, " KiB", memory_rise),
    Target("Waiting call, p50: later than polling for the tick", "≤", 5, " µs", wake_delay),
    Target("Long wait: share of it spent on the CPU", "≤", 10, "%",
           lambda r: 100 * r.median("wake_long", "sleet", "cpu_share")),
    Target("Page faults on a minting thread", "≤", 0, "/s",
           lambda r: r.median("disturbance", "sleet", "faults", 1)),
    Target("Interrupts beyond `floor`'s, keeper floating", "≤", 0, "/s",
           extra_interrupts("disturbance")),
    Target("The same, keeper pinned elsewhere", "≤", 0, "/s",
           extra_interrupts("disturbance_pinned")),
    Target("Largest timestamp error", "≤", 50, " µs",
           lambda r: max(r.values("clock", "sleet", "bound")) / 1000),
]
# fmt: on
