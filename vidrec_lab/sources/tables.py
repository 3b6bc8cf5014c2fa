"""Read tables as people and spreadsheets save them: cells of text, with their row numbers."""

import csv
import gzip
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, count, islice
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vidrec_lab.collection.intake.cells import Column, Sheet, column_names, letters, warn
from vidrec_lab.support.errors import InputError

__all__ = ["Column", "Sheet", "check_size", "open_text", "read_ids", "read_sheet", "read_text"]
MAX_BYTES, MAX_LINES, MAX_COLUMNS = 4 << 30, 50_000_000, 20_000
HEADER_WITHIN = 30  # lines
_LEFT_OUT = "left out"  # no column's name has a space
_SEPARATORS = ",;\t|"
_FILLER = ["", "```"]  # the second ends a table that was pasted from Markdown
_SAVE_AS = 'is not UTF-8 text; save it as UTF-8 (in Excel, as "CSV UTF-8")'
_BREAK = "if a cell has a line break, put the cell in quotes"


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
    most, size, lines = most or MAX_BYTES, 0, 0
    if path.exists() and not path.is_file():  # A pipe can be read only once.
        return
    with open_text(path, "latin-1") as file:  # a character for each byte
        while block := file.read(1 << 22):
            size, lines = size + len(block), lines + block.count("\n")
            if max(size, path.stat().st_size) > most:
                raise InputError(f"{path} holds over {most / 2**30:g} GiB, the limit for one file")
            if lines > MAX_LINES:
                raise InputError(f"{path} has over {MAX_LINES:,} lines, the limit for one file")
            if "\0" in block:
                raise InputError(f"{path} {_SAVE_AS}")


def read_text(path: Path, most: int | None = None) -> str:
    """The whole of a file that is within the limits."""
    check_size(path, most)
    with open_text(path) as file:
        return file.read()


def read_lines(path: Path) -> pd.Series:
    """The lines that are not blank, indexed by their numbers."""
    lines = pd.Series(["", *read_text(path).split("\n")], dtype=str)
    if (blank := lines.str.strip() == "").all():
        raise InputError(f"{path} is empty")
    return lines[~blank]


def read_ids(path: Path) -> list[str]:
    """The ids in a file that has one a line."""
    return list(Column(str(path), "id", read_lines(path).str.strip()).ids())


def top_lines(file: IO[str]) -> Iterator[str]:
    """The lines among which a header is sought. None is read before it is asked for."""
    return islice(iter(lambda: file.readline(1 << 20), ""), HEADER_WITHIN)


def _aliased(names: list[str], aliases: Mapping[str, str]) -> list[str]:
    """The names under their aliases. A column whose name an alias takes is left out."""
    ours = {letters(theirs): name or _LEFT_OUT for theirs, name in aliases.items()}
    taken = {ours.get(letters(name)) for name in names}
    return [ours.get(letters(name), _LEFT_OUT if name in taken else name) for name in names]


def _find_header(
    file: IO[str], required: Sequence[str], known: list[str], aliases: Mapping[str, str], gap: str
) -> tuple[int, str, list[str]]:
    """The header's line number, separator and own names. `gap` separates where no mark does."""

    def fit(split: tuple[int, str, list[str]]) -> tuple[int, int]:
        # `video_id;;` also reads as one name between commas, so the most cells win a tie.
        return len(set(required).intersection(_aliased(split[2], aliases))), len(split[2])

    best: tuple[int, str, list[str]] = (0, gap, [])
    for number, line in enumerate(top_lines(file), 1):
        for mark in [mark for mark in _SEPARATORS if mark in line] or [gap]:
            cells = next(csv.reader([line], delimiter=mark, skipinitialspace=True))
            best = max(best, (number, mark, column_names(cells, known)), key=fit)
        if fit(best)[0] == len(required):
            return best
    if not any(best[2]):
        raise InputError(f"{file.name} is empty; it needs a header with {', '.join(required)}")
    missing = ", ".join(sorted(set(required).difference(_aliased(best[2], aliases))))
    raise InputError(
        f"{file.name} has no column {missing}; its header seems to be"
        f" {', '.join(best[2])[:120]!r}; --map can rename a column or the file"
    )


def _rows(file: IO[str], first: int, **dialect: Any) -> Iterator[tuple[int, list[str]]]:
    """Each row's number and cells. A stray quote must not take in the rows up to the next one."""
    taken: list[str] = []  # the lines of the row that is being read

    def lines() -> Iterator[str]:
        for line in chain(file, "\n"):  # A quote that is open in the last row takes this in.
            taken.append(line)
            yield line

    source = lines()
    rows = csv.reader(source, strict=True, **dialect)
    for row in count(first):
        taken.clear()
        try:
            if (cells := next(rows, None)) is None:
                return
        except csv.Error:  # Text after a closing quote does no harm within one line.
            cells = next(csv.reader(chain(taken.copy(), source), **dialect))
            if len(taken) > 1:
                raise InputError(
                    f"{file.name}, row {row}: a quote is left open, and takes in the next line(s);"
                    ' put the cell in quotes, and write its own as ""'
                ) from None
        # Tabs are rare in text, and many tools write them between cells without any quoting.
        if len(taken) > 1 and dialect["delimiter"] == "\t" and any("\t" in c for c in cells):
            warn(f'{file.name}, row {row}: a quoted cell seems to hold whole rows; write " as ""')
        yield row, cells


