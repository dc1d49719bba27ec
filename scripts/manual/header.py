"""A man page for each section of sleet.h, and the table of errors."""

import re
from dataclasses import dataclass
from pathlib import Path

from . import roff
from .markdown import table

COMMENT = r"/\*(?:(?!\*/).)*\*/"
FUNCTION = r"\b(sleet_\w+)\("


def uncomment(comment: str) -> str:
    """The comment's paragraphs, each on one line."""
    text = re.sub(r"^ *\*(?!/) ?", "", comment.strip()[2:-2], flags=re.M)
    return "\n\n".join(" ".join(part.split()) for part in text.split("\n\n"))


@dataclass
class Block:
    """Lines between blank ones: a comment, declarations, or both."""

    comment: str
    code: str

    @property
    def functions(self) -> list[str]:
        return re.findall(FUNCTION, re.sub(COMMENT, "", self.code, flags=re.S))


def blocks(text: str) -> list[Block]:
    found = []
    for lines in text.strip().split("\n\n"):
        comment = re.match(COMMENT, lines, re.S)
        above = comment[0] if comment else ""
        found.append(Block(uncomment(above), lines.removeprefix(above).strip("\n")))
    return found


class Header:
    def __init__(self) -> None:
        text = Path("core/include/sleet.h").read_text()
        self.conventions = blocks(text)[0].comment.partition("\n\n")[2]
        body = text.partition("#pragma GCC visibility pop")[0].replace(" SLEET_DIRECT;", ";")
        pieces = re.split(r"^/\* ---- (.*?) -+ \*/$", body, flags=re.M)[1:]
        self.sections = dict(zip(pieces[::2], map(blocks, pieces[1::2])))
        self.errors = {
            name: uncomment(comment)
            for comment, name in re.findall(rf"({COMMENT})\s+(SLEET_E\w+) = -", body, re.S)
        }

    def error_table(self) -> str:
        rows = [(f"`{name}`", text) for name, text in self.errors.items()]
        return table(("code", "cause, and what to do"), rows)

    def pages(self) -> dict[str, str]:
        """Each is named after its first function."""
        names = {
            title: [name for block in section for name in block.functions]
            for title, section in self.sections.items()
        }
        pages = {}
        for title, own in names.items():
            others = [f"{other[0]}(3)" for other in names.values() if other is not own]
            parts = self.parts(self.sections[title])
            parts["see also"] = roff.words(", ".join(["sleet(1)", *others, "sleet-options(7)"]))
            summary = title[0].lower() + title[1:] if title[1].islower() else title
            file = f"{own[0]}.3"
            pages[file] = roff.page(file, "core/include/sleet.h", ", ".join(own), summary, parts)
        return pages

    def parts(self, section: list[Block]) -> dict[str, str]:
        prototypes = [roff.bold("#include <sleet.h>"), ""]
        description = types = ""
        for block in section:
            code = [roff.escape(line) for line in block.code.splitlines()]
            if block.functions:
                if not block.comment:
                    raise SystemExit(f"sleet.h says nothing about {block.functions[0]}")
                prototypes += [re.sub(FUNCTION, r"\\fB\1\\fP(", line) for line in code]
                term = ", ".join(roff.bold(name) + "()" for name in block.functions)
                description += roff.item(term, block.comment)
            elif not code:
                description += roff.paragraphs(block.comment)
            elif "SLEET_EINVAL =" not in block.code:
                types += roff.paragraphs(block.comment) + roff.verbatim(code)

        said = " ".join(block.comment + block.code for block in section)
        errors = [
            roff.item(roff.bold(name), text) for name, text in self.errors.items() if name in said
        ]
        link = roff.paragraphs("Link with `pkg-config --cflags --libs sleet`.")
        return {
            "synopsis": roff.verbatim(prototypes) + link,
            "description": description,
            "types": types,
            "errors": "".join(errors),
            "notes": roff.paragraphs(self.conventions),
        }
