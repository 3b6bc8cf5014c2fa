"""Import a folder of video files, pictures, tables and other tools' exports."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from vidrec_lab.collection import Collection, store
from vidrec_lab.collection.intake import readers
from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.intake.draft import Draft, video_ids
from vidrec_lab.collection.intake.people import is_nobody
from vidrec_lab.collection.media.decode import VIDEO_SUFFIXES, file_digest
from vidrec_lab.sources import data_tools, exports, recbole
from vidrec_lab.sources.assemble import check_crawl_date, create, extend, iso_date
from vidrec_lab.sources.histories import read_histories
from vidrec_lab.sources.joining import joined, stacked
from vidrec_lab.sources.k_core import k_core
from vidrec_lab.sources.mapping import KINDS, Renaming, TableFile
from vidrec_lab.sources.matching import clips_of, files_in, name_unread, pictures_of
from vidrec_lab.sources.tables.sheet import MissingColumn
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
    crawled, to = iso_date(crawled), user_path(to)
    if update:
        store.key_for_update(to)
    else:
        store.check_destination(to, overwrite)
    known = Collection.open(to) if update else None
    draft = read_folder(user_path(path), known, mapping, histories)
    draft.independent = independent
    if update:
        check_crawl_date(draft, crawled)
        return extend(draft, to, crawled=crawled)
    return create(k_core(draft, core), to, crawled=crawled, overwrite=overwrite)


def _read_table(kind: str, file: TableFile) -> Draft:
    try:
        if kind.startswith("vectors"):
            return readers.read_features(file.read, kind[len("vectors-") :])
        if kind != "histories":
            return readers.READERS[kind](file.read)
        if isinstance(file, recbole.AtomicFile):
            return replace(readers.read_comments(file.read), histories=True)
        return read_histories(file.path)
    except MissingColumn as error:
        raise InputError(f"{error}; --map can rename a column or the file") from error


@dataclass
class _Found:
    """The files of a folder, sorted by kind; tables and exports are read already."""

    renaming: Renaming
    tables: dict[Path, Draft] = field(default_factory=dict)
    exported: list[Draft] = field(default_factory=list)
    json: exports.JsonExports = field(default_factory=exports.JsonExports)
    clips: list[Path] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)

    def take(self, path: Path) -> None:
        name = path.name.lower().removesuffix(".gz")
        atomic = recbole.KINDS.get(Path(name).suffix)
        if (kind := self.renaming.kind_of(path)) is None:
            kind = (table[1] or table[2]) if (table := _TABLE.fullmatch(name)) else atomic
        if kind == "":
            return
        if kind and path.is_file():
            file = (recbole.AtomicFile if atomic else TableFile)(path, self.renaming)
            self.tables[path] = _read_table(kind, file)
        elif path.suffix.lower() in VIDEO_SUFFIXES:
            self.clips.append(path)
        elif path.is_file() and (named := data_tools.NAME.match(path.name)):
            self.exported.append(data_tools.read_data_tools(path, named["video"]))
        elif path.is_file() and _JSON.fullmatch(path.name):
            try:
                self.json.read(path)
            except InputError as error:
                warn(f"{error}; it was not imported")
        else:
            self.others.append(path)

    def in_order(self, histories: bool) -> dict[Path, Draft]:
        """The tables, with mapped ones in the order of `--map`: train before test, say."""
        entries = {path: self.renaming.entry_for(path) for path in self.tables}
        places = {entry: at for at, entry in enumerate(self.renaming.pairs)}
        paths = sorted(self.tables, key=lambda path: places.get(entries[path] or "", -1))
        ordered = [path for path in paths if len(self.tables[path].comments)]
        ordered = [path for path in ordered if histories or self.tables[path].histories]
        if len(ordered) > 1 and len({entries[path] for path in ordered} - {None}) < len(ordered):
            users = pd.concat(
                [self.tables[p].comments["user_id"].drop_duplicates() for p in ordered]
            )
            if not users[~is_nobody(pd.Index(users))].is_unique:
                raise InputError(
                    f"a user's history is spread over several files, such as {ordered[0]};"
                    " name each file with --map, oldest first"
                )
        return {path: self.tables[path] for path in paths}


def read_folder(
    folder: Path,
    known: Collection | None = None,
    mapping: Mapping[str, str] | None = None,
    histories: bool = False,
) -> Draft:
    """Everything that a folder holds. `known` is the collection to update."""
    files, found = files_in(folder), _Found(Renaming(mapping or {}))
    if not mapping:
        _refuse_movielens(folder, {path.name for path in files})
    for path in files:
        found.take(path)
    found.renaming.check_all_used(folder)
    earlier = {} if known is None else known.contents["file"].to_dict()
    ids = set(earlier).union(*(_described(draft) for draft in found.tables.values()))
    from_json = found.json.draft(ids, {path.stem for path in found.clips})
    draft = joined(found.in_order(histories), [*found.exported, from_json])
    draft.histories |= histories
    ids |= _described(draft)
    draft.media = clips_of(found.clips, found.json.named, ids)
    _refuse_parted(set(earlier), ids)
    _refuse_namesakes(found.json, draft.media, earlier)
    _name_unmatched(draft.media, ids, earlier)
    named = set(video_ids(draft))
    draft.pictures, unread = pictures_of(found.others, found.json.named, ids | named)
    name_unread(unread, folder)
    # An update may bring nothing of a video but its picture.
    if only_pictured := sorted(set(draft.pictures) - named):
        draft.videos = stacked([draft.videos, pd.DataFrame({"video_id": only_pictured})])
    readers.name_doubts(draft, earlier)
    return draft


def _described(draft: Draft) -> set[str]:
    return {*draft.videos["video_id"], *draft.comments["video_id"].unique()}


def _refuse_movielens(folder: Path, names: set[str]) -> None:
    """Its `ratings.csv` and `links.csv` have the names of the kit's tables, and other meanings."""
    if {"movies.csv", "ratings.csv", "tags.csv"} <= names or {"u.data", "u.item"} <= names:
        raise InputError(f"{folder} seems to hold MovieLens; use `vidrec-lab import movielens`")


def _refuse_parted(known: set[str], ids: set[str]) -> None:
    """A file that came before its comments has its whole name as an id, which they lack."""
    for video in sorted(known):
        named = re.search(rf"\[({exports.YOUTUBE_ID.pattern})\]$", video)
        if named and named[1] in ids and named[1] not in known:
            raise InputError(
                f"{video!r} is in the collection under its file's name, and the new data calls it"
                f" {named[1]!r}; import all the files together, with --overwrite"
            )


def _refuse_namesakes(
    json: exports.JsonExports, clips: dict[str, Path], earlier: dict[str, str]
) -> None:
    """An id that is only a file's name on some site does not show that the video is the same."""
    for video, origin, path in json.origins:
        named_alike = origin.startswith(exports.BY_NAME) and earlier.get(video) and video in clips
        if named_alike and file_digest(clips[video]) != earlier[video]:
            raise InputError(f'{video!r} is another video here; give {path} another "id"')


def _name_unmatched(clips: dict[str, Path], ids: set[str], earlier: dict[str, str]) -> None:
    """Files without rows are fine, and so are rows without files. Both at once is a mismatch."""
    stray = sorted(clips.keys() - ids)
    if stray and (bare := sorted(video for video in ids - clips.keys() if not earlier.get(video))):
        warn(
            f"{len(stray):,} file(s) match no row and count as further videos, such as"
            f" {clips[stray[0]].name}, while {len(bare):,} video(s) have no file, such as"
            f" {bare[0]!r}; if they belong together, name each file by its video's id"
        )
