"""From a delimited file to text cells: find the header and the separator, keep the row numbers."""

import csv
import gzip
import re
import warnings
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO

import pandas as pd

from vidrec_lab.collection.intake.cells import Sheet, column_names, letters
from vidrec_lab.sources.tables.rows import FILLER, check_rows
from vidrec_lab.support.errors import InputError

MAX_BYTES = 4 << 30
MAX_LINES = 50_000_000
MAX_COLUMNS = 20_000
HEADER_WITHIN = 30  # lines
_UNNAMED = "unnamed:_"  # and its position, as pandas calls a column without a header
# What pandas and R call the row numbers that they saved, or read back and saved again.
_ROW_NUMBERS = re.compile(rf"{_UNNAMED}0(\.\d+)*|index|level_0|\.\.\.1")
_LEFT_OUT = "left out"  # no column's name has a space
_SEPARATORS = ",;\t|"
_LONGEST_HEADER = 1 << 20
_NAMES_SOUGHT = 50  # of the header's, in the search for a second header
_CHUNK_ROWS = 100_000
_SAVE_AS = 'is not UTF-8 text; save it as UTF-8 (in Excel, as "CSV UTF-8")'


@contextmanager
def open_text(path: Path, encoding: str = "utf-8-sig") -> Iterator[IO[str]]:
    """A UTF-8 file, gzipped or not, with or without a BOM. Call `check_size` first."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding) as file:
            yield file
    except UnicodeDecodeError as error:
        raise InputError(f"{path} {_SAVE_AS}") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file: {error}") from error


def check_size(path: Path, most: int | None = None) -> None:
    """Refuse a file that is too large once unpacked, or is not text, before any is parsed."""
    most = most or MAX_BYTES
    too_large = InputError(f"{path} holds over {most / 2**30:g} GiB, the limit for one file")
    if path.stat().st_size > most:
        raise too_large
    if not path.is_file():  # a pipe can be read only once
        return
    size = lines = 0
    with open_text(path, "latin-1") as file:  # a character for each byte
        while block := file.read(1 << 22):
            size, lines = size + len(block), lines + block.count("\n")
            if "\0" in block:
                raise InputError(f"{path} {_SAVE_AS}")
            if size > most:
                raise too_large
            if lines > MAX_LINES:
                raise InputError(f"{path} has over {MAX_LINES:,} lines, the limit for one file")


def _names(line: str, separator: str, known: Sequence[str]) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return column_names(cells, known)


def _aliased(names: list[str], aliases: Mapping[str, str]) -> list[str]:
    """The names under their aliases. A column whose name an alias takes is left out."""
    ours = {letters(theirs): name for theirs, name in aliases.items()}
    taken = {ours.get(letters(name)) for name in names}
    renamed = [ours.get(letters(name), "" if name in taken else name) for name in names]
    return [_LEFT_OUT if old and not new else new for old, new in zip(names, renamed, strict=True)]


def _find_header(
    file: IO[str],
    name: Path,
    required: Sequence[str],
    known: Sequence[str],
    aliases: Mapping[str, str],
    separators: str,
) -> tuple[int, str, list[str]]:
    """The header's line number, separator and own names. The file is left just after it."""
    closest: tuple[tuple[int, int], list[str]] = ((0, 0), [])
    lines = iter(lambda: file.readline(_LONGEST_HEADER), "")
    for number, line in enumerate(islice(lines, HEADER_WITHIN), 1):
        # `video_id;;` also reads as one name between commas, so the most cells come first.
        marks = separators.strip() if set(line) & set(_SEPARATORS) else separators
        splits = {separator: _names(line, separator, known) for separator in marks}
        for separator, names in sorted(splits.items(), key=lambda split: -len(split[1])):
            found = len(set(required).intersection(_aliased(names, aliases)))
            if found == len(required) and any(names):
                return number, separator, names
            if (fit := (found, sum(map(bool, names)))) > closest[0]:
                closest = fit, names
    if not closest[1]:
        raise InputError(f"{name} is empty; it needs a header with {', '.join(required)}")
    missing = ", ".join(sorted(set(required).difference(_aliased(closest[1], aliases))))
    raise InputError(
        f"{name} has no column {missing}; its header seems to be {', '.join(closest[1])[:120]!r};"
        " --map can rename a column or the file"
    )


