"""Writes man pages. They bear no date or version, which would only go stale."""

import re
import textwrap
from collections.abc import Iterable

from .markdown import cells

MANUALS = {"1": "User Commands", "3": "Library Functions Manual", "7": "Miscellaneous"}


def escape(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return re.sub(r"[^\0-~]", lambda letter: rf"\[u{ord(letter[0]):04X}]", text)


def guard(lines: Iterable[str]) -> str:
    """Keeps a line that starts with a dot from being taken for a request."""
    return "".join(("\\&" if line.startswith(".") else "") + line + "\n" for line in lines)


def words(text: str) -> str:
    """Running text. `Code`, **stress** and sleet's names are bold, and a link is its text."""
    text = escape(re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", " ".join(text.split())))
    bold = r"`([^`]*)`|\*\*(.*?)\*\*|\b(sleet_\w+|SLEET_\w+|sleet[-\\a-z]*(?=\(\d\)))"
    text = re.sub(bold, lambda found: rf"\fB\%{found[found.lastindex or 0]}\fP", text)
    return guard(textwrap.wrap(text, 78, break_long_words=False, break_on_hyphens=False))


def paragraphs(text: str) -> str:
    return "".join(".PP\n" + words(part) for part in text.split("\n\n") if part.strip())


def item(term: str, text: str) -> str:
    """A term, which is roff already, and any number of paragraphs about it."""
    return f".TP\n{term}\n" + ".IP\n".join(map(words, text.split("\n\n")))


def bold(text: str) -> str:
    return rf"\fB{escape(text)}\fP"


def verbatim(lines: Iterable[str]) -> str:
    """Lines that are roff already."""
    return f".PP\n.EX\n{guard(lines)}.EE\n"


def from_markdown(text: str) -> str:
    page = ""
    for block in re.findall(r"^```.*?^```$|^[^\n].*?(?=\n\n|\Z)", text, re.M | re.S):
        if block.startswith("```"):
            page += verbatim(map(escape, block.splitlines()[1:-1]))
        elif block.startswith("|"):
            for term, *rest in cells(block)[1:]:
                page += item(bold(term.replace("`", "")), " ".join(rest))
        elif block.startswith("- "):
            page += "".join(".IP \\(bu 2\n" + words(point) for point in block[2:].split("\n- "))
        else:
            page += paragraphs(block)
    return page


def page(file: str, source: str, names: str, summary: str, parts: dict[str, str]) -> str:
    title, _, section = file.partition(".")
    text = f'.\\" Generated from {source}.\n'
    text += f'.TH {escape(title.upper())} {section} "" sleet "{MANUALS[section]}"\n'
    text += f".nr HY 0\n.nh\n.ad l\n.SH NAME\n{escape(names)} \\- {escape(summary)}\n"
    for heading, body in parts.items():
        if body:
            text += f".SH {heading.upper()}\n" + body.removeprefix(".PP\n")
    return text
