"""Each target, and whether the results meet it."""

import math
import operator
import statistics
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from results import NotMeasured, Results, divide

COLD = ("cold_256", "cold_1024", "cold_4096")
PAIR_COLD = tuple(f"pair_{family}" for family in COLD)
INLINE = ("sleet_inline", "cas_inline")
LIBRARY = ("sleet_stream", "cas")
EARLIER = ("sleet_present", "sleet_earlier")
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


def uncertainty(values: Sequence[float]) -> float:
    """Half the width of the median's 95% confidence interval, as a share of the median. It is a box
    plot's notch."""
    if len(values) < 2:
        return 0
    low, median, high = statistics.quantiles(values)
    return 1.57 * (high - low) / math.sqrt(len(values)) / median if median > 0 else 0


def over_processes(
    name: str, comparison: str, limit: float, ratios: Callable[[Results], list[list[float]]]
) -> Target:
    """Each of its figures is the median of a ratio that was taken within each process."""
    return Target(
        name,
        comparison,
        limit,
        "×",
        lambda results: [statistics.median(each) for each in ratios(results)],
        lambda results: max(map(uncertainty, ratios(results))),
    )


def paired(
    name: str, limit: float, families: Sequence[str], pair: tuple[str, str], counter: str
) -> Target:
    return over_processes(
        name, "≤", limit, lambda results: [results.ratios(f, *pair, counter) for f in families]
    )


def stream_rates(results: Results, subject: str, other: str, other_threads: int) -> list[float]:
    ratios = []
    for process in results.processes("streams"):
        with suppress(NotMeasured):  # a failed run is listed below the verdicts
            theirs = rate(process, "streams", other, other_threads)
            ratios.append(rate(process, "streams", subject, 2) / theirs)
    if not ratios:
        raise NotMeasured(f"streams/{subject}")
    return ratios


def data_lines(results: Results, *calls: str) -> list[float]:
    return [results.median("lines", call, "data_lines") for call in calls]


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
    paired("Inline stream, cold p50 over `cas`: 256 KiB, 1, 4 MiB", 0.4, PAIR_COLD, INLINE, "p50"),
    paired("Inline stream, cold p90: the same", 0.5, PAIR_COLD, INLINE, "p90"),
    paired("Library's stream, cold p50: the same", 0.65, PAIR_COLD, LIBRARY, "p50"),
    paired("Library's stream, cold p90: the same", 0.75, PAIR_COLD, LIBRARY, "p90"),
    paired("Inline stream, quiet for 1 s, p50 over `cas`", 0.4, ["pair_quiet"], INLINE, "p50"),
    paired("Inline stream, quiet, p90", 0.5, ["pair_quiet"], INLINE, "p90"),
    paired("Library's stream, quiet, p50", 0.65, ["pair_quiet"], LIBRARY, "p50"),
    paired("Library's stream, quiet, p90", 0.75, ["pair_quiet"], LIBRARY, "p90"),
    Target("Data cache lines of a stream: inline, library", "≤", 1, "",
           lambda r: data_lines(r, "inline", "stream")),
    paired("Inline stream, warm, over `cas_counter` inlined", 1.1, ["pair_warm"],
           ("sleet_inline", "cas_counter_inline"), "ns_per_id"),
    over_processes("Two threads on two streams: rate over one", "≥", 1.85,
                   lambda r: [stream_rates(r, "sleet_own_stream", "sleet_own_stream", 1)]),
    over_processes("Two on one stream, `streams=4`, 0: rate over strict", "≥", 0.9,
                   lambda r: [stream_rates(r, each, "sleet_strict", 2)
                              for each in ("sleet_one_stream", "sleet_no_streams")]),
    paired("`sleet_next`, warm, over the last release's", 1, ["pair_warm"], EARLIER, "ns_per_id"),
    paired("The same, cold p50: 256 KiB, 1, 4 MiB", 1, PAIR_COLD, EARLIER, "p50"),
    paired("`sleet_next`, cold p50 over `cas`: 256 KiB, 1, 4 MiB", 0.9, PAIR_COLD,
           ("sleet", "cas"), "p50"),
    paired("`sleet_next`, cold p90: the same", 0.9, PAIR_COLD, ("sleet", "cas"), "p90"),
    Target("Data cache lines of `sleet_next`", "≤", 4, "", lambda r: data_lines(r, "next")),
    Target("Warm `sleet_next` over `counter`", "≤", 1.1, "×",
           lambda r: [warm(r, "sleet", "counter")], warm_noise),
    Target("Warm `sleet_next_at` over `counter`", "≤", 0.5, "×",
           lambda r: [warm(r, "sleet_at", "counter")], warm_noise),
    Target("Fastest peer over `sleet_next_at`", "≥", 6, "×",
           lambda r: [min(warm(r, peer, "sleet_at") for peer in r.peers("warm"))], warm_noise),
    Target("`cas` over `order=strict`", "≥", 1.7, "×",
           lambda r: [warm(r, "cas", "sleet_strict")], warm_noise),
    Target("`clock=kernel` over `cas`", "≤", 1, "×",
           lambda r: [warm(r, "sleet_kernel", "cas")], warm_noise),
    Target("A CPU with no lane over one with", "≤", 2, "×",
           lambda r: [warm(r, "sleet_guest", "sleet")], warm_noise),
    Target("A call over an ID in a batch of 256", "≥", 30, "×",
           lambda r: [warm(r, "sleet", "sleet_batch")], warm_noise),
    Target("Cold p50, p90 over any peer, at worst", "<", 1, "×",
           lambda r: [cold_over_peers(r, each) for each in ("p50", "p90")], cold_noise),
    Target("Request and reply: rate over `order=strict`", "≥", 0.5, "×",
           lambda r: over_strict(r, "reply")),
    Target("A move for each call: the same", "≥", 0.8, "×", lambda r: over_strict(r, "hop")),
    Target("Two threads, two processes: rate over one", "≥", 1.85, "×", two_over),
    Target("The same over `cas`", "≥", 4, "×", lambda r: two_over(r, "cas")),
    Target("Member over private generator, warm", "≤", 1.05, "×",
           lambda r: [warm(r, "sleet_shared", "sleet")], warm_noise),
    Target("Member, cold p50: the same at 256 KiB, 1, 4 MiB", "≤", 1.05, "×",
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
