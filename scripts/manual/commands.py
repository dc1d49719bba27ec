"""A man page for each command, from its --help and its section of docs/commands.md."""

import re
import subprocess
from pathlib import Path

from . import markdown, roff

HELP_COLUMN = 30  # of common/help.c, which leaves a single space after a long flag


def items(lines: list[str]) -> list[tuple[str, str]]:
    """The terms of an indented list, each with its text."""
    found: list[tuple[str, str]] = []
    for line in lines:
        if line.startswith(" " * 8):
            term, text = found.pop()
            found.append((term, f"{text} {line.strip()}"))
            continue
        term, _, text = line.strip().partition("  ")
        if not text and line[HELP_COLUMN - 1 : HELP_COLUMN] == " ":
            term, text = line[:HELP_COLUMN].strip(), line[HELP_COLUMN:]
        found.append((term, text.strip()))
    return found


class Help:
    def __init__(self, programs: Path, command: str) -> None:
        program, *words = command.split()
        text = subprocess.check_output([str(programs / program), *words, "--help"], text=True)
        # What follows is Google Benchmark's, and differs between its versions.
        text = text.partition("Google Benchmark's flags:")[0]
        usage, summary, *blocks = text.strip().split("\n\n")
        self.usage = usage.partition(" ")[2]
        summary = re.sub(rf"^{command}:? |\.$", "", summary)
        self.summary = summary[0].lower() + summary[1:]
        self.prose: list[str] = []
        self.lists: dict[str, list[tuple[str, str]]] = {}
        for block in blocks:
            lines = block.splitlines()
            if not lines[-1].startswith(" "):
                self.prose.append(block)
            elif lines[0].startswith(" "):
                self.lists["Flags"] = items(lines)
            else:
                self.lists[lines[0].rstrip(":")] = items(lines[1:])


def subcommands(programs: Path) -> dict[str, str]:
    return {f"sleet {name}": job for name, job in Help(programs, "sleet").lists["Commands"]}


def page(programs: Path, command: str, others: list[str]) -> str:
    notes = markdown.sections(Path("docs/commands.md"))
    said = Help(programs, command)
    name = command.replace(" ", "-")
    options = [term.split()[0] for term, _ in said.lists.pop("Library options", [])]
    parts = {
        "synopsis": roff.words(f"`{command}`{said.usage.removeprefix(command)}"),
        "description": roff.paragraphs("\n\n".join(said.prose)),
    }
    for heading, entries in said.lists.items():
        parts[heading] = "".join(roff.item(roff.bold(term), text) for term, text in entries)
    if options:
        flags = ", ".join(f"`{flag}`" for flag in options)
        parts["Flags"] += roff.paragraphs(f"Also these of sleet-options(7): {flags}.")

    related = ["sleet(1)"]
    if command == "sleet":
        parts["description"] = roff.from_markdown(notes[""])
        related = [other.replace(" ", "-") + "(1)" for other in others if other != command]
    parts["notes"] = roff.from_markdown(notes.get(command, ""))
    if "Exit status:" not in parts["description"]:
        parts["exit status"] = roff.from_markdown(notes["Exit status"])
    parts["see also"] = roff.words(", ".join([*related, "sleet_open(3)", "sleet-options(7)"]))
    return roff.page(f"{name}.1", "--help and docs/commands.md", name, said.summary, parts)


def pages(programs: Path, names: list[str]) -> dict[str, str]:
    commands = [*(subcommands(programs) if "sleet" in names else []), *names]
    return {each.replace(" ", "-") + ".1": page(programs, each, commands) for each in commands}


def table(programs: Path) -> str:
    rows = [(f"`{command}`", job) for command, job in subcommands(programs).items()]
    return markdown.table(("command", "job"), rows)
