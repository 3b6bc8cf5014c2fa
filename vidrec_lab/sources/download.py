"""Downloads that resume, and that take their name only once they are whole and checked."""

import re
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http.client import HTTPException, HTTPResponse, IncompleteRead
from pathlib import Path
from typing import TypeVar
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

import truststore
from filelock import FileLock, Timeout

from vidrec_lab.collection import store
from vidrec_lab.support.errors import InputError

Result = TypeVar("Result")
MAX_BYTES = 2 << 30
BLOCK = 1 << 20
ATTEMPTS = 5
FIRST_WAIT = 1.0  # seconds; doubled after each failure
_NETWORK = (URLError, HTTPException, ConnectionError, TimeoutError, ssl.SSLError)


class Unavailable(InputError):
    """The server answers, but lacks the file, keeps refusing it, or gives a wrong one."""


@contextmanager
def only_one(folder: Path) -> Iterator[None]:
    """Keep a second crawl or fetch out of a collection's folder."""
    (folder / store.PRIVATE).mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        held = FileLock(folder / store.PRIVATE / "download.lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"another crawl or fetch is at work in {folder}") from None
    with held:
        yield


def _open(url: str, first: int | None = None, last: int | None = None) -> HTTPResponse:
    headers = {"User-Agent": "vidrec-lab"}
    if first is not None:
        headers["Range"] = f"bytes={first}-{'' if last is None else last}"
    # The system's own certificates: Python from python.org finds none on macOS.
    trusted = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        return urlopen(Request(url, headers=headers), timeout=60, context=trusted)
    except HTTPError as error:
        error.close()
        if error.code in (404, 410):
            raise Unavailable(f"{url} is not on the server (HTTP {error.code})") from error
        raise


def _starts_at(response: HTTPResponse, first: int) -> bool:
    return response.headers.get("Content-Range", "").startswith(f"bytes {first}-")


def retried(url: str, attempt: Callable[[], Result]) -> Result:
    """Call `attempt` until the network lets it finish, with growing waits, or give up."""
    failures = 0
    while True:
        try:
            return attempt()
        except _NETWORK as error:
            failures += 1
            status = error.code if isinstance(error, HTTPError) else None
            if failures == ATTEMPTS or status in (401, 403):
                if status:
                    raise Unavailable(f"{url} was refused ({error})") from error
                advice = "run the command again to resume, or give a --mirror"
                raise InputError(f"cannot download {url} ({error}); {advice}") from error
            time.sleep(FIRST_WAIT * 2 ** (failures - 1))


def size_of(url: str) -> int:
    """The bytes in a file, found without downloading it."""
    with _open(url, 0, 0) as response:
        whole = re.fullmatch(r"bytes 0-0/(\d+)", response.headers.get("Content-Range", ""))
        return int(whole[1]) if whole else response.length or 0


def byte_range(url: str, first: int, length: int) -> Iterator[bytes]:
    """Exactly `length` bytes of a file from `first` on, in blocks."""
    with _open(url, first, first + max(length, 1) - 1) as response:
        if not _starts_at(response, first):
            raise Unavailable(f"the server does not send parts of {url} (it ignores Range)")
        while length and (block := response.read1(min(length, BLOCK))):
            length -= len(block)
            yield block
    if length:
        raise IncompleteRead(b"", length)


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise Unavailable(f"{name} is over {MAX_BYTES / 2**30:g} GiB, the limit for one file")


def download(
    url: str,
    target: Path,
    check: Callable[[Path], object],
    transfer: Callable[[Path], None] | None = None,
) -> None:
    """Fetch `url` unless `target` is there, going on from the last byte of an earlier try.

    Args:
        url: The file's address.
        target: Where the file appears, once it is whole and has passed the check.
        check: Raises an `InputError` for a wrong file.
        transfer: Appends the missing bytes to a path, for a file that is only a part of `url`.
    """
    if target.exists():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    # Unlike the leftovers of other writes, which are cleared, this one must outlive its run.
    held = target.with_name(f".partial-download-{target.name}")
    transfer = transfer or partial(_transfer, url)
    resumed = False

    def attempt() -> None:
        nonlocal resumed
        resumed = held.exists()
        transfer(held)

    for last_try in (False, True):
        retried(url, attempt)
        try:
            check(held)
        except InputError as error:
            held.unlink()
            # Resumed pieces may have come from two versions of the file, so start afresh once.
            if last_try or not resumed:
                raise Unavailable(f"{url}: {error}") from error
        else:
            held.replace(target)
            return


def _transfer(url: str, path: Path) -> None:
    held = path.stat().st_size if path.exists() else 0
    try:
        response = _open(url, held or None)
    except HTTPError as error:
        if error.code == 416 and held:  # nothing lies past what is held
            return
        raise
    with response:
        if not _starts_at(response, held):
            held = 0
        expected = held + (response.length or 0)
        with path.open("ab" if held else "wb") as file:
            while max(held, expected) <= MAX_BYTES and (block := response.read1(BLOCK)):
                held += file.write(block)
    try:
        check_size(url, max(held, expected))
    except Unavailable:
        path.unlink()
        raise
    if held < expected:
        raise IncompleteRead(b"", expected - held)
