"""Interpretation of an event column: which of its values mean an event, and which censoring."""

import re
from collections.abc import Sequence

from hdlss.errors import InputError
from hdlss.tasks.shared.cells import parse_numbers
from hdlss.utils.text_format import format_quoted_list, quote_text

_EVENT = (
    r"dead|death|died|deceased|expired|events?|fail(ed|ure)|relapsed?|recurre(d|nce|nt)"
    r"|progress(ed|ion)|metasta(sis|ses|tic)"
)
_NEGATED = re.compile(rf"(no|non|not|without) ?({_EVENT})|({_EVENT}|disease) ?free")
_CENSORED = re.compile(
    r"(alive|living|censored|lost to follow ?up)( (with|without|no|tumou?r|disease)\b.*)?"
)
# Death from another cause is an event for overall survival only, so it is left ambiguous.
_OBSERVED = re.compile(
    rf"({_EVENT})( (or )?({_EVENT}))*( (of|with|from) (disease|tumou?r|cancer))?"
)
_ANSWERS = dict.fromkeys(["yes", "y", "true", "t"], True) | dict.fromkeys(
    ["no", "n", "false", "f"], False
)
# In a column with such a name, 1 or "yes" may mean that there was no event.
_INVERTED_NAME = re.compile(r"(?<!li)cens|cnsr|alive|living|surviv(ed|or)", re.IGNORECASE)


def interpret_event_codes(cells: Sequence[str], column_name: str = "") -> dict[str, bool]:
    """Map each distinct one of `cells` to whether it means an event.

    Accepts 0/1, R's 1/2, yes/no, true/false, words such as dead/alive, and cBioPortal's
    ``1:DECEASED``. Anything else raises an InputError, as do bare codes if `column_name` suggests
    that they are inverted.
    """
    codes = sorted(set(cells))
    numbers = parse_numbers([code.replace(",", ".") for code in codes]).tolist()
    by_number = (
        {1.0: False, 2.0: True} if set(numbers) in ({2}, {1, 2}) else {0.0: False, 1.0: True}
    )
    meanings = {
        code: by_number.get(number, _interpret_text(code))
        for code, number in zip(codes, numbers, strict=True)
    }
    advice = "write 1 or 'event' for an event, and 0 or 'censored' for a censored time"
    if unknown := [code for code in codes if meanings[code] is None]:
        raise InputError(
            f"the event column has the values {format_quoted_list(codes, 8)}, and it is unclear "
            f"whether {quote_text(unknown[0])} is an event; {advice}"
        )
    if None in map(interpret_status_word, codes) and _INVERTED_NAME.search(column_name):
        raise InputError(
            f"the event column is named {quote_text(column_name)}, so its values "
            f"{format_quoted_list(codes)} may mark either the events or the censored times; name "
            f"it 'event', and {advice}"
        )
    return {code: bool(meaning) for code, meaning in meanings.items()}


def interpret_status_word(cell: str) -> bool | None:
    """Return whether `cell`, such as "Dead" or "0:LIVING", names an event; None if unclear."""
    text = " ".join(re.findall(r"[a-z]+", cell.casefold()))
    if _NEGATED.fullmatch(text) or _CENSORED.fullmatch(text):
        return False
    return True if _OBSERVED.fullmatch(text) else None


def _interpret_text(cell: str) -> bool | None:
    """Interpret an answer, a status word, or a word after a code, which must agree with it."""
    meaning = _ANSWERS.get(cell.strip().casefold(), interpret_status_word(cell))
    if not (prefix := re.match(r"\s*([01])\s*:", cell)):
        return meaning
    return prefix[1] == "1" if meaning in (None, prefix[1] == "1") else None
