"""A header over rows of cells. Cells stay as typed until they are asked for as numbers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np

from hdlss.data.readers import cells, limits
from hdlss.data.readers.cells import SEPARATOR
from hdlss.data.readers.exports import Export
from hdlss.data.readers.text import sample_evenly
from hdlss.errors import InputError
from hdlss.remarks import Remark
from hdlss.utils.arrays import Floats, Mask
from hdlss.utils.text_format import quote_text

GENES_IN_ROWS = "genes-in-rows"
SAMPLES_IN_ROWS = "samples-in-rows"

Block = tuple[Floats, Mask | None]  # values, and where cells held something else

_BLOCK_CELLS = 100_000


class Table(ABC):
    def __init__(self, name: str, header: list[str], height: int) -> None:
        self.name = name
        self.header = [cell.strip() for cell in header]
        self.height = height
        self.remarks: list[Remark] = []
        # What a format may declare:
        self.orientation: str | None = None
        self.annotation: set[int] | None = None  # all columns that are not values
        self.aside: set[int] = set()  # or only some of them
        self.id_columns: list[int] = []  # the best first; otherwise the first of the annotation
        self.export: Export | None = None
        self.fields: dict[str, list[str]] = {}  # a cell per column, or per row if those are samples
        self._columns: dict[int, list[str]] = {}

    @abstractmethod
    def get_row(self, i: int) -> list[str]: ...

    @abstractmethod
    def _extract_column(self, j: int) -> list[str]: ...

    @abstractmethod
    def iterate_blocks(self, rows: Sequence[int], columns: Sequence[int]) -> Iterator[Block]:
        """Yield the values of `rows` and `columns` (in ascending order), a block of rows at a
        time.
        """

    @abstractmethod
    def select_rows(self, rows: Sequence[int]) -> Table:
        """Return a table of only `rows`, without what the format declared."""

    def get_column(self, j: int) -> list[str]:
        """Return the cells of column `j` as typed, spaces included."""
        if j not in self._columns:
            self._columns[j] = self._extract_column(j)
        return self._columns[j]

    def get_ids(self, j: int) -> list[str]:
        return [cell.strip() for cell in self.get_column(j)]

    def probe_values(self, rows: Sequence[int], columns: Sequence[int]) -> Floats:
        """Parse `rows` and `columns` leniently: '<0.01' is 0.01, and text or 'Inf' is NaN."""
        texts = [[row[j].lstrip("<>") for j in columns] for row in map(self.get_row, rows)]
        marked = [cell for row in texts for cell in row if "," in cell or "." in cell]
        mark = cells.detect_decimal_mark(sample_evenly(marked, 200))
        numbers = _parse_block(texts, mark or ".")[0]
        return np.where(np.isinf(numbers), np.nan, numbers)

    @cached_property
    def probe(self) -> list[list[str]]:
        """A few rows from all over the table."""
        max_count = min(max(30_000 // len(self.header), 3), 100)
        return [self.get_row(i) for i in sample_evenly(range(self.height), max_count)]

    def _iterate_batches(self, rows: Sequence[int]) -> Iterator[Sequence[int]]:
        step = max(1, _BLOCK_CELLS // len(self.header))
        return (rows[start : start + step] for start in range(0, len(rows), step))


class TextTable(Table):
    """Holds each row as one string, which costs no more memory than the file."""

    def __init__(self, name: str, header: list[str], lines: list[str], separator: str) -> None:
        super().__init__(name, header, len(lines))
        self.lines = lines
        self.separator = separator

    def get_row(self, i: int) -> list[str]:
        return self.lines[i].split(SEPARATOR)

    def select_rows(self, rows: Sequence[int]) -> Table:
        return TextTable(self.name, self.header, [self.lines[i] for i in rows], self.separator)

    def _extract_column(self, j: int) -> list[str]:
        after = len(self.header) - j
        if after < j:
            return [line.rsplit(SEPARATOR, after)[1] for line in self.lines]
        return [line.split(SEPARATOR, j + 1)[j] for line in self.lines]

    def iterate_blocks(self, rows: Sequence[int], columns: Sequence[int]) -> Iterator[Block]:
        mark = self._detect_decimal_mark(columns)
        before, after = columns[0], len(self.header) - 1 - columns[-1]
        within = np.asarray(columns) - before
        get_cells = (
            itemgetter(*columns) if len(columns) > 1 else itemgetter(slice(before, before + 1))
        )
        for batch in self._iterate_batches(rows):
            # Fastest: all between the first and the last column, never split into cells.
            spans = [self.lines[i].split(SEPARATOR, before)[-1] for i in batch]
            if after:
                spans = [span.rsplit(SEPARATOR, after)[0] for span in spans]
            if (values := cells.parse_numbers(SEPARATOR.join(spans), mark)) is not None:
                values = values.reshape(len(batch), -1)
                yield values if values.shape[1] == len(within) else values[:, within], None
            else:
                yield _parse_block([get_cells(self.get_row(i)) for i in batch], mark)

    def _detect_decimal_mark(self, columns: Sequence[int]) -> str | None:
        """Detect the decimal mark of `columns`, or refuse if it may be a thousands separator."""
        probed_columns = sample_evenly(columns, 200)
        marked = [
            c for row in self.probe for j in probed_columns if "." in (c := row[j]) or "," in c
        ]
        if mark := cells.detect_decimal_mark(sample_evenly(marked, 1_000)):
            return mark
        ambiguous = [cell for cell in marked if cells.is_ambiguous(cell)]
        if not ambiguous or self.separator == ",":
            return None
        if "," in ambiguous[0]:
            return "," if self.separator == ";" else None  # semicolons go with decimal commas
        # Whole numbers among cells that all have three decimals may be counts: 791 and 2.081.
        if any(row[j].strip(" 0").isdigit() for row in self.probe for j in probed_columns):
            raise InputError(
                f"{self.name}: the point in {quote_text(ambiguous[0])} may mark decimals or "
                "thousands; save the file without thousands separators, or with commas between "
                "its cells"
            )
        return "."


class ArrayTable(Table):
    """Numbers that a binary format stores as such, and some columns of text."""

    def __init__(
        self, name: str, header: list[str], numbers: Floats, text: dict[int, list[str]]
    ) -> None:
        """`numbers` has the columns that `text` has not, in order."""
        super().__init__(name, header, len(numbers))
        self.numbers = numbers
        self.text = text
        self._is_text = np.isin(np.arange(len(header)), list(text))
        self._number_index = np.cumsum(~self._is_text) - 1

    def get_row(self, i: int) -> list[str]:
        numbers = map(format_cell, self.numbers[i].tolist())
        return [
            self.text[j][i] if j in self.text else next(numbers) for j in range(len(self.header))
        ]

    def select_rows(self, rows: Sequence[int]) -> Table:
        text = {j: [cells[i] for i in rows] for j, cells in self.text.items()}
        return ArrayTable(self.name, self.header, self.numbers[list(rows)], text)

    def _extract_column(self, j: int) -> list[str]:
        if j in self.text:
            return self.text[j]
        return [format_cell(number) for number in self.numbers[:, self._number_index[j]].tolist()]

    def iterate_blocks(self, rows: Sequence[int], columns: Sequence[int]) -> Iterator[Block]:
        is_text = self._is_text[columns]
        indices = self._number_index[columns][~is_text]
        text = [self.text[j] for j in columns if j in self.text]
        for batch in self._iterate_batches(rows):
            numbers = self.numbers[batch].take(indices, axis=1)
            if not text:
                yield numbers, None
                continue
            values = np.empty((len(batch), len(columns)))
            is_text_cell = np.zeros(values.shape, dtype=bool)
            values[:, ~is_text] = numbers
            values[:, is_text], found = _parse_block([[c[i] for c in text] for i in batch], ".")
            is_text_cell[:, is_text] = False if found is None else found
            yield values, is_text_cell

    def probe_values(self, rows: Sequence[int], columns: Sequence[int]) -> Floats:
        numbers = np.vstack([block for block, _ in self.iterate_blocks(rows, columns)], dtype=float)
        return np.where(np.isinf(numbers), np.nan, numbers)


def build_gene_table(
    name: str, ids: dict[str, list[str]], samples: list[str], numbers: Floats
) -> ArrayTable:
    """Build a table with the columns of gene `ids`, and a column of `numbers` per sample."""
    table = ArrayTable(name, [*ids, *samples], numbers, dict(enumerate(ids.values())))
    table.orientation, table.annotation = GENES_IN_ROWS, set(range(len(ids)))
    return table


def convert_frame(name: str, frame: Any) -> ArrayTable:
    """Convert a data frame to a table, with its index as the first column unless it is a range."""
    import pandas as pd

    limits.check_shape(name, *frame.shape)
    if not isinstance(frame.index, pd.RangeIndex):
        frame = frame.rename_axis([n or "" for n in frame.index.names])
        frame = frame.reset_index(allow_duplicates=True)
    is_number = np.array([dtype.kind in "iuf" for dtype in frame.dtypes])
    text = {
        j: ["" if pd.isna(cell) else format_cell(cell) for cell in frame.iloc[:, j].tolist()]
        for j in np.flatnonzero(~is_number).tolist()
    }
    numbers = frame.loc[:, is_number].to_numpy(float, na_value=np.nan)
    return ArrayTable(name, list(map(str, frame.columns)), numbers, text)


def format_cell(value: object) -> str:
    """Format a typed cell as text: 7 for 7.0, and "" for a missing value."""
    if isinstance(value, float):
        return "" if value != value else repr(value).removesuffix(".0")
    return "" if value is None else str(getattr(value, "value", value))  # a workbook's error


def _parse_block(rows: Sequence[Sequence[str]], mark: str | None) -> Block:
    """Parse `rows` at once if all cells are plain numbers, or else cell by cell."""
    values = cells.parse_numbers(SEPARATOR.join(map(SEPARATOR.join, rows)), mark)
    if values is not None:
        return values.reshape(len(rows), -1), None
    distinct = {cell: cells.parse_number(cell, mark) for cell in set().union(*rows)}
    numbers = np.array([[distinct[cell] for cell in row] for row in rows], dtype=object)
    return numbers.astype(np.float64), np.equal(numbers, np.array(None))