def _evened(
    rows: Iterator[tuple[int, list[str]]], path: Path, mark: str, names: list[str], least: int
) -> Iterator[list[str]]:
    """Fill up the rows that leave out their last, empty cells, and refuse the broken ones.

    The first `least` cells of a row hold the required columns.
    """
    width = max(at for at, name in enumerate(names, 1) if name)
    before, first_id, doubt = width, "", 0
    for row, cells in rows:
        size, first_id = len(cells), first_id or "".join(cells[:1]).strip()
        if size > len(names) and any(map(str.strip, cells[len(names) :])):
            cause = f"has more cells than the header; put text that holds {mark!r} in quotes"
            raise InputError(f"{path}, row {row}: {cause}")
        if size < width:
            if "".join(cells).strip() in _FILLER:
                size = before
            elif size < least:
                raise InputError(f"{path}, row {row}: has too few cells between {mark!r}; {_BREAK}")
            elif " " in cells[0].strip() and " " not in first_id and before + size - 1 <= width:
                cause = f"is short, and starts with words; give it all {width} cells, or {_BREAK}"
                raise InputError(f"{path}, row {row}: {cause}")
            elif before < width == before + size - 1 and " " not in first_id:
                doubt = doubt or row
        before = size
        yield cells + [""] * (len(names) - len(cells))
    if doubt:
        warn(f"{path}, row {doubt}: is short, and may be the end of the row above; {_BREAK}")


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
    check_size(path)
    csv.field_size_limit(2**31 - 1)
    aliases, known = aliases or {}, [*required, *(optional or ())]
    with open_text(path) as file:
        header, mark, own = 0, headless, list(required)
        if not headless:
            header, mark, own = _find_header(file, required, known, aliases, " " if atomic else ",")
        if len(names := _aliased(own, aliases)) > MAX_COLUMNS:
            raise InputError(f"{path} has over {MAX_COLUMNS:,} columns, the limit")
        least = max(map(names.index, required)) + 1
        titles = [name or f"unnamed {at}" for at, name in enumerate(names)]
        wanted = {*(titles if optional is None else known)} - {_LEFT_OUT}
        kept = {at: title for at, title in enumerate(titles) if title in wanted}
        if (twice := pd.Index(kept.values())).has_duplicates:
            raise InputError(f"{path} has two columns named {twice[twice.duplicated()][0]}")
        quoting = csv.QUOTE_NONE if atomic and mark == "\t" else csv.QUOTE_MINIMAL
        rows = _rows(file, header + 1, delimiter=mark, skipinitialspace=True, quoting=quoting)
        picked = ([row[at] for at in kept] for row in _evened(rows, path, mark, names, least))
        # Arrow holds text in a tenth of the memory that Python's strings take.
        batches = iter(lambda: list(islice(picked, 500)), [])
        table = pa.chunked_array(batches, pa.large_list(pa.large_string())).combine_chunks()
    columns = (pd.Series(pc.list_element(table, at), dtype=str) for at in range(len(kept)))
    cells = pd.concat((column.str.strip() for column in columns), axis=1, keys=kept.values())
    cells.index += header + 1
    cells = cells.apply(_unquoted) if quoting == csv.QUOTE_NONE else cells
    headers = pd.Series({name: letters(own[at]) for at, name in kept.items()})
    cells = _without_filler(cells, path, [name for name in required if name], own, headers)
    unread = tuple(name for name in names if name not in ("", _LEFT_OUT) and name not in cells)
    aliased = tuple(theirs for theirs in aliases if letters(theirs) in map(letters, own))
    return Sheet(str(path), cells, mark, unread, aliased)


def _unquoted(cells: pd.Series) -> pd.Series:
    """A spreadsheet quotes whole cells. `"Stage Nights" Owls` keeps its quotes."""
    whole = cells.str.fullmatch('"(?:[^"]|"")*"')
    return cells.mask(whole, cells.str.slice(1, -1).str.replace('""', '"'))


def _without_filler(
    cells: pd.DataFrame, path: Path, required: list[str], own: list[str], headers: pd.Series
) -> pd.DataFrame:
    """Drop empty rows, and the `headers` of these cells where joined files repeat them."""
    first = cells[required[0]]
    blank = cells[first.isin(_FILLER)]
    filler = list(blank.index[blank.isin(_FILLER).all(axis=1)])
    bare = first.str.lower().str.replace("[ _.:\ufeff-]", "", regex=True)
    for row, *words in cells[bare.isin({*map(letters, own)} - {""})].itertuples():
        if (said := list(map(letters, words))) == list(headers):
            filler.append(row)
        elif set(said) >= set(headers[required]):
            raise InputError(
                f"{path}, row {row}: is a second header, with other columns than the first;"
                " keep the files apart, each in a folder of its own"
            )
    return cells.drop(filler)
