"""The glossary terms, references and checklist items that a page uses and then lists."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from markupsafe import Markup

TEMPLATE_DIRECTORY = Path(__file__).parent / "templates"


def _read_markdown_table(name: str) -> list[Any]:
    """Read the body rows of the Markdown table in the template file `name`."""
    lines = re.findall(
        r"^\| (.*) \|$", (TEMPLATE_DIRECTORY / name).read_text("utf-8"), re.MULTILINE
    )
    return [line.split(" | ") for line in lines[1:]]


class Entry(NamedTuple):
    anchor: str
    name: str
    definition: str


class Glossary:
    """Links a term to its definition in docs/glossary.md when called, and records it as used."""

    def __init__(self) -> None:
        self._entries = {
            name.casefold(): Entry("term-" + re.sub(r"\W+", "-", name.lower()), name, definition)
            for name, definition in _read_markdown_table("glossary.md")
        }
        self._used: set[str] = set()

    def __call__(self, name: str, text: str = "") -> Markup:
        self._used.add(key := name.casefold())
        entry = self._entries[key]
        link = Markup('<a class="term" href="#{}" title="{}">{}</a>')
        return link.format(entry.anchor, entry.definition, text or name)

    @property
    def used(self) -> list[Entry]:
        return [self._entries[key] for key in sorted(self._used)]


class TripodChecklist:
    """Records which items of tripod.md the methods text covers. Marking an item prints nothing."""

    def __init__(self) -> None:
        self._topics = dict(_read_markdown_table("tripod.md"))
        self._statuses = dict.fromkeys(self._topics, "open")

    def cover(self, *items: str) -> str:
        """Mark `items` as covered."""
        self._statuses |= dict.fromkeys(items, "covered")
        return ""

    def cover_partly(self, *items: str) -> str:
        """Mark `items` as partial: the authors must add what a run cannot know."""
        self._statuses |= dict.fromkeys(items, "partial")
        return ""

    def select(self, status: str) -> list[tuple[str, str]]:
        """List the items that are "covered", "partial" or "open", each with its topic."""
        return [(item, self._topics[item]) for item, s in self._statuses.items() if s == status]


class Reference(NamedTuple):
    authors: str
    title: str
    source: str
    doi: str


@dataclass
class Citations:
    """Cites entries of references.md by their short names when called, and records them as used."""

    _references: dict[str, Reference] = field(
        default_factory=lambda: {
            name: Reference(*rest) for name, *rest in _read_markdown_table("references.md")
        }
    )
    _used: set[str] = field(default_factory=set)

    def __call__(self, *names: str) -> str:
        self._used.update(names)
        return "; ".join(names)

    @property
    def used(self) -> list[Reference]:
        return [self._references[name] for name in sorted(self._used)]
