"""The verdicts follow from the figures, and the page keeps its prose."""

import unittest

from page import fill
from results import Results, Run
from targets import TARGETS


def calls(subject: str, *costs: float, commit: str = "rseq", failure: str = "") -> list[Run]:
    return [
        Run("cost", "call", subject, 1, {"ns_per_id": cost}, f"commit={commit}", failure)
        for cost in costs
    ]


def judge(name: str, runs: list[Run]) -> tuple[str, str]:
    (target,) = (each for each in TARGETS if name in each.name)
    return target.judge(Results(runs))


class Verdicts(unittest.TestCase):
    def test_a_ceiling_is_judged_on_medians(self) -> None:
        floor = calls("floor", 10)
        name = "cost over `floor`"
        self.assertEqual(judge(name, floor + calls("sleet", 1, 12.5, 99)), ("1.25×", "met"))
        self.assertEqual(judge(name, floor + calls("sleet", 1, 12.6, 13)), ("1.26×", "**missed**"))

    def test_the_fastest_rival_counts(self) -> None:
        runs = calls("sleet", 10) + calls("sleet_cas", 10) + calls("cas", 50) + calls("mutex", 16)
        runs += calls("peer_slow", 90) + calls("peer_quick", 40)
        self.assertEqual(judge("`commit=cas`", runs), ("1.60×", "**missed**"))
        self.assertEqual(judge("fastest peer", runs), ("4.00×", "met"))

    def test_a_failed_run_or_another_commit_gives_no_figure(self) -> None:
        for ours in (calls("sleet", 1, failure="waited"), calls("sleet", 1, commit="cas")):
            self.assertEqual(judge("than `cas`", ours + calls("cas", 50)), ("", "not measured"))

    def test_the_bound_has_floor_in_our_place(self) -> None:
        (target,) = (each for each in TARGETS if "than `cas`" in each.name)
        runs = calls("sleet", 25) + calls("floor", 10) + calls("cas", 50)
        self.assertEqual(target.bound(Results(runs)), "5.00×")

    def test_nothing_is_met_without_results(self) -> None:
        self.assertEqual({each.judge(Results([])) for each in TARGETS}, {("", "not measured")})


class Page(unittest.TestCase):
    def test_only_the_marked_text_changes(self) -> None:
        self.assertEqual(
            fill("a\n<!-- begin x -->old<!-- end x -->\nb", {"x": "new"}),
            "a\n<!-- begin x -->\n\nnew\n\n<!-- end x -->\nb",
        )

    def test_a_missing_marker_is_named(self) -> None:
        with self.assertRaisesRegex(ValueError, "end x"):
            fill("<!-- begin x -->", {"x": "new"})


if __name__ == "__main__":
    unittest.main()
