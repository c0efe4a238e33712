"""Diagnostics: what hdlss reports to the user about the data and the result."""

from dataclasses import dataclass, field
from typing import Any

from hdlss.storage.archive import Stored


@dataclass(frozen=True)
class Remark(Stored, kind="remark"):
    """A diagnostic. Programs and tests read its `kind` and `values`, never its `text`."""

    kind: str  # in lower case, such as "groups" or "near_copies"
    text: str  # whole sentences
    warning: bool = False  # whether it is a reason to doubt the result
    values: dict[str, Any] = field(default_factory=dict, hash=False)  # what `text` reports

    def __str__(self) -> str:
        return f"Warning: {self.text}" if self.warning else self.text


def add_remark(remarks: list[Remark], kind: str, text: str, /, **values: Any) -> None:
    """Append a remark that is not a warning to `remarks`, with the keywords as its `values`."""
    remarks.append(Remark(kind, text, values=values))
