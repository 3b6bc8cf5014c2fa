"""Warnings of what may be misread, though no single cell shows it."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

import pandas as pd

from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.intake.draft import Draft, video_ids
from vidrec_lab.collection.intake.people import is_nobody

# A YouTube video as its address, or as yt-dlp names its file.
_WRAPPED = r"https?://\S*(?:[?&]v=|youtu\.be/|/shorts/)([\w-]{11})\S*|.*\[([\w-]{11})\]"
_THOUSANDS = "[1-9][0-9]{0,2}(?:[,. \u00a0\u202f][0-9]{3})+"
_ACCENT_APART = ".*[\u0300-\u036f\u1160-\u11ff\u3099\u309a].*"  # as macOS may store a name
_ODD = rf"0[0-9]+|[0-9]+\.0|'.+|=-.*|[0-9]{{16,25}}|{_WRAPPED}|{_THOUSANDS}|{_ACCENT_APART}"


def _other_spellings(id_: str) -> list[str]:
    if re.fullmatch(_THOUSANDS, id_):
        return [re.sub("[^0-9]", "", id_)]
    if re.fullmatch("[1-9][0-9]{15,}", id_):
        # What a spreadsheet's 15 digits leave of it, and what a float does, in full or printed.
        rounded = (Decimal(f"{Decimal(id_):.14e}"), float(id_), Decimal(repr(float(id_))))
        return [id_[:15].ljust(len(id_), "0"), *(str(int(number)) for number in rounded)]
    bare = re.sub(r"^0+(?=.)", "", re.sub(r"^['=]|\.0$", "", id_))
    return [bare, re.sub(_WRAPPED, r"\1\2", id_), unicodedata.normalize("NFC", id_)]


def _name_twins(what: str, ids: Iterable[str]) -> None:
    """Warn of ids such as `007` and `7`. They stay apart, since both may be meant."""
    distinct = pd.Series(pd.Series(ids, dtype=str).dropna().unique())
    odd = sorted(distinct[distinct.str.fullmatch(_ODD)])
    known = set(distinct) if odd else set()
    if twins := [(id_, n) for id_ in odd for n in _other_spellings(id_) if id_ != n in known]:
        warn(
            f"{twins[0][0]!r} and {twins[0][1]!r} count as two {what} ({len(dict(twins)):,} such"
            " pair(s)); if they are one, spell them alike, and import all the files together"
        )


def _name_placeholder(users: pd.Series, videos: pd.Series) -> None:
    """Warn of one user with a fifth of these comments and videos, and thrice the next one's count.

    No list of words can name all that tools write in place of an author.
    """
    counts = users.value_counts()
    counts = counts[~is_nobody(counts.index)]
    most, second = [*counts.head(2), 0, 0][:2]
    if most >= max(5, 3 * second, len(users) / 5):
        reached = videos[users == counts.index[0]].nunique()
        if reached >= max(3, videos.nunique() / 5):
            warn(
                f"the one user {counts.index[0]!r} has {most:,} of the {len(users):,} comments,"
                f" and relates {reached:,} videos; if that is a placeholder, empty those cells"
            )


def name_doubts(draft: Draft, known: Iterable[str] = ()) -> None:
    """Give all of these warnings. `known` are the videos of a collection that is being updated."""
    video, user = draft.comments["video_id"], draft.comments["user_id"].astype(str)
    described = pd.Index(draft.videos["video_id"], dtype=str)
    owners = draft.videos.get("owner", pd.Series("", draft.videos.index)).astype(str)
    _name_twins("videos", [*video_ids(draft), *known])
    _name_twins("users", pd.concat([owners, user]))
    guest = user != video.map(owners.set_axis(described)).astype(str)
    _name_placeholder(user[guest], video[guest])
    seen = pd.Index(video.unique(), dtype=str)
    stray = seen.difference([*described, *known])
    lists = stray[stray.str.fullmatch("[0-9]+([ ,;|]+[0-9]+)+") & ~stray.str.fullmatch(_THOUSANDS)]
    if len(lists):
        warn(f"{lists[0]!r} counts as one video; if it is a list, give each id its own row")
    for what, table in draft.vectors.items():
        others = seen.union([*described, *known, *draft.media])
        if len(others) and not table.index.isin(others).any():
            warn(f"no id of the vectors {what!r}, such as {table.index[0]!r}, is a video elsewhere")
