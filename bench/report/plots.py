"""The SVG plots of docs/performance.md."""

# Older matplotlib has no annotations.
# mypy: disable-error-code="import"

import math
from pathlib import Path
from typing import Any

from matplotlib import pyplot, ticker

from results import Results
from tables import LATENCY_FAMILIES, number, supported_percentiles

COLOURS = {
    "sleet": "#0b5cad",
    "cas": "#d1720b",
    "mutex": "#b3261e",
    "floor": "#555555",
    "floor_locked": "#555555",
    "empty": "#aaaaaa",
}
TITLES = {"fresh": "One call in each fresh tick", "paced": "Two threads, 100,000 IDs/s each"}


def colour(subject: str) -> str:
    return COLOURS.get(subject, "#7b4ea3" if subject.startswith("peer_") else "#6aaee0")


def draw_line(axes: Any, subject: str, order: int, x: list[float], y: list[float]) -> None:
    """Subjects share colours, so each has its own marker."""
    bound = subject in ("floor", "empty")
    axes.plot(
        x,
        y,
        label=subject,
        color=colour(subject),
        linestyle="--" if bound else "-",
        marker="" if bound else "os^vDPX*"[order % 8],
        markersize=4,
    )


def save(figure: Any, path: Path) -> None:
    figure.savefig(path, bbox_inches="tight", metadata={"Date": None, "Creator": None})
    pyplot.close(figure)


def plot_cost(results: Results, path: Path) -> None:
    subjects = results.subjects("call")[::-1]
    costs = [results.median("call", subject, "ns_per_id") for subject in subjects]
    figure, axes = pyplot.subplots(figsize=(7, 0.8 + 0.26 * len(subjects)))
    bars = axes.barh(subjects, costs, color=[colour(subject) for subject in subjects])
    axes.bar_label(bars, [number(cost) for cost in costs], padding=3)
    axes.set_xlabel("ns per warm call")
    save(figure, path)


def plot_latency(results: Results, path: Path) -> None:
    figure, panels = pyplot.subplots(1, len(LATENCY_FAMILIES), figsize=(8, 3.4), sharey=True)
    for axes, family in zip(panels, LATENCY_FAMILIES):
        shown = supported_percentiles(results, family)[:-1]
        nines = [-math.log10(1 - float(each[1:]) / 100) for each in shown]
        for order, subject in enumerate(results.subjects(family)):
            times = [results.median(family, subject, each) for each in shown]
            draw_line(axes, subject, order, nines, times)
        axes.set_xticks(nines, shown)
        axes.set_title(TITLES[family])
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.0f}"))
        axes.yaxis.set_minor_locator(ticker.NullLocator())
        axes.grid(axis="y", color="#e5e5e5")
    panels[0].set_ylabel("ns from when the call was due")
    lines = panels[0].get_legend_handles_labels()
    panels[-1].legend(*lines, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    save(figure, path)


def plot_rate(results: Results, path: Path) -> None:
    figure, axes = pyplot.subplots(figsize=(6, 3.4))
    for order, subject in enumerate(results.subjects("rate")):
        counts = sorted({run.threads for run in results.good("rate") if run.subject == subject})
        rates = [results.median("rate", subject, "ids_per_second", each) / 1e6 for each in counts]
        draw_line(axes, subject, order, [float(each) for each in counts], rates)
    axes.set_xscale("log", base=2)
    axes.set_xticks(results.thread_counts("rate"), map(str, results.thread_counts("rate")))
    axes.set_ylim(bottom=0)
    axes.set_xlabel("pinned threads")
    axes.set_ylabel("million IDs a second")
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    save(figure, path)


def plot_all(results: Results, directory: Path) -> None:
    # Text stays text, which keeps the files small; the salt keeps their element names the same.
    pyplot.switch_backend("svg")
    pyplot.rcParams.update(
        {
            "svg.fonttype": "none",
            "svg.hashsalt": "sleet",
            "font.sans-serif": ["DejaVu Sans"],
            "font.size": 9,
            "axes.spines.top": False,
            "axes.spines.right": False,
        }
    )
    directory.mkdir(exist_ok=True)
    if results.good("call"):
        plot_cost(results, directory / "cost.svg")
    if results.good("fresh"):
        plot_latency(results, directory / "latency.svg")
    if results.good("rate"):
        plot_rate(results, directory / "rate.svg")
