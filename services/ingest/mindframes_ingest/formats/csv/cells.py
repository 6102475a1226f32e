"""Parsing chosen columns out of a piece of CSV text whose rows may be ragged."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from mindframes_ingest.formats.stored import FormatError
from mindframes_shared.formats.tables import Layout, column_name

Kind = Literal["value", "number", "iso", "text"]
# Numbers are floats with NaN for a blank, ISO times are seconds, and text indexes `Cells.words`.
_TYPES = {
    "value": (pa.float32(), np.float32),
    "number": (pa.float64(), np.float64),
    "iso": (pa.timestamp("ns"), np.int64),
    "text": (pa.dictionary(pa.int32(), pa.string()), np.int32),
}
SUMMARY_ROW = r"\W*(?:total|sum|mean|average)"  # as a spreadsheet's user adds under a table
NUMBER = re.compile(r"[-+]?\d+([.,]\d*)?([eE][-+]?\d+)?")
_BLANKS = frozenset({"", "-", "na", "n/a", "#n/a", "null", "none"})


@dataclass
class Cells:
    """One column. For text, `values` index `words`."""

    values: NDArray[Any]
    words: list[str]


class BadCellError(FormatError):
    """A cell that should be a number and is not. `line` counts from 1 within the piece."""

    def __init__(self, line: int, cell: str) -> None:
        self.line, self.cell = line, cell


def parse_cells(
    piece: bytes, layout: Layout, kinds: dict[int, Kind], check_line: Callable[[str], None] = lambda _: None
) -> dict[int, Cells]:
    """The columns at the positions in `kinds`, from UTF-8.

    Arrow takes the rows of the commonest width. The rest, or all if Arrow stumbles, go to `check_line` and
    are tidied first.
    """
    odd_rows: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        odd_rows[row.number - 1] = row.text
        return "skip"

    try:
        # Rows too short to hold a number may be another table's, which Arrow must not take for blank.
        first_number = min((place for place, kind in kinds.items() if kind != "text"), default=0)
        width = max(_commonest_width(piece, layout.separator), first_number + 1)
        cells = _parse(piece, layout.separator, layout.decimal_comma, width, kinds, set_aside)
        if odd_rows:
            places = np.fromiter(odd_rows, np.int64) - np.arange(len(odd_rows))
            for column, odd in _parse_tidied(odd_rows.values(), layout, kinds, check_line).items():
                usual = cells[column]
                shifted = odd.values + len(usual.words) if kinds[column] == "text" else odd.values
                cells[column] = Cells(np.insert(usual.values, places, shifted), usual.words + odd.words)
    except (pa.ArrowInvalid, BadCellError):
        return _parse_tidied(map(bytes.decode, piece.splitlines()), layout, kinds, check_line)
    return cells


def _commonest_width(piece: bytes, separator: str) -> int:
    middle = len(piece) // 2
    lines = piece[middle : middle + 16_000].splitlines()[1:-1] or piece[:16_000].splitlines() or [b""]
    unquoted = (re.sub(rb'"[^"]*"', b"", line) if b'"' in line else line for line in lines)
    return Counter(line.count(separator.encode()) for line in unquoted).most_common(1)[0][0] + 1


def _parse(
    piece: bytes,
    separator: str,
    decimal_comma: bool,
    width: int,
    kinds: dict[int, Kind],
    on_odd_row: object = None,
) -> dict[int, Cells]:
    table = arrow_csv.read_csv(
        pa.BufferReader(piece),
        arrow_csv.ReadOptions(
            column_names=[str(column) for column in range(width)],
            use_threads=False,
            block_size=len(piece) + 1,
        ),
        arrow_csv.ParseOptions(delimiter=separator, invalid_row_handler=on_odd_row),
        arrow_csv.ConvertOptions(
            column_types={str(column): _TYPES[kind][0] for column, kind in kinds.items()},
            include_columns=[str(column) for column in kinds],
            include_missing_columns=True,
            null_values=[""],
            decimal_point="," if decimal_comma else ".",
        ),
    )
    return {column: _to_cells(table[str(column)], kind) for column, kind in kinds.items()}


def _to_cells(column: pa.ChunkedArray, kind: Kind) -> Cells:
    # Straight from the buffers: Arrow's own conversions import pandas or its compute module.
    array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    dtype = _TYPES[kind][1]
    words = ["", *array.dictionary.to_pylist()] if kind == "text" else []
    valid_bits, data = array.buffers()[:2]
    values = np.frombuffer(data, dtype, len(array)) if len(array) else np.empty(0, dtype)
    values = values / 1e9 if kind == "iso" else values + 1 if kind == "text" else values
    if array.null_count:
        valid = np.unpackbits(np.frombuffer(valid_bits, np.uint8), count=len(array), bitorder="little")
        values = np.where(valid, values, 0 if kind == "text" else np.nan)
    return Cells(values, words)


def _parse_tidied(
    lines: Iterable[str], layout: Layout, kinds: dict[int, Kind], check_line: Callable[[str], None]
) -> dict[int, Cells]:
    """Rewrite each line as one clean row of the wanted cells."""
    tidy = io.StringIO()
    writer = csv.writer(tidy)
    for number, line in enumerate(lines, 1):
        check_line(line)
        if '"' in line:
            row = next(csv.reader([line], delimiter=layout.separator, skipinitialspace=True))
        else:
            row = line.split(layout.separator)
        texts = [row[column].strip() if column < len(row) else "" for column in kinds]
        cells = [_tidy_cell(text, kind) for text, kind in zip(texts, kinds.values(), strict=True)]
        if None in cells:
            # A repeated header, a footer or a comment is not data; a sample with a broken cell is.
            is_header = tuple(map(column_name, row))[:2] == layout.names[:2]
            numbers = [
                cell for cell, kind in zip(cells, kinds.values(), strict=True) if cell and kind != "text"
            ]
            if len(numbers) > 1 and not is_header and not re.match(SUMMARY_ROW, line, re.I):
                raise BadCellError(number, texts[cells.index(None)])
            cells = [""] * len(kinds)
        writer.writerow(cells)
    parsed = _parse(
        tidy.getvalue().encode() or b"\n", ",", False, len(kinds), dict(enumerate(kinds.values()))
    )
    return dict(zip(kinds, parsed.values(), strict=True))


def _tidy_cell(text: str, kind: Kind) -> str | None:
    if kind == "text":
        return text
    if text.lower() in _BLANKS:
        return ""
    try:
        if kind == "iso":
            time = datetime.fromisoformat(text)
            return time.replace(tzinfo=None).isoformat() if 1970 <= time.year < 2200 else ""
        return repr(float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-")))
    except ValueError:
        return None
