"""What a figure or table rests on."""

import pandas as pd

from vidrec_lab.collection import Collection
from vidrec_lab.judgments import ORIGINS
from vidrec_lab.recommenders.content import SIGNALS


def caption(videos: Collection, table: pd.DataFrame, note: str = "") -> str:
    """The data, and the `judgments` and `content` that the table's columns name."""

    def named(column: str, words: dict[str, str]) -> str:
        values = table[column].dropna().unique() if column in table else ()
        return "; ".join(words.get(value, value) for value in values if value)

    content = named("content", SIGNALS)
    parts = [
        f"Data: {videos.label}.",
        f"Judgments: {named('judgments', ORIGINS) or 'none'}.",
        f"Content: {content}." if content else "",
        note,
    ]
    return " ".join(filter(None, parts))
