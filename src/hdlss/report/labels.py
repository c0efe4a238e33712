"""Shorten user-supplied names for a figure or a narrow column."""

import re
from collections.abc import Sequence
from itertools import takewhile

from hdlss.utils.text_format import escape_unprintable

MAX_LABEL_LENGTH = 22


def truncate_label(name: str, max_length: int = MAX_LABEL_LENGTH) -> str:
    """Shorten `name` to `max_length`, keeping both ends, since either may distinguish it."""
    name, half = escape_unprintable(name), max_length // 2
    return name if len(name) <= max_length else f"{name[: half - 1]}…{name[-half:]}"


def abbreviate_labels(names: Sequence[str], max_length: int = MAX_LABEL_LENGTH) -> list[str]:
    """Shorten `names` to `max_length`, and keep them distinct.

    Long names first lose the words that they share with others. If two labels still collide, all
    are numbered.
    """
    words = {name: re.findall(r"[^\W_]+|[\W_]+", name) for name in names if len(name) > max_length}
    labels = []
    for name in names:
        similar = [
            other for other in words.values() if name in words and other[0] == words[name][0]
        ]
        labels.append(
            truncate_label(
                _strip_common_affixes(words[name], similar, max_length) if similar[1:] else name,
                max_length,
            )
        )
    if len(set(labels)) < len(set(names)):
        return [f"{number}. {name}" for number, name in enumerate(labels, 1)]
    return labels


def _strip_common_affixes(words: list[str], similar: list[list[str]], max_length: int) -> str:
    """Strip the prefix and suffix that `words` shares with `similar`, keeping what fits before."""
    start = _count_common_words(similar)
    end = len(words) - _count_common_words([other[start:][::-1] for other in similar])
    while start > 2 and len("".join(words[start - 2 : end])) <= max_length - 2:
        start -= 2  # a word and what follows it
    return f"…{''.join(words[start:end]).strip()}{'…' if end < len(words) else ''}"


def _count_common_words(names: list[list[str]]) -> int:
    """Count the leading words that all of `names` have in common."""
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*names, strict=False))))
