"""Take single files out of a split ZIP archive on a web server, fetching only their bytes.

The archive is `NAME.z01`, `NAME.z02` and so on, and last `NAME.zip`, which ends with the
directory. The record layouts are those of PKWARE's APPNOTE, section 4.3. Python's `zipfile`, and
the remote readers that are built on it, refuse an archive of several parts.
"""

import io
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from vidrec_lab.sources.download import Unavailable, byte_range, retried, size_of
from vidrec_lab.support.files import atomic_file

MAX_DIRECTORY_BYTES, MAX_MEMBER_BYTES = 64 << 20, 2 << 30
# Each layout skips the fields that are not needed here.
_END = struct.Struct("<4sHH4xII2x")  # signature, last part, directory's part, size and offset
_END64_LOCATOR = struct.Struct("<4sIQI")  # signature, the record's part and offset, parts in all
_END64 = struct.Struct("<20xI16xQQ")  # directory's part, size and offset
_LOCAL_HEADER = struct.Struct("<26xHH")  # lengths of the name and the extra field
_LONGEST_COMMENT = 0xFFFF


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
        if max(member.file_size, member.compress_size) > MAX_MEMBER_BYTES:
            raise Unavailable(f"{member.filename} is over {MAX_MEMBER_BYTES >> 30} GiB, the limit")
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
            self._sizes[url] = size_of(url)
        return self._sizes[url]

    def _blocks(self, part: int, offset: int, length: int) -> Iterator[bytes]:
        """`length` bytes from `offset` in a part, running on into the parts that follow."""
        while length > 0:
            if part > self._last_part:
                raise Unavailable(f"{self.url} is shorter than its directory says")
            url = self.url if part == self._last_part else f"{self.url[:-4]}.z{part + 1:02d}"
            size = self._size(url)
            if (taken := min(length, size - offset)) > 0:
                yield from byte_range(url, offset, taken)
                length -= taken
            part, offset = part + 1, max(offset - size, 0)

    def _record(self, layout: struct.Struct, part: int, offset: int) -> tuple[int, ...]:
        return layout.unpack(b"".join(self._blocks(part, offset, layout.size)))

    def _directory_bytes(self) -> bytes:
        size = self._size(self.url)
        start = max(0, size - _LONGEST_COMMENT - _END.size - _END64_LOCATOR.size)
        tail = b"".join(byte_range(self.url, start, size - start))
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
