"""A collection's folder: Parquet tables, and a manifest that names them.

The manifest is written last, so an interrupted save leaves the previous collection whole.
"""

import hashlib
import json
import os
import re
import shutil
import uuid
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from vidrec_lab.collection.schema import TABLES, conform
from vidrec_lab.collection.tables import Tables
from vidrec_lab.collection.vectors import FEATURES, VectorSet, check_name
from vidrec_lab.support import files
from vidrec_lab.support.errors import InputError

FORMAT_VERSION = 3
MANIFEST, LOCK = "manifest.json", ".lock"
MEDIA, PRIVATE, DERIVED = "media", "private", "derived"
KEY_FILE = Path(PRIVATE, "pseudonym.key")
CRAWL_FILE = Path(PRIVATE, "crawl.sqlite")
_RESTORE = "restore it from your backup, or delete it and import again with --overwrite"
_ABOUT = ("name", "origin", "crawled", "link_origin", "links_ranked", "histories")
_WITH_PATHS = ("media", "pictures")


def is_collection(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and any(folder.glob("tables-*"))


def check_destination(folder: Path, overwrite: bool = False) -> None:
    """Refuse to save where a collection, unless `overwrite`, or anything else already is."""
    _tidy(folder)
    if is_collection(folder):
        if not overwrite:
            raise InputError(f"{folder} already holds a collection; pass --overwrite to replace it")
    elif folder.exists() and not (folder.is_dir() and all(map(_is_ours, folder.iterdir()))):
        raise InputError(f"{folder} exists and is not a collection; choose a new or empty folder")
    elif (folder / CRAWL_FILE).exists() and not overwrite:
        raise InputError(f"{folder} holds an unfinished crawl; resume it, or pass --overwrite")


def _is_ours(path: Path) -> bool:
    known = path.name in (MEDIA, PRIVATE, DERIVED, LOCK) or path.name.startswith("tables-")
    return known or files.is_litter(path.name)


def _tidy(folder: Path) -> None:
    for place in (folder.resolve().parent, folder, folder / PRIVATE):
        files.clear_leftovers(place)


def locked(folder: Path) -> AbstractContextManager[object]:
    """Keep other writers out of an existing folder. The holder may ask for the lock again."""
    return FileLock(folder.resolve() / LOCK, is_singleton=True)


def save(videos: Tables, folder: Path, overwrite: bool, key: bytes | None) -> None:
    """Store a collection. The media and the ratings that are in the folder stay as they are."""
    check_destination(folder, overwrite)
    if not folder.exists():
        try:
            with files.atomic_folder(folder) as home:
                _write(videos, home, key)
        except OSError:
            check_destination(folder)  # names the cause if another import came first
            raise
        return
    with locked(folder):
        check_destination(folder, overwrite)
        _manifest(folder)  # refuses a newer format
        _write(videos, folder, key)


def _write(videos: Tables, folder: Path, key: bytes | None) -> None:
    if key is not None:
        write_key(folder, key)
    name, home = f"tables-{uuid.uuid4().hex[:8]}", folder.resolve()
    tables = {table: getattr(videos, table) for table in TABLES}
    for table in _WITH_PATHS:
        # A path inside the folder is kept relative to it, so that the folder can be moved.
        paths = tables[table]["path"].str.removeprefix(f"{home}{os.sep}").str.replace(os.sep, "/")
        tables[table] = tables[table].assign(path=paths)
    about: dict[str, Any] = {field: getattr(videos, field) for field in _ABOUT} | {"sets": {}}
    for kind, held in videos.sets.items():
        about["sets"][kind] = {said: value for said, value in vars(held).items() if said != "table"}
        tables[f"vectors-{kind}"] = held.table
    with files.atomic_folder(folder / name) as partial:
        for file, rows in tables.items():
            # Learned numbers hardly shrink, and unpacking them would slow every command.
            packed = {"compression": "zstd" if file in TABLES else None}
            rows.to_parquet(partial / f"{file}.parquet", use_dictionary=file in TABLES, **packed)
    if key := _stored_key(folder):
        about["key_check"] = _check_of(key)
    files.write_json(folder / MANIFEST, {"format": FORMAT_VERSION, "tables": name, **about})
    for earlier in folder.glob("tables-" + "[0-9a-f]" * 8):
        if earlier.name != name:
            shutil.rmtree(earlier, ignore_errors=True)


def read(folder: Path) -> dict[str, Any]:
    """The fields of the collection in a folder, all from one state of it."""
    _tidy(folder)
    if not (folder / MANIFEST).is_file():
        cause = "is not a collection" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {cause}; make one with `vidrec-lab import`")
    while about := _manifest(folder):
        try:
            return _fields(folder.resolve(), about)
        except (OSError, ValueError, TypeError) as error:
            # A save removes the tables that it replaces, even from under a reader.
            if _manifest(folder) == about:
                raise InputError(f"{folder} is damaged: {error}") from error
    cause = "is not a collection's manifest; if it was one, import again with --overwrite"
    raise InputError(f"{folder / MANIFEST} {cause}")


def _fields(folder: Path, about: dict[str, Any]) -> dict[str, Any]:
    def table(name: str) -> pd.DataFrame:
        return pd.read_parquet(folder / about["tables"] / f"{name}.parquet")

    fields = {name: about[name] for name in _ABOUT if name in about}
    first = about["format"] == 1  # It has no pictures, and one set of vectors, perhaps empty.
    fields |= {n: conform(n, None if first and n == "pictures" else table(n)) for n in TABLES}
    features = table(FEATURES) if first else pd.DataFrame()
    fields["sets"] = {FEATURES: VectorSet(features)} if len(features) else {}
    for name, said in about.get("sets", _sets_of_format_2(about)).items():
        check_name(name)
        fields["sets"][name] = VectorSet(table(f"vectors-{name}"), **said)
    for name in _WITH_PATHS:
        paths = [str(folder / path) if path else "" for path in fields[name]["path"]]
        fields[name] = conform(name, fields[name].assign(path=paths))
    derived = folder / DERIVED
    return fields | {"folder": folder, "derived": derived if derived.is_dir() else None}


def _sets_of_format_2(about: dict[str, Any]) -> dict[str, dict[str, str]]:
    """It kept only notes. `embed` gave its two sets a model's name, and a commit or a digest."""
    sets = {name: {"note": note} for name, note in about.get("vector_notes", {}).items()}
    for name in sets.keys() & {"picture", "sentence"}:
        if re.fullmatch(r".+@(?:[0-9a-f]{32}|[0-9a-f]{40})", sets[name]["note"]):
            sets[name]["origin"] = "embed"
    return sets


def _manifest(folder: Path) -> dict[str, Any]:
    """Empty if it is missing or damaged: it then vouches for no key, and an import can mend it."""
    try:
        about = dict(json.loads((folder / MANIFEST).read_text(encoding="utf-8")))
        newer, about["tables"] = about["format"] > FORMAT_VERSION, Path(about["tables"]).name
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return {}
    if newer:
        raise InputError(f"{folder} has format {about['format']}; upgrade vidrec-lab to open it")
    return about if about["tables"].startswith("tables-") and {"name", "origin"} <= {*about} else {}


def _check_of(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()[:8]


def _stored_key(folder: Path) -> bytes | None:
    if not (path := folder / KEY_FILE).is_file():
        return None
    text = path.read_text(encoding="utf-8-sig", errors="replace").strip()
    if not re.fullmatch("(?:[0-9a-fA-F]{2})+", text):
        raise InputError(f"{path} is damaged; {_RESTORE}")
    return bytes.fromhex(text)


def read_key(folder: Path) -> bytes | None:
    """The key behind a collection's pseudonyms, if the folder has it."""
    key = _stored_key(folder)
    # With another key, every known user would count as a new one.
    if key and _manifest(folder).get("key_check") not in (None, _check_of(key)):
        raise InputError(f"{folder / KEY_FILE} is not this collection's key; {_RESTORE}")
    return key


def key_for_update(folder: Path) -> bytes:
    """The key without which later data cannot be matched to a collection's users."""
    if not is_collection(folder):
        read(folder)  # says what is wrong
    if (key := read_key(folder)) is None:
        cause = "so new users cannot be matched to its own; update the one it was shared from"
        raise InputError(f"{folder} has no {KEY_FILE.as_posix()}, {cause}")
    return key


def write_key(folder: Path, key: bytes) -> None:
    """Keep the key where only its owner can read it, and git does not see it."""
    (folder / PRIVATE).mkdir(mode=0o700, parents=True, exist_ok=True)
    files.write_text(folder / PRIVATE / ".gitignore", "*\n")
    files.write_text(folder / KEY_FILE, key.hex())
    (folder / KEY_FILE).chmod(0o600)
