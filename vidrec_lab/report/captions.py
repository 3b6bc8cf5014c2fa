"""What a figure or table rests on."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

from vidrec_lab.evaluation.judgments import ORIGINS
from vidrec_lab.recommenders.content import signal_in_words

_LONGEST_NOTE = 300


def _span(values: pd.Series, form: str) -> str:
    least, most = format(values.min(), form), format(values.max(), form)
    return least if least == most else f"{least} to {most}"


def _queries(table: pd.DataFrame) -> str:
    if "queries" not in table or not is_numeric_dtype(table["queries"]):
        return ""
    # A measure of all lists together, such as coverage, counts as one query.
    counted = table["queries"][table["queries"] > int(table["queries"].max() > 1)]
    return f"Queries: {_span(counted, ',.0f')}." if len(counted) else ""


def _videos_used(table: pd.DataFrame, data: str) -> str:
    """How many videos a table of scores rests on, if that is not the collection's number."""
    if not {"videos", "queries"} <= set(table) or not is_numeric_dtype(table["videos"]):
        return ""
    span = _span(table["videos"], ",.0f")
    return "" if f" {span} video" in data or span == "nan" else span


def _judged(table: pd.DataFrame) -> str:
    if "mean" not in table or "judgments" not in table:
        return ""
    shares = pd.to_numeric(table.get("judged", pd.Series()), errors="coerce").dropna()
    partly = (
        f"Share of a list that is judged: {_span(shares, '.0%')}." if shares.lt(1).any() else ""
    )
    gaps = " A result with too few judgments is left out." if table["mean"].isna().any() else ""
    return (partly + gaps).strip()


def caption(
    data: str,
    table: pd.DataFrame,
    note: str = "",
    origins: dict[str, str] = ORIGINS,
    title: str = "",
) -> str:
    """The title, the data, and the `judgments`, `queries` and `content` that the columns name.

    >>> caption("clips", pd.DataFrame({"judgments": ["copies"], "queries": [40]}), title="Edits")
    'Edits. Data: clips. Judgments: known copies. Queries: 40.'
    """

    def named(column: str, words: Callable[[str], str]) -> str:
        values = table[column].dropna().unique() if column in table else ()
        said = "; ".join(words(str(value)) for value in values if value)
        return f"{column.capitalize()}: {said}." if said else ""

    used = _videos_used(table, data)
    parts = [
        title if title.endswith((".", "?")) or not title else f"{title}.",
        f"Data: {data}.",
        named("judgments", lambda kind: origins.get(kind, kind)),
        used and f"Videos used: {used}.",
        _queries(table),
        _judged(table),
        named("content", signal_in_words),
        note,
    ]
    return " ".join(filter(None, parts))


def caption_of_sets(about: Mapping[str, Any], table: pd.DataFrame, title: str) -> str:
    """The caption of a table with the column `data`. `about` has each set's labels and notes."""
    labels, notes = [], dict[str, list[str]]()
    for data, rows in table.groupby("data", sort=False):
        label, note = (
            gap.join(dict.fromkeys(texts)).strip()
            for gap, *texts in zip(("; ", " "), *about[str(data)], strict=True)
        )
        used, signals = _videos_used(rows, label), set(rows.get("content", pd.Series()).dropna())
        stand_ins = " and ".join(sorted(map(str, signals - {"", "cuboid"})))
        parts = [used and f"{used} of them used", stand_ins and f"{stand_ins} for cuboids"]
        labels.append(", with ".join(filter(None, [label, " and ".join(filter(None, parts))])))
        notes.setdefault(note, []).append(str(data))
    own = " ".join(f"{', '.join(sets)}: {note}" for note, sets in notes.items() if note)
    own = own if len(own) < _LONGEST_NOTE else "Each run's record has a note on its own settings."
    rest = table.drop(columns=["content", "videos"], errors="ignore")
    return caption("; ".join(labels), rest, "".join(notes) if len(notes) == 1 else own, title=title)


def made_up(text: str) -> str:
    """The mark that a figure must bear if `text` holds the label of a made-up collection.

    >>> made_up("Data: demo (synthetic, 47 videos).")
    'Synthetic data'
    """
    if mark := re.search(r"(Partly s|S)ynthetic data(?=\.)", text):
        return mark[0]
    origins = set(re.findall(r"\((real|synthetic|mixed), [\d,]+ videos?\)", text))
    if origins <= {"real"}:
        return ""
    return "Synthetic data" if origins == {"synthetic"} else "Partly synthetic data"
