"""The options and the metrics, from the tables in the library's source."""

import re
from dataclasses import dataclass
from pathlib import Path

from . import markdown, roff
from .header import COMMENT, uncomment

OPTIONS = Path("core/options/table.c")
METRICS = Path("core/api/metrics.c")
STRING = r'"([^"]*)"'


@dataclass
class Option:
    name: str
    value: str
    fallback: str
    meaning: str


def options() -> list[Option]:
    text = OPTIONS.read_text().partition("sleet_option_table[] = {")[2]
    macros = re.sub(r'" \\\n *"', "", OPTIONS.with_name("options.h").read_text())  # one string each
    for macro, string in re.findall(r'#define (\w+)[\s\\]+(".*")', macros):
        text = text.replace(macro, string)
    rows = re.findall(rf"({COMMENT})?\s*\{{\{{" + r",\s*".join([STRING] * 4), text, re.S)
    if len(rows) != text.count("{{"):
        raise SystemExit(f"{OPTIONS} has a row that does not start with four strings")
    return [
        Option(name, value, fallback, f"{brief[0].upper()}{brief[1:]}. {uncomment(more)}".strip())
        for more, name, value, fallback, brief in rows
    ]


def option_table() -> str:
    rows = [(f"`{row.name}={row.value}`", row.fallback, row.meaning) for row in options()]
    return markdown.table(("option", "default", "meaning"), rows)


def option_page() -> dict[str, str]:
    prose = markdown.sections(Path("docs/options.md"))
    parts = {"description": roff.from_markdown(prose.pop("")), "options": ""}
    for row in options():
        term = roff.bold(f"{row.name}={row.value}") + roff.escape(f" (default: {row.fallback})")
        parts["options"] += roff.item(term, row.meaning)
    parts |= {heading: roff.from_markdown(text) for heading, text in prose.items()}
    parts["see also"] = roff.words("sleet(1), sleet_open(3), sleet_option_at(3)")
    name, summary = "sleet-options", "the options of generators, layouts and registries"
    source = f"{OPTIONS} and docs/options.md"
    return {f"{name}.7": roff.page(f"{name}.7", source, name, summary, parts)}


def metric_table() -> str:
    row = rf'{STRING}, "(gauge|counter)", (?:[^"]*, )?"(With share: )?([^"]*)"'
    rows = [
        (f"{'with `share`: ' if shared else ''}`sleet_{name}`", kind, text[0].upper() + text[1:])
        for name, kind, shared, text in re.findall(row, METRICS.read_text())
    ]
    return markdown.table(("metric", "type", "meaning"), rows)
