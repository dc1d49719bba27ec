"""The verdicts follow from the figures, and the page keeps its prose."""

import unittest

from page import fill
from results import Results, Run, runs_of
from targets import COLD, PAIR_COLD, TARGETS
from verdicts import screen


def turns(family: str, name: str, failure: str = "", **figures: float) -> list[Run]:
    """One repetition, as sleet-bench reports it."""
    entry = {f"{subject}.{name}": float(figure) for subject, figure in figures.items()}
    return runs_of("", {"name": f"{family}/all/threads:1", "error_message": failure, **entry})


def warm(**costs: float) -> list[Run]:
    return turns("warm", "ns_per_id", **{"sleet_twin": costs["sleet"], **costs})


def cold(*ours: float, twin: float = 1) -> list[Run]:
    return [
        run
        for family, cost in zip(COLD, ours)
        for name in ("p50", "p90")
        for run in turns(family, name, sleet=100, sleet_twin=100 * twin, sleet_shared=cost)
    ]


def inline(*processes: tuple[float, float]) -> list[Run]:
    return [
        run
        for family in PAIR_COLD
        for ours, theirs in processes
        for run in turns(family, "p50", sleet_inline=ours, cas_inline=theirs)
    ]


def judge(name: str, runs: list[Run]) -> tuple[str, str]:
    (target,) = (each for each in TARGETS if name in each.name)
    return target.judge(Results(runs))


class Verdicts(unittest.TestCase):
    def test_a_ratio_is_taken_within_each_repetition(self) -> None:
        runs = warm(sleet=12, counter=10) + warm(sleet=15, counter=30) + warm(sleet=24, counter=20)
        self.assertEqual(judge("`sleet_next` over", runs), ("1.20×", "missed"))

    def test_a_subject_is_compared_only_within_its_own_heat(self) -> None:
        runs = warm(sleet=99, counter=99) + warm(sleet=10, counter=10, sleet_at=4)
        self.assertEqual(judge("`sleet_next_at` over", runs), ("0.40×", "met"))

    def test_the_fastest_peer_counts(self) -> None:
        runs = warm(sleet=10, sleet_at=5, peer_slow=90, peer_quick=30)
        self.assertEqual(judge("Fastest peer", runs), ("6.00×", "met"))
        self.assertEqual(judge("Fastest peer", warm(sleet=10, sleet_at=5))[1], "not measured")

    def test_every_figure_must_meet_the_target(self) -> None:
        self.assertEqual(judge("Member, cold", cold(50, 105, 70)), ("0.50, 1.05, 0.70×", "met"))
        self.assertEqual(judge("Member, cold", cold(50, 106, 70))[1], "missed")

    def test_the_twin_casts_doubt_on_a_close_verdict_alone(self) -> None:
        verdicts = {90: "met", 99: "met, within noise", 110: "missed, within noise", 125: "missed"}
        for worst, verdict in verdicts.items():
            self.assertEqual(judge("Member, cold", cold(50, 50, worst, twin=1.1))[1], verdict)

    def test_a_cold_figure_is_the_median_of_its_processes(self) -> None:
        steady = inline(*[(30, 100)] * 7, *[(300, 1000)] * 6, (90, 100), (95, 100))
        self.assertEqual(judge("Inline stream, cold p50", steady), ("0.30, 0.30, 0.30×", "met"))
        spread = inline(*((cost, 100) for cost in range(10, 69, 4)))
        self.assertEqual(judge("Inline stream, cold p50", spread)[1], "met, within noise")

    def test_rates_are_compared_within_each_process(self) -> None:
        runs = [
            Run(source, "streams", "sleet_own_stream", threads, {"ids_per_second": rate})
            for source, rates in {"a": (10, 19), "b": (20, 38), "c": (30, 57), "d": (99,)}.items()
            for threads, rate in enumerate(rates, 1)
        ]
        self.assertEqual(judge("two streams", runs), ("1.90×", "met"))

    def test_one_failed_call_in_any_repetition_is_a_miss(self) -> None:
        runs = [
            Run("", family, "sleet_shared", 1, {"failures": count})
            for family, counts in (("keeper_killed", (0, 0, 0)), ("keeper_stopped", (0, 1, 0)))
            for count in counts
        ]
        self.assertEqual(judge("failed calls", runs), ("0, 1", "missed"))

    def test_a_failed_run_gives_no_figure_and_is_shown(self) -> None:
        runs = turns("warm", "ns_per_id", "it waited", sleet=1, sleet_twin=1, counter=1)
        self.assertEqual(judge("`sleet_next` over", runs), ("", "not measured"))
        self.assertIn("warm/all/threads:1: it waited", screen(Results(runs)))

    def test_nothing_is_met_without_results(self) -> None:
        self.assertEqual({each.judge(Results([])) for each in TARGETS}, {("", "not measured")})


class Page(unittest.TestCase):
    def test_only_the_marked_text_changes(self) -> None:
        self.assertEqual(
            fill("a\n<!-- begin x -->old<!-- end x -->\nb", {"x": "new"}),
            "a\n<!-- begin x -->\nnew\n<!-- end x -->\nb",
        )

    def test_a_missing_marker_is_named(self) -> None:
        with self.assertRaisesRegex(ValueError, "end x"):
            fill("<!-- begin x -->", {"x": "new"})


if __name__ == "__main__":
    unittest.main()
