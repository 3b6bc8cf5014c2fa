"""Take single files out of a split ZIP archive on a web server, fetching only their bytes.

The archive is `NAME.z01`, `NAME.z02` and so on, and last `NAME.zip`, which ends with the
directory. The record layouts are those of PKWARE's APPNOTE, section 4.3. Python's `zipfile`, and
the remote readers that are built on it, refuse an archive of several parts.
"""

import struct
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED

from vidrec_lab.sources import download
from vidrec_lab.sources.download import BLOCK, Unavailable, byte_range, retried, size_of
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.files import atomic_file

MAX_DIRECTORY_BYTES = 64 << 20
# Each layout skips the fields that are not needed here.
_END = struct.Struct("<4xHH4xIIH")  # last part, directory's part, size and offset, comment length
_END64_LOCATOR = struct.Struct("<4sIQI")  # signature, the record's part and offset, parts in all
_END64 = struct.Struct("<20xI16xQQ")  # directory's part, size and offset
_ENTRY = struct.Struct("<4s4xHH4xIIIHHHH6xI")
_LOCAL_HEADER = struct.Struct("<4s22xHH")  # signature, lengths of the name and the extra field
_LONGEST_COMMENT = 0xFFFF


@dataclass(frozen=True)
class Member:
    """A file in the archive. Its header lies `offset` bytes into `part`, counted from 0."""

    name: str
    part: int
    offset: int
    packed_size: int
    size: int
    method: int
    crc: int
    encrypted: bool


@dataclass
class SplitZip:
    """The archive whose last part is at `url`. A whole archive is one of a single part."""

    url: str
    _last_part: int = 0
    _sizes: dict[str, int] = field(default_factory=dict)

    def directory(self) -> list[Member]:
        """Read the list of members. Call this before `fetch`."""
        try:
            return list(_members(retried(self.url, self._directory_bytes)))
        except struct.error as error:
            raise Unavailable(f"{self.url} has a damaged ZIP directory") from error

    def fetch(self, member: Member, target: Path, check: Callable[[Path], object]) -> None:
        """Write a member to `target`, once it has passed its CRC and `check`. This resumes."""
        if member.encrypted or member.method not in (ZIP_STORED, ZIP_DEFLATED):
            raise Unavailable(
                f"{member.name} is encrypted, or packed by a method other than deflate"
            )
        download.check_size(member.name, max(member.size, member.packed_size))

        def unpack_and_check(held: Path) -> None:
            _unpack(member, held)
            check(held)

        url = self._address(member.part)
        download.download(url, target, unpack_and_check, partial(self._transfer, member))

    def _address(self, part: int) -> str:
        return self.url if part == self._last_part else f"{self.url[:-4]}.z{part + 1:02d}"

    def _size(self, url: str) -> int:
        if url not in self._sizes:
            self._sizes[url] = size_of(url)
        return self._sizes[url]

    def _blocks(self, part: int, offset: int, length: int) -> Iterator[bytes]:
        """`length` bytes from `offset` in a part, running on into the parts that follow."""
        while length > 0:
            if part > self._last_part:
                raise Unavailable(f"{self.url} is shorter than its directory says")
            url = self._address(part)
            size = self._size(url)
            if (taken := min(length, size - offset)) > 0:
                yield from byte_range(url, offset, taken)
                length -= taken
            part, offset = part + 1, max(offset - size, 0)

    def _read(self, part: int, offset: int, length: int) -> bytes:
        return b"".join(self._blocks(part, offset, length))

    def _directory_bytes(self) -> bytes:
        size = self._size(self.url)
        start = max(0, size - _LONGEST_COMMENT - _END.size - _END64_LOCATOR.size)
        tail = b"".join(byte_range(self.url, start, size - start))
        if (end := tail.rfind(b"PK\5\6")) < 0:
            raise Unavailable(f"{self.url} is not a ZIP archive")
        self._last_part, part, length, offset, _ = _END.unpack_from(tail, end)
        locator = tail[:end][-_END64_LOCATOR.size :]
        if locator.startswith(b"PK\6\7"):
            _, part, offset, parts = _END64_LOCATOR.unpack(locator)
            self._last_part = max(parts - 1, 0)
            part, length, offset = _END64.unpack(self._read(part, offset, _END64.size))
        if length > MAX_DIRECTORY_BYTES:
            raise Unavailable(f"{self.url} has a directory of over {MAX_DIRECTORY_BYTES >> 20} MiB")
        return self._read(part, offset, length)

    def _transfer(self, member: Member, held: Path) -> None:
        """Append to `held` what it lacks of a member's packed bytes."""
        header = self._read(member.part, member.offset, _LOCAL_HEADER.size)
        signature, *lengths = _LOCAL_HEADER.unpack(header)
        if signature != b"PK\3\4":
            raise Unavailable(f"{member.name} is not where the directory of {self.url} puts it")
        with held.open("ab") as file:
            start = member.offset + len(header) + sum(lengths) + file.tell()
            file.writelines(self._blocks(member.part, start, member.packed_size - file.tell()))


def _members(directory: bytes) -> Iterator[Member]:
    at = 0
    while at < len(directory):
        signature, flags, method, crc, packed, size, *lengths, part, offset = _ENTRY.unpack_from(
            directory, at
        )
        if signature != b"PK\1\2":
            raise struct.error("not an entry")
        name_at = at + _ENTRY.size
        extra_at = name_at + lengths[0]
        at = name_at + sum(lengths)
        # A number that fills its field is given in full in the ZIP64 block, in this order.
        numbers = [(size, "I", "Q"), (packed, "I", "Q"), (offset, "I", "Q"), (part, "H", "I")]
        wide, full = _zip64_block(directory[extra_at : extra_at + lengths[1]]), []
        for number, narrow_type, wide_type in numbers:
            if number == 256 ** struct.calcsize(f"<{narrow_type}") - 1:
                (number,) = struct.unpack_from(f"<{wide_type}", wide)
                wide = wide[struct.calcsize(f"<{wide_type}") :]
            full.append(number)
        size, packed, offset, part = full
        name = directory[name_at:extra_at].decode(errors="replace")
        yield Member(name, part, offset, packed, size, method, crc, encrypted=bool(flags & 1))


def _zip64_block(extra: bytes) -> bytes:
    while len(extra) >= 4:
        kind, length = struct.unpack_from("<HH", extra)
        if kind == 1:
            return extra[4 : 4 + length]
        extra = extra[4 + length :]
    return b""


def _unpack(member: Member, path: Path) -> None:
    """Replace a member's packed bytes by its content, and check that against the directory."""
    if member.method == ZIP_DEFLATED:
        inflater = zlib.decompressobj(-zlib.MAX_WBITS)
        with atomic_file(path) as plain, path.open("rb") as source, plain.open("wb") as target:
            try:
                # Small reads bound the memory, since deflate can expand a thousandfold.
                while target.tell() <= member.size and (block := source.read(1 << 16)):
                    target.write(inflater.decompress(block))
            except zlib.error as error:
                raise InputError(f"{member.name} cannot be unpacked ({error})") from error
    crc = 0
    with path.open("rb") as file:
        while block := file.read(BLOCK):
            crc = zlib.crc32(block, crc)
    if (crc, path.stat().st_size) != (member.crc, member.size):
        raise InputError(f"{member.name} does not match its checksum (CRC)")
