"""The README's figures, from the tables of docs/performance.md."""

import textwrap
from pathlib import Path

from . import markdown

PAGE = Path("docs/performance.md")


def figure(table: str, subject: str, column: str) -> float:
    """The first number of a cell."""
    heads, *rows = markdown.cells(markdown.region(PAGE, table))
    row = {row[0]: row for row in rows}[f"`{subject}`"]
    return float(row[heads.index(column)].split()[0].replace(",", "").rstrip("×"))


def paragraph() -> str:
    def warm(subject: str) -> str:
        return f"{figure('warm', subject, 'ns'):.0f} ns"

    def cold(subject: str) -> str:
        return f"{figure('cold', subject, '1 MiB'):.0f} ns"

    def gain_over(subject: str) -> str:
        rates = [figure("warm", name, "2 threads, M/s") for name in ("sleet", subject)]
        return f"{rates[0] / rates[1]:.1f}×"

    cpu = markdown.region(PAGE, "host").split(";")[0]
    over_cas = figure("warm", "cas", "Over `sleet`")
    text = f"""A warm call takes {warm('sleet')} ({cpu}), where a bare read of the cycle counter
        takes {warm('counter')}; with your own timestamp, {warm('sleet_at')}. That is
        {over_cas:.1f}× as fast as one shared CAS word on `clock_gettime`, and most of that is the
        clock: the same word on the raw counter, with no safety, takes {warm('cas_counter')}. The
        lanes' own gain shows on two threads: {gain_over('cas_counter')} that word's rate, and
        {gain_over('cas')} the first's. Those loops have a wide sequence, to lift the standard
        layout's cap. Cold, after reading 1 MiB, a tick's first call takes {cold('sleet')}, or
        {cold('sleet_warmed')} after `sleet_warm`; the two words take {cold('cas')} and
        {cold('cas_counter')}. [Performance](docs/performance.md) has the method and every verdict.
        """
    return textwrap.fill(" ".join(text.split()), 110) + "\n"
