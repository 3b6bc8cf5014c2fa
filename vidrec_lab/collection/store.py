"""A collection's folder: Parquet tables, and a manifest that names them.

The manifest is written last, so an interrupted save leaves the previous collection whole.
"""

import hashlib
import json
import re
import shutil
import uuid
from pathlib import Path
from typing import Any

import pandas as pd

from vidrec_lab.collection.schema import TABLES, conform
from vidrec_lab.errors import InputError
from vidrec_lab.files import atomic_folder, write_json, write_text

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
MEDIA = "media"
PRIVATE = "private"
DERIVED = "derived"
KEY_FILE = Path(PRIVATE, "pseudonym.key")
CRAWL_FILE = Path(PRIVATE, "crawl.sqlite")
_RESTORE = "restore it from your backup, or delete it and import again with --overwrite"
ABOUT = ("name", "origin", "crawled", "link_origin")


def is_collection(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and any(folder.glob("tables-*"))


def check_destination(folder: Path, overwrite: bool = False) -> None:
    """Refuse to save where a collection, unless `overwrite`, or anything else already is."""
    if is_collection(folder):
        if not overwrite:
            raise InputError(f"{folder} already holds a collection; pass --overwrite to replace it")
    elif folder.exists() and (not folder.is_dir() or _strangers(folder)):
        raise InputError(f"{folder} exists and is not a collection; choose a new or empty folder")
    elif (folder / CRAWL_FILE).exists() and not overwrite:
        raise InputError(f"{folder} holds an unfinished crawl; resume it, or pass --overwrite")


def _strangers(folder: Path) -> list[Path]:
    return [
        path
        for path in folder.iterdir()
        if path.name not in (MEDIA, PRIVATE, DERIVED)
        and not path.name.startswith(("tables-", ".partial-"))
    ]


def write(folder: Path, tables: dict[str, pd.DataFrame], about: dict[str, Any]) -> None:
    """Store tables in an existing folder. Its media, ratings and key stay as they are."""
    previous = _manifest(folder)["tables"] if is_collection(folder) else None
    name = f"tables-{uuid.uuid4().hex[:8]}"
    home = folder.resolve()
    paths = [
        Path(path).relative_to(home).as_posix() if Path(path).is_relative_to(home) else path
        for path in tables["media"]["path"]
    ]
    portable = {**tables, "media": conform("media", tables["media"].assign(path=paths))}
    with atomic_folder(folder / name) as partial:
        for table, rows in portable.items():
            rows.to_parquet(partial / f"{table}.parquet", compression="zstd")
    key = _stored_key(folder)
    about = about | ({"key_check": _check_of(key)} if key else {})
    write_json(folder / MANIFEST, {"format": FORMAT_VERSION, "tables": name, **about})
    if previous:
        shutil.rmtree(folder / previous, ignore_errors=True)


def read(folder: Path) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """The tables, and what the manifest says about them."""
    if not (folder / MANIFEST).is_file():
        cause = "is not a collection" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {cause}; make one with `vidrec-lab import`")
    about = _manifest(folder)
    home = folder / about["tables"]
    try:
        tables = {name: conform(name, pd.read_parquet(home / f"{name}.parquet")) for name in TABLES}
        tables["features"] = pd.read_parquet(home / "features.parquet")
    except (OSError, ValueError) as error:
        raise InputError(f"{folder} is damaged: {error}") from error
    root = folder.resolve()
    paths = [str(root / path) if path else "" for path in tables["media"]["path"]]
    tables["media"] = conform("media", tables["media"].assign(path=paths))
    return tables, {name: about[name] for name in ABOUT if name in about}


def _manifest(folder: Path) -> dict[str, Any]:
    try:
        about: dict[str, Any] = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        newer = about["format"] > FORMAT_VERSION
        about["tables"] = Path(about["tables"]).name
        if not about["tables"].startswith("tables-") or not {"name", "origin"} <= set(about):
            raise KeyError("tables")
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder / MANIFEST} is not a collection's manifest") from error
    if newer:
        raise InputError(f"{folder} has format {about['format']}; upgrade vidrec-lab to open it")
    return about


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
    if key and is_collection(folder):
        check = _check_of(key)
        if _manifest(folder).get("key_check", check) != check:
            raise InputError(f"{folder / KEY_FILE} is not this collection's key; {_RESTORE}")
    return key


def write_key(folder: Path, key: bytes) -> None:
    """Keep the key where only its owner can read it, and git does not see it."""
    (folder / PRIVATE).mkdir(mode=0o700, parents=True, exist_ok=True)
    write_text(folder / PRIVATE / ".gitignore", "*\n")
    write_text(folder / KEY_FILE, key.hex())
    (folder / KEY_FILE).chmod(0o600)
