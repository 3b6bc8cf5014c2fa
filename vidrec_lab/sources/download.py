"""Read files, or parts of them, from a web server that may fail now and then."""

import re
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
ATTEMPTS = 5
FIRST_WAIT = 1.0  # seconds; doubled after each failure
MAX_TABLE_BYTES = 256 << 20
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


def retried(url: str, attempt: Callable[[], Result], failures: int = 0) -> Result:
    """Call `attempt` until the network lets it finish, with growing waits, or give up."""
    try:
        return attempt()
    except _NETWORK as error:
        last = failures + 1 == ATTEMPTS
        if isinstance(error, HTTPError):
            error.close()
            if last or error.code in (401, 403, 404, 410):
                raise Unavailable(f"{url} cannot be had ({error})") from error
        if last:
            advice = "run the command again to resume, or give a --mirror"
            raise InputError(f"cannot download {url} ({error}); {advice}") from error
    time.sleep(FIRST_WAIT * 2**failures)
    return retried(url, attempt, failures + 1)


def _open(url: str, **headers: str) -> HTTPResponse:
    # The system's own certificates: Python from python.org finds none on macOS.
    trusted = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    request = Request(url, headers={"User-Agent": "vidrec-lab", **headers})
    return urlopen(request, timeout=60, context=trusted)


def whole_table(url: str) -> bytes:
    with _open(url) as response:
        content = response.read(MAX_TABLE_BYTES + 1)
        if len(content) > MAX_TABLE_BYTES:
            raise Unavailable(f"{url} is over {MAX_TABLE_BYTES >> 20} MiB, the limit for a table")
        if response.length:
            raise IncompleteRead(b"", response.length)
        return content


@contextmanager
def _part(url: str, first: int, length: int) -> Iterator[tuple[HTTPResponse, int]]:
    """The answer to a request for a part of a file, and the size of the whole."""
    with _open(url, Range=f"bytes={first}-{first + length - 1}") as response:
        sent = re.fullmatch(rf"bytes {first}-\d+/(\d+)", response.headers.get("Content-Range", ""))
        if not sent:
            raise Unavailable(f"the server does not send parts of {url} (it ignores Range)")
        yield response, int(sent[1])


def size_of(url: str) -> int:
    with _part(url, 0, 1) as (_, size):
        return size


def byte_range(url: str, first: int, length: int) -> Iterator[bytes]:
    """Exactly `length` bytes of a file from `first` on, in blocks."""
    with _part(url, first, length) as (response, _):
        while length and (block := response.read1(min(length, 1 << 20))):
            length -= len(block)
            yield block
    if length:
        raise IncompleteRead(b"", length)
