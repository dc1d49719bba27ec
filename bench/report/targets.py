"""Each target, and whether the results meet it."""

import operator
from collections.abc import Callable
from dataclasses import dataclass

from results import NotMeasured, Results, divide

COLD = {"cold_256": "256 KiB", "cold_1024": "1 MiB", "cold_4096": "4 MiB"}
MEMORY_BYTES = 256 * 1024
LANE_BYTES = 256
COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "≥": operator.ge,
    "<": operator.lt,
    "≤": operator.le,
}


@dataclass(frozen=True)
class Target:
    """Met if every one of its figures is."""

    name: str
    comparison: str
    limit: float
    unit: str
    measure: Callable[[Results], list[float]]
    noise: Callable[[Results], float] = lambda _: 0  # as a share of a figure

    def goal(self) -> str:
        return f"{self.comparison} {self.limit:g}{self.unit}"

    def judge(self, results: Results) -> tuple[str, str]:
        """The figures, and the verdict."""
        try:
            figures = self.measure(results)
            noise = self.noise(results)
        except NotMeasured:
            return "", "not measured"

        def met(factor: float) -> bool:
            return all(COMPARISONS[self.comparison](each * factor, self.limit) for each in figures)

        text = ", ".join(f"{each:,.{2 if self.unit else 0}f}" for each in figures) + self.unit
        doubt = "" if met(1 - noise) == met(1 + noise) else ", within noise"
        return text, ("met" if met(1) else "missed") + doubt


def warm(results: Results, subject: str, other: str) -> float:
    return results.ratio("warm", subject, other, "ns_per_id")


def warm_noise(results: Results) -> float:
    return abs(warm(results, "sleet_twin", "sleet") - 1)


def cold(results: Results, subject: str, other: str, percentile: str) -> list[float]:
    return [results.ratio(family, subject, other, percentile) for family in COLD]


def cold_noise(results: Results) -> float:
    ratios = (cold(results, "sleet_twin", "sleet", each) for each in ("p50", "p90"))
    return max(abs(ratio - 1) for each in ratios for ratio in each)


def cold_over_peers(results: Results, percentile: str) -> float:
    peers = results.peers("cold_256")
    return max(max(cold(results, "sleet", peer, percentile)) for peer in peers)


def rate(results: Results, family: str, subject: str, threads: int = 0) -> float:
    return results.median(family, subject, "ids_per_second", threads)


def over_strict(results: Results, family: str) -> list[float]:
    return [rate(results, family, "sleet") / rate(results, family, "sleet_strict")]


def two_over(results: Results, other: str = "") -> list[float]:
    """Two threads, then two processes: over `other`'s two, or else over one of their own."""
    return [
        rate(results, family, ours, 2) / rate(results, family, other or ours, 2 if other else 1)
        for family, ours in (("rate", "sleet"), ("processes", "sleet_shared"))
    ]


def shares_of_design(results: Results) -> list[float]:
    return [
        100
        * rate(results, "sustained", "sleet", threads)
        / results.median("sustained", "sleet", "designed", threads)
        for threads in results.thread_counts("sustained") or [1]
    ]


def restart(results: Results, subject: str) -> list[float]:
    alone = results.median("restart", subject, "first_id_ms")
    return [alone / results.median("restart_shared", subject, "first_id_ms")]


def worst_without_keeper(results: Results, counter: str) -> list[float]:
    families = ("keeper_killed", "keeper_stopped")
    return [max(results.values(family, "sleet_shared", counter)) for family in families]


def idle(results: Results, counter: str, members: int) -> float:
    return results.median("idle", "sleet_shared", counter, members)


def memory_share(results: Results) -> list[float]:
    """At its worst: the topology nearest to its budget, at the peak of the growth."""
    growth = max(results.median("growth", "sleet", half) for half in ("first_half", "second_half"))
    columns = (results.values("memory", "sleet", each) for each in ("allocated", "static", "lanes"))
    shares = (
        (allocated + static + growth) / (MEMORY_BYTES + LANE_BYTES * lanes)
        for allocated, static, lanes in zip(*columns)
    )
    return [100 * max(shares)]


def memory_rise(results: Results) -> list[float]:
    first = results.median("growth", "sleet", "first_half")
    return [(results.median("growth", "sleet", "second_half") - first) / 1024]


def wake_delay(results: Results) -> list[float]:
    polled = results.median("wake", "sleet", "polled_p50")
    return [(results.median("wake", "sleet", "p50") - polled) / 1000]


