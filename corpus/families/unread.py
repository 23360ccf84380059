"""Formats that are recognised but not opened or decoded, and ordinary files that resemble them."""

import struct

from corpus.families.decoded import plain
from corpus.forge import tar, tools
from corpus.forge.content import MIB, PROSE, noise, program
from corpus.recipe import Build, noted, unknown

FILES = {"a.txt": PROSE * 40}


def ext(version: int) -> bytes:
    return tools.run(f"mke2fs -q -t ext{version} -O ^has_journal -d . $OUT 256k", FILES)


def boot_sector(partitions: bytes = b"") -> bytes:
    return b"\xfa\xf4\xeb\xfd".ljust(446, b"\0") + partitions.ljust(64, b"\0") + b"\x55\xaa"


def disk() -> bytes:
    volume = ext(4)
    row = struct.pack("<B3sB3s2I", 0, b"\x20\x21\0", 0x83, b"\x28\x28\0", 2048, len(volume) // 512)
    return boot_sector(row).ljust(MIB, b"\0") + volume


def hdf5() -> bytes:
    return b"\x89HDF\r\n\x1a\n\0" + noise(900)


NOT_OPENED: list[tuple[str, str, Build]] = [
    ("other.AppImage", "another file system behind its runtime",
     lambda: program()[:8] + b"AI\2" + program()[11:] + b"DWARFS" + noise(900)),
    ("root.ext2", "written by mke2fs", lambda: ext(2)),
    ("root.ext4", "written by mke2fs", lambda: ext(4)),
    ("disk.img", "ext4 in a partition", disk),
    ("disk.tar", "a disk in an archive", lambda: tar.of({"a": disk()})),
]

RECIPES = [
    *(unknown(name, "archive.unsupported", reason, build) for name, reason, build in NOT_OPENED),
    noted("data.h5", "archive.undecoded", "its filters are not undone", hdf5),
    unknown("held.h5", "archive.undecoded", "the policy holds what is not decoded",
            hdf5).under(undecoded="hold"),

    unknown("sealed.gpg", "archive.encrypted", "the header that gpg --symmetric writes",
            lambda: b"\x8c\x0d\x04\x09\x03\x02" + bytes(range(200))),
    unknown("sealed.parquet", "archive.encrypted", "its footer is encrypted too",
            lambda: b"PARE" + noise(900) + b"PARE"),

    plain("boot.bin", "a boot sector without partitions", boot_sector),
]
