"""Downloads that resume, and that take their name only once they are whole and checked."""

import re
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

from filelock import FileLock, Timeout

from vidrec_lab.collection import store
from vidrec_lab.errors import InputError

MAX_BYTES = 2 << 30
ATTEMPTS = 5
FIRST_WAIT = 1.0  # seconds; doubled after each failure
_NETWORK = (URLError, HTTPException, ConnectionError, TimeoutError, ssl.SSLError)


class Unavailable(InputError):
    """The server does not have the file, or what it has is not right."""


class Refused(InputError):
    """The server answers, but keeps giving an error."""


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


def download(url: str, target: Path, check: Callable[[Path], object]) -> None:
    """Fetch `url` unless `target` is there. `check` raises an `InputError` for a wrong file."""
    if target.exists():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".partial-{target.name}")
    for attempt in range(ATTEMPTS):
        resumed = partial.exists()
        try:
            _transfer(url, partial)
        except _NETWORK as error:
            status = error.code if isinstance(error, HTTPError) else None
            if status in (404, 410):
                raise Unavailable(f"{url} is not on the server") from error
            if attempt + 1 == ATTEMPTS or status in (401, 403):
                advice = "run the command again to resume, or give a --mirror"
                kind = Refused if status else InputError
                raise kind(f"cannot download {url} ({error}); {advice}") from error
            time.sleep(FIRST_WAIT * 2**attempt)
            continue
        try:
            check(partial)
        except InputError as error:
            partial.unlink()
            # The pieces may have come from two versions of the file.
            if resumed and attempt + 1 < ATTEMPTS:
                continue
            raise Unavailable(f"{url}: {error}") from error
        partial.replace(target)
        return


def _transfer(url: str, partial: Path) -> None:
    held = partial.stat().st_size if partial.exists() else 0
    headers = {"User-Agent": "vidrec-lab"} | ({"Range": f"bytes={held}-"} if held else {})
    try:
        response = urlopen(Request(url, headers=headers), timeout=60)
    except HTTPError as error:
        error.close()
        if error.code == 416 and held:  # nothing lies past what is held
            return
        raise
    with response:
        if not re.match(rf"bytes {held}-", response.headers.get("Content-Range", "")):
            held = 0
        expected = held + (response.length or 0)
        with partial.open("ab" if held else "wb") as file:
            while max(held, expected) <= MAX_BYTES and (block := response.read1(1 << 20)):
                held += file.write(block)
    if max(held, expected) > MAX_BYTES:
        partial.unlink()
        raise Unavailable(f"{url} is over {MAX_BYTES / 2**30:g} GiB, the limit for one file")
    if held < expected:
        raise IncompleteRead(b"", expected - held)
