"""Formatting of numbers and users' text for messages: short, single-line and terminal-safe."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice


def escape_unprintable(text: str) -> str:
    """Replace line breaks and control characters in `text` with escape sequences."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def quote_text(text: str) -> str:
    """Quote `text`, eliding the middle of a long one, as paths differ at the end."""
    return f"'{escape_unprintable(text if len(text) <= 80 else f'{text[:30]}...{text[-47:]}')}'"


def format_quoted_list(texts: Iterable[str], max_count: int = 5) -> str:
    """Quote the first `max_count` texts, and count the remainder."""
    remaining = iter(texts)
    shown = ", ".join(map(quote_text, islice(remaining, max_count)))
    omitted_count = sum(1 for _ in remaining)
    return f"{shown} and {omitted_count:,} more" if omitted_count else shown or "none"


def format_count(number: int, noun: str) -> str:
    """Format `number` with `noun` in the singular or plural."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def suggest_name(query: str, names: Iterable[str]) -> str:
    """Return the closest of `names` to `query`, or list them, to end an error message."""
    by_key = {name.casefold(): name for name in names if name}
    nearest = get_close_matches(query.casefold(), by_key, n=1)
    if nearest:
        return f"did you mean {quote_text(by_key[nearest[0]])}?"
    return f"there are: {format_quoted_list(by_key.values(), 20)}"


def format_decimal(value: float, digits: int) -> str:
    """Format `value` with `digits` decimals; summation error does not affect ties."""
    text = f"{round(round(float(value), 9), digits) + 0:,.{digits}f}"
    return {"nan": "undefined"}.get(text, text).replace("inf", "∞").replace("-", "−")


def format_percentage_points(share: float, digits: int = 1) -> str:
    """Format `share` as a percentage without the % sign."""
    return format_decimal(100 * share, digits)


def format_percent(share: float, digits: int = 1) -> str:
    """Format `share` as a percentage, or as a dash if it is NaN."""
    return "–" if share != share else f"{format_percentage_points(share, digits)}%"


def format_percent_interval(interval: Iterable[float]) -> str:
    """Format a share and its 95% confidence limits as percentages."""
    value, low, high = map(format_percent, interval)
    return f"{value} (95% CI {low} to {high})"


def join_with_and(items: Iterable[object]) -> str:
    """Join `items` as in "a, b and c"."""
    *first, last = map(str, items)
    return f"{', '.join(first)} and {last}" if first else last
