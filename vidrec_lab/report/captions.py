"""What a figure or table rests on."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from vidrec_lab.evaluation.judgments import ORIGINS
from vidrec_lab.recommenders.content import signal_in_words

_LONGEST_NOTE = 800


def _span(table: pd.DataFrame, column: str, form: str, sentence: str) -> str:
    """A sentence on the least and the greatest number in a column, if the table has it."""
    values = pd.to_numeric(table.get(column, pd.Series()), errors="coerce").dropna()
    ends = dict.fromkeys(format(end, form) for end in (values.min(), values.max()))
    return f"{sentence}: {' to '.join(ends)}." if len(values) else ""


def _signals(table: pd.DataFrame) -> list[str]:
    """The content signals that the rows name. CSF+, which takes them all, has "auto" there."""
    return sorted(set(table.get("content", pd.Series()).dropna()) - {"", "auto"})


def caption(data: str, table: pd.DataFrame, note: str = "", title: str = "") -> str:
    """The title, the data, and the `judgments`, `queries` and `content` that the columns name.

    >>> caption("clips", pd.DataFrame({"judgments": ["copies"], "queries": [40]}), title="Edits")
    'Edits. Data: clips. Judgments: known copies. Queries: 40.'
    """
    kinds = filter(None, table.get("judgments", pd.Series()).dropna().unique())
    judges, signals = "; ".join(ORIGINS.get(kind, kind) for kind in kinds), _signals(table)
    content = signal_in_words(signals[0]) if len(signals) == 1 else ", ".join(signals)
    # A measure of all lists together, such as coverage, counts as one query.
    scores = table[table["queries"] != 1] if "queries" in table else table.head(0)
    judged = _span(scores, "judged", ".0%", "Share of a list that is judged")
    parts = [
        title if title.endswith((".", "?")) or not title else f"{title}.",
        f"Data: {data}.",
        judges and f"Judgments: {judges}.",
        _span(scores, "videos", ",.0f", "Videos used"),
        _span(scores, "queries", ",.0f", "Queries"),
        "" if judged.endswith(": 100%.") else judged,
        content and f"Content: {content}.",
        note,
    ]
    return " ".join(filter(None, parts))


def caption_of_sets(about: Mapping[str, Any], table: pd.DataFrame, title: str) -> str:
    """The caption of a table with the column `data`. `about` has each set's labels and notes."""
    labels, notes = [], dict[str, list[str]]()
    several_kinds = table.get("judgments", pd.Series()).nunique() > 1
    for data, rows in table.groupby("data", sort=False):
        sources, said = map(dict.fromkeys, zip(*about[str(data)], strict=True))
        signals = _signals(rows)
        kinds = rows["judgments"].unique() if several_kinds else ()
        more = [
            *(f"with {one} for cuboids" for one in signals if signals == [one] != ["cuboid"]),
            *(f"judged by {k}" for k in kinds),
        ]
        labels.append(", ".join(["; ".join(sources), *more]))
        notes.setdefault(" ".join(said).strip(), []).append(str(data))
    own = " ".join(f"{', '.join(sets)}: {note}" for note, sets in notes.items() if note)
    if len(own) > _LONGEST_NOTE:
        own = "The sets differ in their details, which each run's own report gives."
    note = "".join(notes) if len(notes) == 1 else own
    return caption("; ".join(labels), table.drop(columns="content", errors="ignore"), note, title)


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