def read_sheet(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] | None = None,
    *,
    headless: str = "",
    aliases: Mapping[str, str] | None = None,
    atomic: bool = False,
) -> Sheet:
    """Read the `required` and `optional` columns, or all of them if `optional` is None.

    A file that has no header, only the `required` columns, gives its separator as `headless`.
    `aliases` gives the name for a column under another header, or "" to leave it out.
    In RecBole's `atomic` files, spaces may separate cells, and between tabs a quote is a letter.
    """
    aliases, separators = aliases or {}, _SEPARATORS + " " * atomic
    check_size(path)
    known = [*required, *(optional or ())]
    with open_text(path) as file:
        if headless:
            header, separator, own = 0, headless, list(required)
        else:
            header, separator, own = _find_header(file, path, required, known, aliases, separators)
        names = _aliased(own, aliases)
        if len(names) > MAX_COLUMNS:
            raise InputError(f"{path} has over {MAX_COLUMNS:,} columns, the limit")
        if optional is None:
            names[1:] = [name or f"{_UNNAMED}{at}" for at, name in enumerate(names[1:], 1)]
        kept = {at: n for at, n in enumerate(names) if n and (optional is None or n in known)}
        kept = {at: name for at, name in kept.items() if name != _LEFT_OUT}
        if (twice := pd.Index(kept.values())).has_duplicates:
            raise InputError(f"{path} has two columns named {twice[twice.duplicated()][0]}")
        width = max((at for at, name in enumerate(names) if name), default=0) + 1
        chunks, doubtful, literal = [], False, atomic and separator == "\t"
        for rows in _chunks(file, str(path), header, separator, names, literal):
            doubtful = doubtful or _may_be_broken(rows, width)
            chunks.append(pd.DataFrame({name: rows[at].str.strip() for at, name in kept.items()}))
    if doubtful:
        least = max(map(names.index, required), default=0) + 1
        with open_text(path) as file:
            lines = (line.replace('"', "") if literal else line for line in file)
            check_rows(islice(lines, header, None), str(path), header + 1, separator, width, least)
    cells = pd.concat(chunks) if chunks else pd.DataFrame(columns=list(kept.values()), dtype=str)
    unread = tuple(name for name in names if name not in ("", _LEFT_OUT) and name not in cells)
    # A first column without a header holds row numbers; an empty one is a trailing separator.
    idle = [n for n in cells if n.startswith(_UNNAMED) and cells[n].eq("").all()]
    idle += filter(_ROW_NUMBERS.fullmatch, cells)
    headers = {name: own[at] or name for at, name in kept.items()}
    cells = _without_filler(cells.drop(columns=idle), str(path), required, own, headers)
    aliased = tuple(theirs for theirs in aliases if letters(theirs) in map(letters, own))
    return Sheet(str(path), cells, separator, unread, aliased)


def _unquoted(cells: pd.Series) -> pd.Series:
    """A spreadsheet quotes whole cells. `"Stage Nights" Owls` keeps its quotes."""
    whole = cells.str.fullmatch('"(?:[^"]|"")*"')
    return cells.mask(whole, cells.str.slice(1, -1).str.replace('""', '"'))


def _may_be_broken(rows: pd.DataFrame, width: int) -> bool:
    """Whether a row ends in an empty cell or spans lines; only then is a second reading needed."""
    if (rows[width - 1].eq("") & rows[0].ne("")).any():
        return True
    return any(rows[at].str.contains("\n", regex=False).any() for at in rows)


def _chunks(
    file: IO[str], name: str, header: int, separator: str, names: list[str], literal: bool
) -> Iterator[pd.DataFrame]:
    def too_many(row: int) -> InputError:
        cause = f"has more cells than the header; put text that holds {separator!r} in quotes"
        return InputError(f"{name}, row {row}: {cause}")

    # A spare column takes a trailing separator, and shows a row that has run over.
    spare = len(names)
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            for rows in pd.read_csv(
                file,
                sep=separator,
                names=range(spare + 1),
                index_col=False,
                dtype=str,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                chunksize=_CHUNK_ROWS,
                low_memory=False,
                quoting=csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL,
            ):
                rows.index += header + 1
                if (over := rows[spare] != "").any():
                    raise too_many(over.idxmax())
                yield rows.apply(_unquoted) if literal else rows
    except pd.errors.EmptyDataError:
        return
    except pd.errors.ParserWarning:  # pandas only warns of the first row
        raise too_many(header + 1) from None
    except pd.errors.ParserError as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise too_many(header + int(line[1])) from error
        if line := re.search(r"inside string starting at row (\d+)", str(error)):
            row = header + int(line[1]) + 1
            raise InputError(f"{name}, row {row}: a quote is opened and never closed") from error
        raise InputError(f"{name} cannot be read as a table: {error}") from error


def _without_filler(
    cells: pd.DataFrame,
    file: str,
    required: Sequence[str],
    names: list[str],
    headers: dict[str, str],
) -> pd.DataFrame:
    """Drop empty rows, and the header where joined files repeat it."""
    if cells.empty:
        return cells
    first = cells[required[0] if required else cells.columns[0]]
    titles = filter(None, map(letters, [headers[str(first.name)], *names[:_NAMES_SOUGHT]]))
    spelling = "|".join("[ _.-]*".join(map(re.escape, title)) for title in titles)
    blank = first.isin(FILLER)
    filler = list(cells.index[blank][cells[blank].isin(FILLER).all(axis=1)])
    header = [letters(headers[name]) for name in cells]
    worded = cells[first.str.fullmatch(f"\ufeff?(?:{spelling})", case=False)]
    for row, *words in worded.itertuples():
        if (said := list(map(letters, words))) == header:
            filler.append(row)
        elif required and set(said) >= {letters(headers.get(name, name)) for name in required}:
            raise InputError(
                f"{file}, row {row}: is a second header, with other columns than the first;"
                " keep the files apart, each in a folder of its own"
            )
    return cells.drop(filler) if filler else cells
