"""Download from a web server that may fail now and then: tables, and members of a split ZIP.

Such an archive is `NAME.z01`, `NAME.z02` and so on, and last `NAME.zip`, which ends with the
directory. The record layouts are those of PKWARE's APPNOTE, section 4.3. Python's `zipfile`, and
the remote readers that are built on it, refuse an archive of several parts.
"""

import io
import re
import shutil
import ssl
import struct
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipExtFile, ZipFile, ZipInfo

import truststore
from filelock import FileLock, Timeout

from vidrec_lab.collection import store
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.files import atomic_file

ATTEMPTS, FIRST_WAIT = 5, 1.0  # The wait, in seconds, doubles after each failure.
MAX_BYTES = 2 << 30  # of a table, a directory or a member
BLOCK = 8 << 20  # bytes of one request, which is the most that a broken transfer loses
# Each layout skips the fields that are not needed here.
_END = struct.Struct("<4sHH4xII2x")  # signature, last part, directory's part, size and offset
_END64 = struct.Struct("<4s12xII16xQQ20x")  # the same for a large archive, just before _END
_LOCAL_HEADER = struct.Struct("<26xHH")  # lengths of the name and the extra field
_LONGEST_TAIL = _END64.size + _END.size + 0xFFFF  # with a comment


class BadFile(InputError):
    """The server gives a file that cannot be used, so asking again would not help."""


def get(url: str, first: int = 0, length: int = 0, failures: int = 0) -> tuple[bytes, int]:
    """A whole file, or at most `length` of its bytes from `first` on, and the size of the whole."""
    wanted = {"Range": f"bytes={first}-{first + length - 1}"} if length else {}
    request = Request(url, headers={"User-Agent": "vidrec-lab", **wanted})
    # The system's own certificates: Python from python.org finds none on macOS.
    trusted = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        with urlopen(request, timeout=60, context=trusted) as answer:
            part = re.fullmatch(rf"bytes {first}-\d+/(\d+)", answer.headers["Content-Range"] or "")
            if length and (not part or answer.length == 0):
                raise BadFile(f"the server does not send parts of {url} (it ignores Range)")
            _check_size(url, answer.length or 0)
            return (data := answer.read()), int(part[1]) if part else len(data)
    except (URLError, HTTPException, ConnectionError, TimeoutError, ssl.SSLError) as error:
        if isinstance(error, HTTPError):
            error.close()
        if failures + 1 == ATTEMPTS or getattr(error, "code", 0) in (401, 403, 404, 410):
            advice = "run the command again to resume, or give a --mirror"
            raise InputError(f"cannot download {url} ({error}); {advice}") from error
    time.sleep(FIRST_WAIT * 2**failures)
    return get(url, first, length, failures + 1)


def _check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise BadFile(f"{name} is over {MAX_BYTES >> 30} GiB, the limit")


class SplitZip:
    """The `members` of the archive whose last part is at `url`. A whole archive has one part."""

    def __init__(self, url: str) -> None:
        self.url, size = url, get(url, 0, 1)[1]
        tail = get(url, max(0, size - _LONGEST_TAIL), _LONGEST_TAIL)[0]
        if (end := tail.rfind(b"PK\5\6")) < 0:
            raise BadFile(f"{url} is not a ZIP archive")
        try:
            large = tail[:end][-_END64.size :]
            record = _END64.unpack(large) if large[:4] == b"PK\6\6" else _END.unpack_from(tail, end)
            _, self._last_part, part, length, offset = record
            # `zipfile` lists the entries once they are followed by the end of a one-part archive.
            entries = self._read(part, offset, length) + _END.pack(b"PK\5\6", 0, 0, length, 0)
            self.members = ZipFile(io.BytesIO(entries)).infolist()
        except (struct.error, BadZipFile, UnicodeError, NotImplementedError) as error:
            raise BadFile(f"{url} has a damaged ZIP directory") from error

    def fetch(self, member: ZipInfo, target: Path) -> None:
        """Write a member to `target` if it passes its CRC."""
        if member.flag_bits & 1 or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise BadFile(f"{member.filename} is encrypted, or not packed by deflate")
        _check_size(member.filename, member.file_size)
        header = self._read(member.volume, member.header_offset, _LOCAL_HEADER.size)
        start = member.header_offset + len(header) + sum(_LOCAL_HEADER.unpack(header))
        packed = io.BytesIO(self._read(member.volume, start, member.compress_size))
        try:
            with atomic_file(target) as partial, partial.open("wb") as plain:
                shutil.copyfileobj(ZipExtFile(packed, "r", member), plain)
        except (BadZipFile, zlib.error, EOFError) as error:
            raise BadFile(f"{member.filename} does not match its checksum (CRC)") from error

    def _read(self, part: int, offset: int, length: int) -> bytes:
        """`length` bytes from `offset` in a part, running on into the parts that follow."""
        _check_size(f"a part of {self.url}", length)
        read = io.BytesIO()
        while read.tell() < length:
            if part > self._last_part:
                raise BadFile(f"{self.url} is shorter than its directory says")
            url = self.url if part == self._last_part else f"{self.url[:-4]}.z{part + 1:02d}"
            size = get(url, 0, 1)[1]
            while (wanted := min(length - read.tell(), size - offset, BLOCK)) > 0:
                offset += read.write(get(url, offset, wanted)[0])
            part, offset = part + 1, offset - size
        return read.getvalue()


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
