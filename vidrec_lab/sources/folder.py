"""Import a folder of video files, tables and other tools' exports."""

import os
import re
import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from vidrec_lab.collection import Collection, store
from vidrec_lab.errors import DataWarning, InputError, MediaError
from vidrec_lab.files import is_litter
from vidrec_lab.media.decode import VIDEO_SUFFIXES, probe
from vidrec_lab.sources import exports, privacy
from vidrec_lab.sources.assemble import Draft, check_crawl_date, create, extend, iso_date, video_ids
from vidrec_lab.sources.input_tables import READERS, read_features
from vidrec_lab.sources.pictures import PICTURE_SUFFIXES
from vidrec_lab.sources.repeats import add_comments

MAX_FILES = 1_000_000
_TABLE = re.compile(rf"({'|'.join(READERS)})\.(csv|tsv)(\.gz)?", re.IGNORECASE)
_JSON = re.compile(r".+\.(jsonl?|ndjson)(\.gz)?", re.IGNORECASE)
_VECTORS = re.compile(r"vectors[-_.](.+)\.(csv|tsv)(\.gz)?", re.IGNORECASE)


def import_folder(
    path: str | Path,
    to: str | Path,
    *,
    crawled: str | None = None,
    overwrite: bool = False,
    update: bool = False,
    histories: bool = False,
) -> Collection:
    """Make a collection in `to` from what a folder holds; with `update`, add to the one there.

    Example:
        videos = import_folder("downloads", "data/mine")
    """
    if update and overwrite:
        raise InputError("choose one of --update and --overwrite")
    crawled = iso_date(crawled)
    if update:
        privacy.key_for_update(Path(to))
    else:
        store.check_destination(Path(to), overwrite)
    draft = read_folder(Path(path), Collection.open(to).ids if update else ())
    draft.histories = histories
    if update:
        check_crawl_date(draft, crawled)
        return extend(draft, to, crawled=crawled)
    return create(draft, to, crawled=crawled, overwrite=overwrite)


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=3)


def _wanted(name: str) -> bool:
    return not is_litter(name) and not name.startswith(".git")


def files_in(folder: Path) -> list[Path]:
    """The files in and below a folder, in a fixed order. Collections within it are left alone."""
    if not folder.is_dir():
        raise InputError(f"{folder} {'is not a folder' if folder.exists() else 'does not exist'}")
    if store.is_collection(folder):
        raise InputError(f"{folder} is a collection already")
    found: list[Path] = []
    visited = set()
    for home, folders, files in os.walk(folder, onerror=lambda e: _warn(str(e)), followlinks=True):
        here = Path(home)
        if here.resolve() in visited or store.is_collection(here):
            folders.clear()
            continue
        visited.add(here.resolve())
        folders[:] = sorted(name for name in folders if _wanted(name))
        found += [here / name for name in sorted(files) if _wanted(name)]
        if len(found) > MAX_FILES:
            raise InputError(f"{folder} holds over {MAX_FILES:,} files, the limit for one import")
    return found


def name_unread(files: list[Path], folder: Path) -> None:
    """Say which files were of no kind that the import reads."""
    if files:
        names = ", ".join(path.relative_to(folder).as_posix() for path in files)
        _warn(f"not understood, so not imported: {names}")


def read_folder(folder: Path, known_ids: Iterable[str] = ()) -> Draft:
    """Everything that a folder holds. A table's word counts before an export's."""
    tables, others, clips, images, unread = [], [], [], [], []
    saved = exports.JsonExports()
    for path in files_in(folder):
        if path.suffix.lower() in VIDEO_SUFFIXES:
            clips.append(path)
        elif not path.is_file():
            unread.append(path)
        elif path.suffix.lower() in PICTURE_SUFFIXES:
            images.append(path)
        elif vectors := _VECTORS.fullmatch(path.name):
            tables.append(read_features(path, vectors[1].lower()))
        elif table := _TABLE.fullmatch(path.name):
            tables.append(READERS[table[1].lower()](path))
        elif exports.DATA_TOOLS_NAME.match(path.name):
            others.append(exports.read_data_tools(path))
        elif _JSON.fullmatch(path.name):
            try:
                saved.read(path)
            except InputError as error:
                _warn(f"{error}; it was not imported")
        else:
            unread.append(path)
    listed = {
        video for d in tables for t in (d.videos, d.comments) for video in t["video_id"].unique()
    }
    from_json, unplaced = saved.draft({*known_ids, *listed}, {path.stem for path in clips})
    if unplaced:
        _warn(f"left out {unplaced:,} Data API comment(s) whose video no page names")
    draft = _joined(tables, [*others, from_json])
    ids = {*known_ids, *draft.videos["video_id"], *draft.comments["video_id"].unique()}
    draft.media = dict(_media(clips, saved.named, ids))
    _refuse_parted(set(known_ids), ids)
    ids |= set(video_ids(draft))
    for path in images:
        if (video := _video_id(path, saved.named, ids)) in ids:
            draft.pictures.setdefault(video, []).append(path)
        else:
            unread.append(path)
    name_unread(sorted(unread), folder)
    # An update may bring nothing of a video but its picture.
    if only_pictured := sorted(set(draft.pictures).difference(video_ids(draft))):
        draft.videos = _stacked([draft.videos, pd.DataFrame({"video_id": only_pictured})])
    _name_twins("videos", pd.Series(list(ids), dtype=str))
    owners = draft.videos.get("owner", pd.Series()).astype(str)
    _name_twins("users", pd.concat([owners, draft.comments["user_id"].astype(str)]))
    return draft


