"""OLE2 compound files, and the records of the Office formats that live in them."""

import struct

END, FREE, TABLE = 0xfffffffe, 0xffffffff, 0xfffffffd


class Sectors:
    def __init__(self, size: int) -> None:
        self.size = size
        self.data = b""
        self.links: list[int] = []

    def add(self, data: bytes) -> int:
        """Stores the sectors last to first, so that only their chain gives the order."""
        following = END
        for at in reversed(range(0, len(data), self.size)):
            self.data += data[at:at + self.size].ljust(self.size, b"\0")
            self.links.append(following)
            following = len(self.links) - 1
        return following

    def table(self) -> bytes:
        links = self.links + [FREE] * (-len(self.links) % 128)
        return struct.pack(f"<{len(links)}I", *links)


def entry(name: str, kind: int, right: int, child: int, first: int, size: int) -> bytes:
    return struct.pack("<64sH2B3I36xIQ", name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1,
                       FREE, right, child, first, size)


def of(streams: dict[str, bytes]) -> bytes:
    """Up to 60 KiB of them."""
    large, small, entries = Sectors(512), Sectors(64), b""
    for number, (name, data) in enumerate(streams.items(), start=1):
        first = (small if len(data) < 4096 else large).add(data)
        entries += entry(name, 2, number + 1 if number < len(streams) else FREE, FREE, first,
                         len(data))
    root = entry("Root Entry", 5, FREE, 1, large.add(small.data), len(small.data))
    directory, small_table = large.add(root + entries), large.add(small.table())
    large.links.append(TABLE)
    header = struct.pack("<8s16x5H10x9I", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", 62, 3, 0xfffe, 9, 6,
                         1, directory, 0, 4096, small_table, len(small.table()) // 512, END, 0,
                         len(large.links) - 1)
    return header.ljust(512, b"\xff") + large.data + large.table()


def word_stream(flags: int = 0) -> bytes:
    return struct.pack("<2H6xH", 0xa5ec, 193, flags).ljust(600, b"\0")


def doc(flags: int = 0) -> bytes:
    return of({"WordDocument": word_stream(flags)})


def vba_packed(data: bytes) -> bytes:
    """VBA's compression, with literals only. Up to 3 KiB."""
    chunk = b"".join(b"\0" + data[at:at + 8] for at in range(0, len(data), 8))
    return struct.pack("<BH", 1, 0xb000 | len(chunk) - 1) + chunk


def macro_doc(source: bytes, code_page: int) -> bytes:
    """A document with one module, whose source is in that code page."""
    name, wide_name = b"Notes", "Notes".encode("utf-16-le")
    records = [(1, b"\1\0\0\0"), (3, struct.pack("<H", code_page)), (4, name), (15, b"\1\0"),
               (19, bytes(2)), (25, name), (71, wide_name), (26, name), (50, wide_name), (28, b""),
               (72, b""), (49, bytes(4)), (30, bytes(4)), (44, bytes(2)), (33, b""), (43, b""),
               (16, b"")]
    listing = b"".join(struct.pack("<HI", kind, len(body)) + body for kind, body in records)
    return of({"WordDocument": word_stream(), "_VBA_PROJECT": b"\xcc\x61\xff\xff\0\0\0",
               "dir": vba_packed(listing), "Notes": vba_packed(source)})


def xls_record(kind: int, body: bytes = b"") -> bytes:
    return struct.pack("<2H", kind, len(body)) + body


def xls(listed_as: int = 0, begins_as: int = 0x10, before: bytes = b"") -> bytes:
    """One sheet. `before` goes ahead of the record that lists it."""
    def begin(kind: int) -> bytes:
        return xls_record(0x809, struct.pack("<2H12x", 0x600, kind))

    start, end = begin(5) + before, xls_record(10)
    listed = xls_record(0x85, struct.pack("<I2B", len(start) + 17, 0, listed_as) + b"\1\0a")
    return of({"Workbook": start + listed + end + begin(begins_as) + end})


def ppt_record(kind: int, body: bytes, version: int = 15) -> bytes:
    return struct.pack("<2HI", version, kind, len(body)) + body


def ppt(has_macros: bool = False, token: int = 0xe391c05f, before: bytes = b"") -> bytes:
    project = ppt_record(1023, ppt_record(1024, struct.pack("<3I", 2, has_macros, 2), 2))
    document = ppt_record(1000, ppt_record(1001, bytes(40), 1) + ppt_record(2000, project))
    return of({"Current User": ppt_record(4086, struct.pack("<2I12x", 20, token), 0),
               "PowerPoint Document": before + document})
