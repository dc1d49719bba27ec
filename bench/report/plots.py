"""The SVG plot of warm and cold calls."""

# Older matplotlib has no annotations.
# mypy: disable-error-code="import"

from pathlib import Path

from matplotlib import pyplot

from results import Results
from tables import number

COLOURS = {"sleet": "#0b5cad", "cas": "#d1720b", "mutex": "#d1720b", "peer": "#7b4ea3"}
PANELS = (
    ("warm", "ns_per_id", "ns per warm call"),
    ("cold_1024", "p50", "ns per cold call: p50, after reading 1 MiB"),
)
OURS = ("sleet", "sleet_at", "sleet_warmed")


def is_shown(subject: str) -> bool:
    return subject in (*OURS, "counter") or subject.startswith(("cas", "mutex", "peer"))


def plot_cost(results: Results, path: Path) -> None:
    panels = [panel for panel in PANELS if results.good(panel[0])]
    if not panels:
        return
    # Text stays text, which keeps the file small; the salt keeps its element names the same.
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
    figure, (row,) = pyplot.subplots(1, len(panels), figsize=(9, 2.6), squeeze=False)
    for axes, (family, counter, label) in zip(row, panels):
        subjects = list(filter(is_shown, results.subjects(family)))[::-1]
        costs = [results.median(family, subject, counter) for subject in subjects]
        colours = [COLOURS.get(subject.split("_")[0], "#777777") for subject in subjects]
        bars = axes.barh(subjects, costs, color=colours)
        axes.bar_label(bars, [number(cost) for cost in costs], padding=3)
        axes.set_xlabel(label)
    figure.tight_layout()
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, bbox_inches="tight", metadata={"Date": None, "Creator": None})