def _refuse_parted(known: set[str], ids: set[str]) -> None:
    """A file that came before its comments has its whole name as an id, which they lack."""
    for video in sorted(known):
        named = re.search(rf"\[({exports.YOUTUBE_ID.pattern})\]$", video)
        if named and named[1] in ids and named[1] not in known:
            raise InputError(
                f"{video!r} is in the collection under its file's name, and the new data calls it"
                f" {named[1]!r}; import all the files together, with --overwrite"
            )


def _name_twins(what: str, ids: pd.Series) -> None:
    """A tool that takes ids for numbers or formulas makes `7` of `007`, and `5.0` of `5`."""
    ids = ids.dropna()
    odd = ids[ids.str.fullmatch(r"0[0-9]+|[0-9]+\.0|['=]-.*")].drop_duplicates().sort_values()
    plain = odd.str.replace(r"^['=]|\.0$", "", regex=True).str.replace(r"^0+(.)", r"\1", regex=True)
    if len(odd) and (twins := pd.Index(ids.unique()).get_indexer(plain) >= 0).any():
        _warn(
            f"{odd[twins].iloc[0]!r} and {plain[twins].iloc[0]!r} count as two {what}"
            f" ({twins.sum():,} such pair(s)); if they are one, save the ids as text"
        )


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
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


def _joined(tables: list[Draft], exported: list[Draft]) -> Draft:
    drafts = [*tables, *exported]
    videos = _stacked([draft.videos for draft in drafts])
    if not videos["video_id"].is_unique:
        gaps = videos.eq("")
        videos = videos.mask(gaps).groupby("video_id", as_index=False, sort=False).first()
    batches = [draft.comments for draft in tables] + [_stacked([d.comments for d in exported])]
    comments = _all_comments([batch for batch in batches if len(batch)] or batches[:1])
    linked = [draft for draft in drafts if len(draft.links)]
    kinds = [name for draft in drafts for name in draft.vectors] + ["links"] * len(linked)
    for name, found in Counter(kinds).items():
        if found > 1:
            raise InputError(f"found {found} {name} tables; keep one, or add one by --update")
    return Draft(
        videos,
        comments,
        links=_stacked([draft.links for draft in drafts]),
        judged=_stacked([draft.judged for draft in drafts]),
        vectors={name: table for draft in drafts for name, table in draft.vectors.items()},
        links_ranked=all(draft.links_ranked for draft in linked),
    )


def _video_id(path: Path, named: dict[Path, str], ids: set[str]) -> str:
    """The file's name, unless it is yt-dlp's `Title [id].ext` for a video that the data names."""
    # yt-dlp adds `.f137` to a track that it did not merge, and `.12` to one of many thumbnails.
    added = r"\.\d+$" if path.suffix.lower() in PICTURE_SUFFIXES else r"\.f\d[\w-]*$"
    unmerged = re.sub(added, "", path.stem)
    for stem in (path.stem, unmerged):
        if (beside := path.parent / stem) in named:
            return named[beside]
    bracketed = re.search(r"\[([^\[\]]+)\]$", unmerged)
    if bracketed and bracketed[1] in ids and path.stem not in ids:
        return bracketed[1]
    # macOS may store an accent apart from its letter; a table's ids have no spaces around them.
    composed = unicodedata.normalize("NFC", path.stem.strip())
    return composed if composed in ids and path.stem not in ids else path.stem


def _readable(path: Path) -> bool:
    try:
        probe(path)
    except MediaError:
        return False
    return True


def _media(clips: list[Path], named: dict[Path, str], ids: set[str]) -> Iterator[tuple[str, Path]]:
    files = defaultdict(list)
    for path in clips:
        if re.search("[\ud800-\udfff]", str(path)):
            _warn(f"{str(path)!a} was not imported: its name is not UTF-8; rename it")
        else:
            files[_video_id(path, named, ids)].append(path)
    for video, paths in files.items():
        usable = paths if len(paths) == 1 else list(filter(_readable, paths)) or paths[:1]
        if len(usable) > 1 and any(path.stem == video for path in usable):
            raise InputError(f"{usable[0]} and {usable[1]} both have the id {video!r}; rename one")
        for path in paths:
            if path != usable[0]:
                _warn(f"{path.name} was not imported: {usable[0].name} is the video {video}")
        yield video, usable[0]
