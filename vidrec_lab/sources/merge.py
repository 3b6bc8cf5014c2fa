"""Join a collection with later data about the same videos and users."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Ints
from vidrec_lab.collection import Collection
from vidrec_lab.collection.marks import folded
from vidrec_lab.collection.schema import NOBODY, conform
from vidrec_lab.sources.privacy import number_raters
from vidrec_lab.sources.repeats import add_comments, once_each, pair_off
from vidrec_lab.support.errors import DataWarning, InputError


def one_spelling(categories: pd.Series) -> pd.Series:
    """Each category as it is first spelled. A cell may hold several, as `A|B`."""
    codes, cells = pd.factorize(categories.astype(str).fillna(""))
    parts = pd.Series(cells, dtype=str).str.split("|").explode().astype(str).str.strip()
    parts = parts[parts != ""]
    spelled = parts.groupby(folded(parts).to_numpy()).transform("first")
    joined = spelled.groupby(level=0).agg(lambda names: "|".join(dict.fromkeys(names)))
    whole = joined.reindex(range(len(cells)), fill_value="").to_numpy(object)
    return pd.Series(whole[codes], categories.index, dtype=str)


def _videos(known: Collection, later: Collection, numbers: Ints) -> pd.DataFrame:
    """A later value replaces an earlier one; a gap replaces nothing."""
    old = known.videos.set_index("video_id")
    new = later.videos.set_index("video_id")
    new["owner"] = np.append(numbers, NOBODY)[new["owner"]]
    spelled = one_spelling(pd.concat([old["category"], new["category"]], ignore_index=True))
    new["category"] = spelled.array[len(old) :]
    ids = old.index.union(new.index).sort_values()
    gaps = new.isna() | new.eq("")
    gaps["owner"], gaps["source"] = new["owner"] == NOBODY, ~new["source"]
    # A duration measured from the file is better than one that a table gives.
    gaps["duration"] |= new.index.isin(known.playable.index.difference(later.playable.index))
    joined = new.astype(object).mask(gaps).reindex(ids).fillna(old.astype(object))
    return conform("videos", joined.reset_index())


def _vectors(known: Collection, later: Collection, changed: pd.Index) -> dict[str, pd.DataFrame]:
    """A set with a note was made from the videos, so it no longer describes the `changed` ones."""
    sets = dict(known.vectors)
    for name, table in known.vectors.items():
        if known.vector_notes.get(name) and (stale := table.index.isin(changed)).any():
            message = f"{stale.sum():,} changed video(s) lost their {name!r} vectors; embed again"
            warnings.warn(message, DataWarning, stacklevel=2)
            sets[name] = table[~stale]
    for name, table in later.vectors.items():
        if note := known.vector_notes.get(name):
            raise InputError(f"the collection's {name!r} vectors are by {note}; use another name")
        old = sets.get(name, table)
        if set(old.columns) != set(table.columns):
            raise InputError(f"the new {name} do not have the columns of the collection's own")
        sets[name] = pd.concat([old.drop(table.index, errors="ignore"), table]).sort_index()
    return {name: table for name, table in sets.items() if len(table)}


def _judged(known: pd.DataFrame, later: pd.DataFrame) -> pd.DataFrame:
    same = ["kind", "query", "video", "grade", "rater"]
    _, repeated = pair_off(known[same], later.loc[later["rater"] == "", same])
    return number_raters(pd.concat([known, later.drop(repeated)], ignore_index=True))


def _link_origin(known: Collection, later: Collection) -> str:
    if later.links.empty or (len(known.links) and later.link_origin in known.link_origin):
        return known.link_origin
    return f"{known.link_origin}; {later.link_origin}" if len(known.links) else later.link_origin


def _still_histories(known: Collection, later: Collection, comments: int) -> bool:
    """New rows go after the old ones, which keeps histories in order only if both are such."""
    if known.comments.empty or comments == len(known.comments):
        return later.histories if known.comments.empty else known.histories
    if known.histories and not later.histories:
        message = "the rows no longer count as histories, since --histories was not given"
        warnings.warn(message, DataWarning, stacklevel=2)
    return known.histories and later.histories


def merge(known: Collection, later: Collection) -> Collection:
    """Both collections in one. They must have been made with the same key."""
    pseudonyms = pd.concat([known.users["pseudonym"], later.users["pseudonym"]])
    numbers, users = pd.factorize(pseudonyms)
    numbers = numbers[len(known.users) :]
    videos = _videos(known, later, numbers)
    ids = pd.Index(videos["video_id"])

    def moved(source: Collection, **columns: Ints) -> pd.DataFrame:
        video = ids.get_indexer(source.ids)[source.comments["video"]]
        return conform("comments", source.comments.assign(video=video, **columns))

    added = moved(later, user=numbers[later.comments["user"]])
    comments = once_each(add_comments(moved(known), added, ["video", "user"], "mark", 0))
    kept_links = known.links[~known.links["source"].isin(later.links["source"])]
    # A file that can be read is never given up for one that cannot.
    media = pd.concat([later.playable.reset_index(), known.playable.reset_index()])
    media = pd.concat([media, later.media, known.media]).drop_duplicates("video_id")
    pictures = pd.concat([later.pictures, known.pictures]).drop_duplicates("video_id")
    merged = replace(
        known,
        link_origin=_link_origin(known, later),
        origin=known.origin if known.origin == later.origin else "mixed",
        videos=videos,
        users=conform("users", pd.DataFrame({"pseudonym": users})),
        comments=comments,
        links=conform("links", pd.concat([kept_links, later.links])),
        media=conform("media", media.sort_values("video_id")),
        judged=_judged(known.judged, later.judged),
        pictures=conform("pictures", pictures.sort_values("video_id")),
        links_ranked=later.links_ranked and (known.links_ranked or kept_links.empty),
        histories=_still_histories(known, later, len(comments)),
        crawled=max(filter(None, (known.crawled, later.crawled)), default=None),
    )
    vectors = _vectors(known, later, known.changed_in(merged))
    notes = {name: known.vector_notes.get(name, "") for name in vectors}
    return replace(merged, vectors=vectors, vector_notes=notes)
