"""Join what the files of one import say into one draft."""

from collections import Counter
from pathlib import Path

import pandas as pd

from vidrec_lab.collection.intake.draft import Draft, one_spelling
from vidrec_lab.collection.intake.people import is_nobody
from vidrec_lab.collection.intake.repeats import add_comments
from vidrec_lab.sources.mapping import Renaming
from vidrec_lab.support.errors import InputError


def stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """The rows of all the tables. Empty ones are left out, as they would change the types."""
    filled = [table for table in tables if len(table)] or tables[:1]
    return filled[0] if len(filled) == 1 else pd.concat(filled, ignore_index=True)


def _all_comments(batches: list[pd.DataFrame]) -> pd.DataFrame:
    """By halves: adding a thousand files one by one would read the first a thousand times."""
    if len(batches) == 1:
        return batches[0]
    half = len(batches) // 2
    first, second = (
        rows.assign(comment_id=rows.get("comment_id", ""))
        for rows in map(_all_comments, (batches[:half], batches[half:]))
    )
    return add_comments(first, second, ["video_id", "user_id"], "comment_id", "")


def _refuse_disagreement(tables: dict[Path, Draft]) -> None:
    """Tables may fill each other's gaps. Where they differ, nothing says which one is right."""
    described = [d.videos.assign(file=str(path)) for path, d in tables.items() if len(d.videos)]
    if len(described) < 2:
        return
    rows = stacked(described)
    rows = rows[rows["video_id"].duplicated(keep=False)]
    if "category" in rows:
        rows["category"] = one_spelling(rows["category"])
    for column in rows.columns.drop(["video_id", "file"]):
        said = rows[rows[column].notna() & rows[column].ne("")]
        said = said.drop_duplicates(["video_id", column])
        if len(again := said.loc[said["video_id"].duplicated(), "video_id"]):
            first, second = said.loc[said["video_id"] == again.iloc[0], "file"].iloc[:2]
            raise InputError(
                f"{first} and {second} disagree about the {column} of {again.iloc[0]!r};"
                " import the older one, and then the newer with --update"
            )


def in_order(tables: dict[Path, Draft], renaming: Renaming, histories: bool) -> dict[Path, Draft]:
    """The tables, with mapped ones in the order of `--map`: train before test, say."""
    places = {path: [None, *renaming.pairs].index(renaming.entry_for(path)) for path in tables}
    ordered = [p for p, d in tables.items() if len(d.comments) and (histories or d.histories)]
    if len(ordered) > max(1, len({places[path] for path in ordered} - {0})):
        users = pd.concat([tables[path].comments["user_id"].drop_duplicates() for path in ordered])
        if not users[~is_nobody(pd.Index(users))].is_unique:
            raise InputError(
                f"a user's history is spread over several files, such as {ordered[0]};"
                " name each file with --map, oldest first"
            )
    return dict(sorted(tables.items(), key=lambda pair: places[pair[0]]))


def joined(tables: dict[Path, Draft], exported: list[Draft]) -> Draft:
    """One draft of the user's tables and of tools' exports. A table's word counts first."""
    _refuse_disagreement(tables)
    drafts = [*tables.values(), *exported]
    videos = stacked([draft.videos for draft in drafts])
    if not videos["video_id"].is_unique:
        gaps = videos.eq("")
        videos = videos.mask(gaps).groupby("video_id", as_index=False, sort=False).first()
    batches = [d.comments for d in tables.values()] + [stacked([d.comments for d in exported])]
    linked = [draft for draft in drafts if len(draft.links)]
    kinds = [name for draft in drafts for name in draft.vectors] + ["links"] * len(linked)
    for name, found in Counter(kinds).items():
        if found > 1:
            raise InputError(f"found {found} {name} tables; keep one, or add one by --update")
    return Draft(
        videos,
        _all_comments([batch for batch in batches if len(batch)] or batches[:1]),
        links=stacked([draft.links for draft in drafts]),
        judged=stacked([draft.judged for draft in drafts]),
        vectors={name: table for draft in drafts for name, table in draft.vectors.items()},
        links_ranked=all(draft.links_ranked for draft in linked),
        histories=all(draft.histories for draft in drafts if len(draft.comments)),
    )
