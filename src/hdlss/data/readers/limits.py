"""Size limits on the input."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps

from hdlss.errors import InputError

MAX_SAMPLES = 100_000
MAX_FEATURES = 2_000_000
MAX_VALUES = 1_000_000_000  # 8 GB in memory
MAX_BYTES = 10_000_000_000  # of text, once decompressed
MAX_WORKSHEET_CELLS = 50_000_000
MAX_SHEET_CELLS = 10_000_000  # of a sample sheet
MAX_SHEET_BYTES = 200_000_000
MAX_LINE = 100_000_000  # characters
MAX_EXPANSION = 250  # of compressed data, once it is beyond SMALL bytes
MAX_UNCHECKED_BYTES = 200_000_000


def check_limit(name: str, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise InputError(
            f"{name} has more than {limit:,} {unit}, which is the limit; give a part of it"
        )


def check_shape(name: str, rows: int, columns: int, *, is_sheet: bool = False) -> None:
    """Refuse a table that is too large whichever way round it is."""
    margin = 1_000  # for headers and annotation
    if is_sheet:
        check_limit(f"the sample sheet {name}", rows * columns, MAX_SHEET_CELLS, "cells")
    check_limit(name, max(rows, columns) - margin, MAX_FEATURES, "rows or columns")
    check_limit(name, rows * columns, MAX_VALUES, "values")


def check_bytes(name: str, size: int, compressed_size: int, *, is_sheet: bool = False) -> None:
    """Refuse `size` bytes, decompressed from `compressed_size`, if they exceed a limit."""
    if is_sheet:
        check_limit(f"the sample sheet {name}", size, MAX_SHEET_BYTES, "bytes")
    check_limit(name, size, MAX_BYTES, "bytes")
    if size > max(MAX_UNCHECKED_BYTES, MAX_EXPANSION * compressed_size):
        raise InputError(
            f"{name} unpacks to more than {MAX_EXPANSION} times its size, which is the limit; "
            "check that it is the file you mean, and if so save it without compression"
        )


def translate_memory_error[**P, T](read: Callable[P, T]) -> Callable[P, T]:
    """Wrap `read` so that a MemoryError becomes an InputError."""

    @wraps(read)
    def read_guarded(*args: P.args, **options: P.kwargs) -> T:
        with suppress(MemoryError):  # leaving the block frees what was read
            return read(*args, **options)
        raise InputError(
            "there is not enough memory to read the input; give a part, or more memory"
        )

    return read_guarded
