"""What a figure or table rests on."""

import pandas as pd

from vidrec_lab.judgments import ORIGINS
from vidrec_lab.recommenders.content import SIGNALS


def _queries(table: pd.DataFrame) -> str:
    if "queries" not in table or table.empty:
        return ""
    least, most = table["queries"].min(), table["queries"].max()
    span = f"{most:,.0f}" if least == most else f"{least:,.0f} to {most:,.0f}"
    return f"Queries: {span}." + ("" if least else " A result without a judged query is left out.")


def caption(
    data: str, table: pd.DataFrame, note: str = "", origins: dict[str, str] = ORIGINS
) -> str:
    """The data, and the `judgments`, `queries` and `content` that the table's columns name."""

    def named(column: str, words: dict[str, str]) -> str:
        values = table[column].dropna().unique() if column in table else ()
        return "; ".join(words.get(value, value) for value in values if value)

    content = named("content", SIGNALS)
    parts = [
        f"Data: {data}.",
        f"Judgments: {named('judgments', origins) or 'none'}.",
        _queries(table),
        f"Content: {content}." if content else "",
        note,
    ]
    return " ".join(filter(None, parts))
