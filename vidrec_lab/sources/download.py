"""Download from a web server that may fail now and then: tables, and members of a split ZIP.

Such an archive is `NAME.z01`, `NAME.z02` and so on, and last `NAME.zip`, which ends with the
directory. The record layouts are those of PKWARE's APPNOTE, section 4.3. Python's `zipfile`, and
the remote readers that are built on it, refuse an archive of several parts.
"""

import io
import re
import ssl
import struct
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.client import HTTPException, HTTPResponse, IncompleteRead
from pathlib import Path
from typing import TypeVar
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import truststore
from filelock import FileLock, Timeout

from vidrec_lab.collection import store
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.files import atomic_file

Result = TypeVar("Result")
ATTEMPTS = 5
FIRST_WAIT = 1.0  # seconds; doubled after each failure
_NETWORK = (URLError, HTTPException, ConnectionError, TimeoutError, ssl.SSLError)
MAX_DIRECTORY_BYTES, MAX_FILE_BYTES = 64 << 20, 2 << 30
# Each layout skips the fields that are not needed here.
_END = struct.Struct("<4sHH4xII2x")  # signature, last part, directory's part, size and offset
_END64_LOCATOR = struct.Struct("<4sIQI")  # signature, the record's part and offset, parts in all
_END64 = struct.Struct("<20xI16xQQ")  # directory's part, size and offset
_LOCAL_HEADER = struct.Struct("<26xHH")  # lengths of the name and the extra field
_LONGEST_COMMENT = 0xFFFF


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
        if (response.length or 0) > MAX_FILE_BYTES:
            raise Unavailable(f"{url} is over {MAX_FILE_BYTES >> 30} GiB, the limit")
        return response.read()


def _part(url: str, first: int, length: int) -> tuple[HTTPResponse, int]:
    """The answer to a request for a part of a file, and the size of the whole."""
    response = _open(url, Range=f"bytes={first}-{first + length - 1}")
    if sent := re.fullmatch(rf"bytes {first}-\d+/(\d+)", response.headers["Content-Range"] or ""):
        return response, int(sent[1])
    response.close()
    raise Unavailable(f"the server does not send parts of {url} (it ignores Range)")


def _byte_range(url: str, first: int, length: int) -> Iterator[bytes]:
    """Exactly `length` bytes of a file from `first` on, in blocks."""
    with _part(url, first, length)[0] as response:
        while length and (block := response.read1(min(length, 1 << 20))):
            length -= len(block)
            yield block
    if length:
        raise IncompleteRead(b"", length)


@dataclass
class SplitZip:
    """The archive whose last part is at `url`. A whole archive is one of a single part."""

    url: str
    _last_part: int = 0
    _sizes: dict[str, int] = field(default_factory=dict)

    def directory(self) -> list[ZipInfo]:
        """Read the list of members. Call this before `fetch`."""
        try:
            entries = retried(self.url, self._directory_bytes)
            # `zipfile` lists the entries once they are followed by the end of a one-part archive.
            end = _END.pack(b"PK\5\6", 0, 0, len(entries), 0)
            return ZipFile(io.BytesIO(entries + end)).infolist()
        except (struct.error, BadZipFile, UnicodeError, NotImplementedError) as error:
            raise Unavailable(f"{self.url} has a damaged ZIP directory") from error

    def fetch(self, member: ZipInfo, target: Path) -> None:
        """Write a member to `target` if it passes its CRC. A broken transfer is resumed."""
        if member.flag_bits & 1 or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise Unavailable(f"{member.filename} is encrypted, or not packed by deflate")
        if max(member.file_size, member.compress_size) > MAX_FILE_BYTES:
            raise Unavailable(f"{member.filename} is over {MAX_FILE_BYTES >> 30} GiB, the limit")
        # Unlike the leftovers of other writes, which are cleared, this one must outlive its run.
        packed = target.with_name(f".partial-download-{target.name}")
        packed.parent.mkdir(parents=True, exist_ok=True)
        retried(self.url, lambda: self._append(member, packed))
        try:
            _unpack(member, packed, target)
        finally:
            packed.unlink()

    def _size(self, url: str) -> int:
        if url not in self._sizes:
            response, self._sizes[url] = _part(url, 0, 1)
            response.close()
        return self._sizes[url]

    def _blocks(self, part: int, offset: int, length: int) -> Iterator[bytes]:
        """`length` bytes from `offset` in a part, running on into the parts that follow."""
        while length > 0:
            if part > self._last_part:
                raise Unavailable(f"{self.url} is shorter than its directory says")
            url = self.url if part == self._last_part else f"{self.url[:-4]}.z{part + 1:02d}"
            size = self._size(url)
            if (taken := min(length, size - offset)) > 0:
                yield from _byte_range(url, offset, taken)
                length -= taken
            part, offset = part + 1, max(offset - size, 0)

    def _record(self, layout: struct.Struct, part: int, offset: int) -> tuple[int, ...]:
        return layout.unpack(b"".join(self._blocks(part, offset, layout.size)))

    def _directory_bytes(self) -> bytes:
        size = self._size(self.url)
        start = max(0, size - _LONGEST_COMMENT - _END.size - _END64_LOCATOR.size)
        tail = b"".join(_byte_range(self.url, start, size - start))
        if (end := tail.rfind(b"PK\5\6")) < 0:
            raise Unavailable(f"{self.url} is not a ZIP archive")
        _, self._last_part, part, length, offset = _END.unpack_from(tail, end)
        if (locator := tail[:end][-_END64_LOCATOR.size :]).startswith(b"PK\6\7"):
            _, part, offset, parts = _END64_LOCATOR.unpack(locator)
            self._last_part = max(parts - 1, 0)
            part, length, offset = self._record(_END64, part, offset)
        if length > MAX_DIRECTORY_BYTES:
            raise Unavailable(f"{self.url} has a directory of over {MAX_DIRECTORY_BYTES >> 20} MiB")
        return b"".join(self._blocks(part, offset, length))

    def _append(self, member: ZipInfo, packed: Path) -> None:
        """Add to the file `packed` what it lacks of a member's packed bytes."""
        lengths = self._record(_LOCAL_HEADER, member.volume, member.header_offset)
        with packed.open("ab") as file:
            start = member.header_offset + _LOCAL_HEADER.size + sum(lengths) + file.tell()
            file.writelines(self._blocks(member.volume, start, member.compress_size - file.tell()))


def _unpack(member: ZipInfo, packed: Path, target: Path) -> None:
    inflater, crc = zlib.decompressobj(-zlib.MAX_WBITS), 0
    with atomic_file(target) as partial, packed.open("rb") as source, partial.open("wb") as plain:
        # Small reads bound the memory, since deflate can expand a thousandfold.
        while plain.tell() <= member.file_size and (block := source.read(1 << 16)):
            try:
                block = inflater.decompress(block) if member.compress_type else block
            except zlib.error:
                break
            plain.write(block)
            crc = zlib.crc32(block, crc)
        if (crc, plain.tell()) != (member.CRC, member.file_size):
            raise Unavailable(f"{member.filename} does not match its checksum (CRC)")
