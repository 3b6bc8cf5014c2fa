"""Import a folder of video files, pictures, tables and other tools' exports."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from vidrec_lab.collection import Collection, store
from vidrec_lab.collection.intake import readers
from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.intake.draft import Draft, joined, one_spelling, stacked, video_ids
from vidrec_lab.collection.intake.people import is_nobody
from vidrec_lab.collection.media.decode import VIDEO_SUFFIXES, file_digest
from vidrec_lab.sources import exports
from vidrec_lab.sources.assemble import crawl_date, create, extend
from vidrec_lab.sources.histories import read_histories
from vidrec_lab.sources.k_core import k_core
from vidrec_lab.sources.mapping import KINDS, RECBOLE, Renaming, read_recbole
from vidrec_lab.sources.matching import clips_of, files_in, name_unread, pictures_of
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.paths import user_path

_TABLE = re.compile(rf"({KINDS})\.(?:csv|tsv)|(histories)\.txt")
_JSON = re.compile(r".+\.(jsonl?|ndjson)(\.gz)?", re.IGNORECASE)


def import_folder(
    path: str | Path,
    to: str | Path,
    *,
    crawled: str | None = None,
    overwrite: bool = False,
    update: bool = False,
    histories: bool = False,
    mapping: Mapping[str, str] | None = None,
    core: int | None = None,
    independent: Iterable[str] = (),
) -> Collection:
    """Make a collection in `to` from what the folder `path` holds.

    Args:
        crawled: The day on which the data was gathered. Default: the latest date in it.
        overwrite: Replace the collection that is in `to`.
        update: Add to the collection that is in `to`.
        histories: Whether each user's comments are listed in order, oldest first.
        mapping: The kit's name for each of your files and columns that has another.
        core: Keep only users with this many videos, and videos with this many users.
        independent: The sets of vectors that were made without the comments.

    Example:
        videos = import_folder("downloads", "data/mine", mapping={"plays.csv": "comments"})
    """
    if update and (overwrite or core):
        raise InputError(f"choose one of --update and {'--overwrite' if overwrite else '--core'}")
    known = Collection.open(to) if update else None
    store.check_destination(user_path(to), overwrite or update)
    draft = read_folder(user_path(path), known, mapping, histories)
    draft.independent = independent
    if update:
        return extend(draft, to, crawled=crawl_date(draft, crawled))
    return create(k_core(draft, core), to, crawled=crawled, overwrite=overwrite)


def _table(path: Path, renaming: Renaming) -> Draft | None:
    """What a file says as one of the kit's tables; None if it is no table."""
    name = path.name.lower().removesuffix(".gz")
    atomic = RECBOLE.get(Path(name).suffix)
    own = _TABLE.fullmatch(name)
    kind = renaming.kind_of(path) or ((own[1] or own[2]) if own else atomic)
    if not kind or not path.is_file():
        return None
    read = partial(read_recbole, renaming, path) if atomic else partial(renaming.read, path)
    if kind.startswith("vectors"):
        return readers.read_features(read, kind[len("vectors-") :])
    if kind != "histories":
        return readers.READERS[kind](read)
    return replace(readers.read_comments(read), histories=True) if atomic else read_histories(path)


