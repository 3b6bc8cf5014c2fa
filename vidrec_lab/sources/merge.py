"""Join a collection with later data about the same videos and users."""

from dataclasses import replace

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Ints
from vidrec_lab.collection import Collection
from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.intake.draft import one_spelling
from vidrec_lab.collection.intake.people import number_raters
from vidrec_lab.collection.intake.repeats import add_comments, once_each, pair_off
from vidrec_lab.collection.schema import NOBODY, conform
from vidrec_lab.collection.vectors import VectorSet
from vidrec_lab.support.errors import InputError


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


def _outdated(name: str, known: Collection, merged: Collection) -> pd.Index:
    """The videos for which the input of `embed`'s set of this name has changed."""
    changed = known.contents != merged.contents.loc[known.ids]
    if name == "sentence":
        return known.ids[changed["text"]]
    filmed = known.ids.isin(known.series.get("frames", known.playable).index)
    return known.ids[changed["file"] | (changed["picture"] & ~filmed)]


def _sets(known: Collection, later: Collection, merged: Collection) -> dict[str, VectorSet]:
    """Only what `embed` made can be made again, so a user's own rows are never dropped."""
    sets = known.sets
    for name, held in known.sets.items():
        if held.origin == "embed":
            stale = _outdated(name, known, merged).intersection(held.table.index)
            sets[name] = held.of(known.ids.difference(stale))
            if len(stale):
                warn(f"{len(stale):,} changed video(s) lost their {name!r} vectors; embed again")
    for name, new in later.sets.items():
        old = sets.get(name, new)
        if old.note or old.is_series:
            maker = f"by {old.note}" if old.note else "a series"
            raise InputError(f"the collection's {name!r} vectors are {maker}; use another name")
        if set(old.table.columns) != set(new.table.columns):
            raise InputError(f"the new {name} do not have the columns of the collection's own")
        kept = old.table.drop(new.table.index, errors="ignore")
        independent = new.origin == "independent" and (kept.empty or old.origin == new.origin)
        sets[name] = VectorSet.own(pd.concat([kept, new.table]).sort_index(), "", independent)
    return {name: held for name, held in sets.items() if len(held.table)}


def _still_histories(known: Collection, later: Collection, comments: int) -> bool:
    """New rows go after the old ones, which keeps histories in order only if both are such."""
    if known.comments.empty or comments == len(known.comments):
        return later.histories if known.comments.empty else known.histories
    if known.histories and not later.histories:
        warn("the rows no longer count as histories, since --histories was not given")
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
    same = ["kind", "query", "video", "grade", "rater"]
    _, again = pair_off(known.judged[same], later.judged.loc[later.judged["rater"] == "", same])
    origins = [side.link_origin for side in (known, later) if len(side.links)]
    merged = replace(
        known,
        link_origin="; ".join(dict.fromkeys("; ".join(origins).split("; "))) or known.link_origin,
        origin=known.origin if known.origin == later.origin else "mixed",
        videos=videos,
        users=conform("users", pd.DataFrame({"pseudonym": users})),
        comments=comments,
        links=conform("links", pd.concat([kept_links, later.links])),
        media=conform("media", media.sort_values("video_id")),
        judged=number_raters(
            pd.concat([known.judged, later.judged.drop(again)], ignore_index=True)
        ),
        pictures=conform("pictures", pictures.sort_values("video_id")),
        links_ranked=later.links_ranked and (known.links_ranked or kept_links.empty),
        histories=_still_histories(known, later, len(comments)),
        crawled=max(filter(None, (known.crawled, later.crawled)), default=None),
    )
    return replace(merged, sets=_sets(known, later, merged))
