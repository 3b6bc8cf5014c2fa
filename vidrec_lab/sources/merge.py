"""Join a collection with later data about the same videos and users."""

from dataclasses import replace

import numpy as np
import pandas as pd

from vidrec_lab.arrays import Ints
from vidrec_lab.collection import Collection
from vidrec_lab.collection.schema import NOBODY, conform
from vidrec_lab.errors import InputError
from vidrec_lab.sources.privacy import number_raters
from vidrec_lab.sources.repeats import add_comments, once_each, pair_off


def folded(words: pd.Series) -> pd.Series:
    """Names that people type, unlike ids, are the same in any letter case and spacing."""
    return words.str.normalize("NFKC").str.casefold().str.replace(r"\s+", " ", regex=True)


def one_spelling(categories: pd.Series) -> pd.Series:
    """Each category as it is first spelled."""
    words = categories.astype(str).fillna("")
    return words.groupby(folded(words)).transform("first")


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


def _features(known: pd.DataFrame, later: pd.DataFrame) -> pd.DataFrame:
    if known.empty or later.empty:
        return later if known.empty else known
    if set(known.columns) != set(later.columns):
        raise InputError("the new features do not have the columns of the collection's own")
    return pd.concat([known.drop(later.index, errors="ignore"), later]).sort_index()


def _judged(known: pd.DataFrame, later: pd.DataFrame) -> pd.DataFrame:
    same = ["kind", "query", "video", "grade", "rater"]
    _, repeated = pair_off(known[same], later.loc[later["rater"] == "", same])
    return number_raters(pd.concat([known, later.drop(repeated)], ignore_index=True))


def _link_origin(known: Collection, later: Collection) -> str:
    if later.links.empty or (len(known.links) and later.link_origin in known.link_origin):
        return known.link_origin
    return f"{known.link_origin}; {later.link_origin}" if len(known.links) else later.link_origin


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
    return replace(
        known,
        link_origin=_link_origin(known, later),
        origin=known.origin if known.origin == later.origin else "mixed",
        videos=videos,
        users=conform("users", pd.DataFrame({"pseudonym": users})),
        comments=comments,
        links=conform("links", pd.concat([kept_links, later.links])),
        media=conform("media", media.sort_values("video_id")),
        judged=_judged(known.judged, later.judged),
        features=_features(known.features, later.features),
        crawled=max(filter(None, (known.crawled, later.crawled)), default=None),
    )