def read_folder(
    folder: Path,
    known: Collection | None = None,
    mapping: Mapping[str, str] | None = None,
    histories: bool = False,
) -> Draft:
    """Everything that a folder holds. `known` is the collection to update."""
    renaming = Renaming(mapping or {})
    tables, exported, json, clips, others = {}, [], [], [], []
    # Mapped files come in the order of `--map`: train before test, say.
    for path in sorted(files_in(folder), key=renaming.place_of):
        if renaming.kind_of(path) == "":
            continue
        if table := _table(path, renaming):
            tables[path] = table
        elif path.suffix.lower() in VIDEO_SUFFIXES:
            clips.append(path)
        elif path.is_file() and (name := exports.DATA_TOOLS.match(path.name)):
            exported.append(exports.read_data_tools(path, name["video"]))
        elif path.is_file() and _JSON.fullmatch(path.name):
            try:
                json.append(exports.JsonExport(path))
            except InputError as error:
                warn(f"{error}; it was not imported")
        else:
            others.append(path)
    renaming.check_all_used(folder)
    earlier = {} if known is None else known.contents["file"].to_dict()
    ids = set(earlier).union(*map(_described, tables.values()))
    beside = {file.bare: video for file in json for video, _ in file.downloads}
    names = {path.stem for path in clips if "[" not in path.stem}  # `Title [id]` is no id
    exported.append(exports.joined(json, beside, ids | names))
    tools = Draft(stacked([d.videos for d in exported]), stacked([d.comments for d in exported]))
    _refuse_disagreement(tables)
    _refuse_unknown_order({p: d for p, d in tables.items() if histories or d.histories}, renaming)
    draft = joined([*tables.values(), tools])
    draft.histories |= histories
    ids |= _described(draft)
    draft.media = clips_of(clips, beside, ids)
    _check_files(draft.media, json, ids, earlier)
    named = set(video_ids(draft))
    draft.pictures, unread = pictures_of(others, beside, ids | named)
    name_unread(unread, folder)
    # An update may bring nothing of a video but its picture.
    if only_pictured := sorted(set(draft.pictures) - named):
        draft.videos = stacked([draft.videos, pd.DataFrame({"video_id": only_pictured})])
    readers.name_doubts(draft, earlier)
    return draft


def _refuse_disagreement(tables: dict[Path, Draft]) -> None:
    """Tables may fill each other's gaps. Where they differ, nothing says which one is right."""
    rows = stacked([Draft().videos, *(d.videos.assign(file=str(p)) for p, d in tables.items())])
    rows = rows[rows["video_id"].duplicated(keep=False)]
    rows = rows.assign(category=one_spelling(rows["category"])) if "category" in rows else rows
    differ = rows.mask(rows.eq("")).groupby("video_id").nunique().gt(1).stack()
    for video, column in differ.index[differ.to_numpy(bool)]:
        if column != "file":
            files = " and ".join(rows.loc[rows["video_id"] == video, "file"])
            raise InputError(
                f"{files} disagree about the {column} of {video!r};"
                " import the older one, and then the newer with --update"
            )


def _refuse_unknown_order(drafts: dict[Path, Draft], renaming: Renaming) -> None:
    files = [path for path, draft in drafts.items() if len(draft.comments)]
    if len(files) > max(1, len(set(map(renaming.place_of, files)) - {0})):
        users = pd.Index(pd.concat(drafts[f].comments["user_id"].drop_duplicates() for f in files))
        if not users[~is_nobody(users)].is_unique:
            cause = "name each file with --map, oldest first"
            raise InputError(f"a user's history is spread over {files[0]} and others; {cause}")


def _described(draft: Draft) -> set[str]:
    return {*draft.videos["video_id"], *draft.comments["video_id"].unique()}


def _check_files(
    clips: dict[str, Path], json: list[exports.JsonExport], ids: set[str], earlier: dict[str, str]
) -> None:
    """Keep one video from becoming two, and two one. `earlier` has the digests of known files."""
    # An id that is only a file's name on some site does not show that the video is the same.
    for video, origin in (download for file in json for download in file.downloads):
        named_alike = origin.startswith(exports.BY_NAME) and earlier.get(video) and video in clips
        if named_alike and file_digest(clips[video]) != earlier[video]:
            raise InputError(f'{video!r} is another video here; give {clips[video]} another "id"')
    # Files without rows are fine, and so are rows without files. Both at once is a mismatch.
    stray = sorted(clips.keys() - ids)
    if stray and (bare := sorted(video for video in ids - clips.keys() if not earlier.get(video))):
        warn(
            f"{len(stray):,} file(s) match no row and count as further videos, such as"
            f" {clips[stray[0]].name}, while {len(bare):,} video(s) have no file, such as"
            f" {bare[0]!r}; if they belong together, name each file by its video's id"
        )
