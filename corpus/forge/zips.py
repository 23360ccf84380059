"""Zip, with every header open to forgery."""

import io
import struct
import zipfile
import zlib
from dataclasses import dataclass, replace
from typing import Any

DESCRIPTOR_FOLLOWS = 8
SYMLINK = 0o120777


@dataclass(frozen=True)
class Header:
    name: bytes
    crc: int
    packed_size: int
    size: int
    method: int = 0
    flags: int = 0
    mode: int = 0o100644
    extra: bytes = b""
    comment: bytes = b""

    def shared(self) -> bytes:
        return struct.pack("<5H3I2H", 45, self.flags, self.method, 0, 33, self.crc,
                           self.packed_size, self.size, len(self.name), len(self.extra))

    def local(self) -> bytes:
        return b"PK\3\4" + self.shared() + self.name + self.extra

    def central(self, offset: int) -> bytes:
        own = struct.pack("<3H2I", len(self.comment), 0, 0, self.mode << 16, offset)
        return b"PK\1\2\x2d\3" + self.shared() + own + self.name + self.extra + self.comment


@dataclass(frozen=True)
class Entry:
    central: Header
    local: Header
    packed: bytes

    def locally(self, **fields: Any) -> "Entry":
        return replace(self, local=replace(self.local, **fields))

    def both(self, **fields: Any) -> "Entry":
        return replace(self.locally(**fields), central=replace(self.central, **fields))

    def streamed(self, signature: bytes = b"PK\7\b", **fields: int) -> "Entry":
        """With a data descriptor, in which `fields` are false."""
        told = {"crc": self.central.crc, "packed_size": self.central.packed_size,
                "size": self.central.size, **fields}
        opened = self.both(flags=DESCRIPTOR_FOLLOWS).locally(crc=0, packed_size=0, size=0)
        return replace(opened, packed=self.packed + signature + struct.pack("<3I", *told.values()))

    def body(self) -> bytes:
        return self.local.local() + self.packed


def entry(name: str | bytes, data: bytes = b"calm\n", packed: bytes | None = None,
          **fields: Any) -> Entry:
    packed = data if packed is None else packed
    raw_name = name.encode() if isinstance(name, str) else name
    header = Header(raw_name, zlib.crc32(data), len(packed), len(data), **fields)
    return Entry(header, header, packed)


def deflated(name: str, data: bytes) -> Entry:
    return entry(name, data, zlib.compress(data, wbits=-15), method=8)


def unicode_path(raw_name: bytes, name: str) -> bytes:
    body = struct.pack("<BI", 1, zlib.crc32(raw_name)) + name.encode()
    return struct.pack("<2H", 0x7075, len(body)) + body


def end_record(count: int, size: int, offset: int, comment: bytes = b"") -> bytes:
    return struct.pack("<4s4H2IH", b"PK\5\6", 0, 0, count, count, size, offset,
                       len(comment)) + comment


def archive(*parts: Entry | Header | bytes, comment: bytes = b"") -> bytes:
    """Bytes go between the entries. A header alone points at the first entry's data."""
    body, directory = b"", []
    for part in parts:
        if isinstance(part, Header):
            directory.append(part.central(0))
        elif isinstance(part, Entry):
            directory.append(part.central.central(len(body)))
            body += part.body()
        else:
            body += part
    listing = b"".join(directory)
    return body + listing + end_record(len(directory), len(listing), len(body), comment)


def with_zip64_end(data: bytes, count_error: int = 0, locator_error: int = 0) -> bytes:
    count, size, offset = struct.unpack("<H2I", data[-12:-2])
    count += count_error
    record = struct.pack("<4sQ2H2I4Q", b"PK\6\6", 44, 45, 45, 0, 0, count, count, size, offset)
    locator = struct.pack("<4sIQI", b"PK\6\7", 0, offset + size + locator_error, 1)
    return data[:-22] + record + locator + data[-22:]


def of(files: dict[str, bytes], method: int = zipfile.ZIP_DEFLATED) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as writer:
        for name, data in files.items():
            writer.writestr(zipfile.ZipInfo(name), data, method)
    return out.getvalue()