# fmt: off
TARGETS = [
    Target("Warm `sleet_next` over `counter`", "≤", 1.1, "×",
           lambda r: [warm(r, "sleet", "counter")], warm_noise),
    Target("Warm `sleet_next_at` over `counter`", "≤", 0.5, "×",
           lambda r: [warm(r, "sleet_at", "counter")], warm_noise),
    Target("Fastest peer over `sleet_next_at`", "≥", 6, "×",
           lambda r: [min(warm(r, peer, "sleet_at") for peer in r.peers("warm"))], warm_noise),
    Target("`cas` over `commit=cas`, `order=strict`", "≥", 1.7, "×",
           lambda r: [warm(r, "cas", each) for each in ("sleet_cas", "sleet_strict")], warm_noise),
    Target("`clock=kernel` over `cas`", "≤", 1, "×",
           lambda r: [warm(r, "sleet_kernel", "cas")], warm_noise),
    Target("A CPU with no lane over one with", "≤", 2, "×",
           lambda r: [warm(r, "sleet_guest", "sleet")], warm_noise),
    Target("A call over an ID in a batch of 256", "≥", 30, "×",
           lambda r: [warm(r, "sleet", "sleet_batch")], warm_noise),
    Target("Cold p50 over `cas`: 256 KiB, 1, 4 MiB", "≤", 0.8, "×",
           lambda r: cold(r, "sleet", "cas", "p50"), cold_noise),
    Target("Cold p90: the same", "≤", 0.8, "×",
           lambda r: cold(r, "sleet", "cas", "p90"), cold_noise),
    Target("Cold p50, p90 over any peer, at worst", "<", 1, "×",
           lambda r: [cold_over_peers(r, each) for each in ("p50", "p90")], cold_noise),
    Target("Data cache lines of a cold call", "≤", 4, "",
           lambda r: [r.median("lines", "sleet", "data_lines")]),
    Target("Request and reply: rate over `order=strict`", "≥", 0.5, "×",
           lambda r: over_strict(r, "reply")),
    Target("A move for each call: the same", "≥", 0.8, "×", lambda r: over_strict(r, "hop")),
    Target("Two threads, two processes: rate over one", "≥", 1.85, "×", two_over),
    Target("The same over `cas`", "≥", 4, "×", lambda r: two_over(r, "cas")),
    Target("Member over private generator, warm", "≤", 1.05, "×",
           lambda r: [warm(r, "sleet_shared", "sleet")], warm_noise),
    Target("The same, cold p50: 256 KiB, 1, 4 MiB", "≤", 1.05, "×",
           lambda r: cold(r, "sleet_shared", "sleet", "p50"), cold_noise),
    Target("Joining a live segment, to the first ID", "<", 1, " ms",
           lambda r: [r.median("join", "sleet", "first_id_ms")]),
    Target("Restart: unshared wait over shared", "≥", 50, "×", lambda r: restart(r, "sleet")),
    Target("The same with etcd", "≥", 50, "×", lambda r: restart(r, "sleet_etcd")),
    Target("Keeper killed, stopped: failed calls", "≤", 0, "",
           lambda r: worst_without_keeper(r, "failures")),
    Target("The same: longest wait", "≤", 1, " ms",
           lambda r: [ns / 1e6 for ns in worst_without_keeper(r, "longest_wait")]),
    Target("1,000 idle members: share of a CPU", "≤", 10, "%",
           lambda r: [100 * idle(r, "cpu_share", 1000)]),
    # A run may hold one extension more or less.
    Target("Their writes over one member's", "≤", 1.2, "×",
           lambda r: [divide(idle(r, "writes", 1000), idle(r, "writes", 1))]),
    Target("Standard layout's rate: one thread, all", "≥", 98, "%", shares_of_design),
    Target("`sleet_open` on tmpfs", "≤", 20, " ms",
           lambda r: [r.from_source("open-tmpfs").median("open", "sleet", "open_ms")]),
    Target("Memory, of 256 KiB + 256 bytes a lane", "≤", 100, "%", memory_share),
    Target("Its rise between the halves of a run", "≤", 4, " KiB", memory_rise),
    Target("Waiting for a tick, p50: later than polling", "≤", 5, " µs", wake_delay),
    Target("Share of a long wait spent on the CPU", "≤", 10, "%",
           lambda r: [100 * r.median("wake_long", "sleet", "cpu_share")]),
    Target("Page faults on a minting thread", "≤", 0, "/s",
           lambda r: [r.median("disturbance", "sleet", "faults", 1)]),
    Target("Largest timestamp error", "≤", 50, " µs",
           lambda r: [max(r.values("clock", "sleet", "bound")) / 1000]),
]
# fmt: on
