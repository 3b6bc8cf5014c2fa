"""One video or user under two ids, as when a tool has taken an id for a number."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

import pandas as pd

from vidrec_lab.collection.intake.cells import warn

_ADDRESS = r"https?://\S*(?:[?&]v=|youtu\.be/|/shorts/)([\w-]{11})\S*"
THOUSANDS = "[1-9][0-9]{0,2}(?:[,. \u00a0\u202f][0-9]{3})+"
_ACCENT_APART = ".*[\u0300-\u036f\u1160-\u11ff\u3099\u309a].*"  # as macOS may store a name
_ODD = rf"0[0-9]+|[0-9]+\.0|'.+|=-.*|[0-9]{{16,25}}|{_ADDRESS}|{THOUSANDS}|{_ACCENT_APART}"


def _other_spellings(id_: str) -> list[str]:
    if address := re.fullmatch(_ADDRESS, id_):
        return [address[1]]
    if re.fullmatch(THOUSANDS, id_):
        return [re.sub("[^0-9]", "", id_)]
    if re.fullmatch(_ACCENT_APART, id_):
        return [unicodedata.normalize("NFC", id_)]
    if re.fullmatch("[1-9][0-9]{15,}", id_):
        # What a spreadsheet's 15 digits leave of it, and what a float does, in full or printed.
        rounded = (Decimal(f"{Decimal(id_):.14e}"), float(id_), Decimal(repr(float(id_))))
        return [id_[:15].ljust(len(id_), "0"), *(str(int(number)) for number in rounded)]
    return [re.sub(r"^0+(?=.)", "", re.sub(r"^['=]|\.0$", "", id_))]


def name_twins(what: str, ids: Iterable[str]) -> None:
    """Warn of ids such as `007` and `7`. They stay apart, since both may be meant."""
    distinct = pd.Series(pd.Series(ids, dtype=str).dropna().unique())
    odd = sorted(distinct[distinct.str.fullmatch(_ODD)])
    known = set(distinct) if odd else set()
    twins = {id_: twin for id_ in odd for twin in _other_spellings(id_) if id_ != twin in known}
    if twins:
        one, other = next(iter(twins.items()))
        warn(
            f"{one!r} and {other!r} count as two {what} ({len(twins):,} such pair(s));"
            " if they are one, spell them alike, and save the ids as text"
        )
