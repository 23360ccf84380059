"""The inputs of bench/limits. Each recipe yields the bytes of one file, piece by piece."""

import bz2
import lzma
import random
import struct
import subprocess
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from io import BytesIO
from itertools import repeat

MIB = 1 << 20
GIB = 1 << 30
PIECE = 16 * MIB
PIECES_IN_BOMB = 4 * GIB // PIECE
TAR_END = bytes(2 * tarfile.BLOCKSIZE)
Pieces = Iterator[bytes]


@lru_cache(maxsize=8)
def deflate_fragment(piece: bytes) -> bytes:
    """Refers to nothing before it, so a piece that recurs is compressed only once."""
    packer = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    return packer.compress(piece) + packer.flush(zlib.Z_FULL_FLUSH)


def gzip_stream(pieces: Iterable[bytes]) -> Pieces:
    yield b"\x1f\x8b\x08".ljust(10, b"\0")
    crc = size = 0
    for piece in pieces:
        crc, size = zlib.crc32(piece, crc), size + len(piece)
        yield deflate_fragment(piece)
    yield zlib.compress(b"", wbits=-zlib.MAX_WBITS) + struct.pack("<II", crc, size % (4 * GIB))


def zstd_compress(data: bytes) -> bytes:
    return subprocess.run(["zstd", "-c"], input=data, stdout=subprocess.PIPE, check=True).stdout


def zipped(members: Iterable[tuple[str, bytes]]) -> bytes:
    out = BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, data in members:
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def tar_header(name: str, size: int, pax: dict[str, str] | None = None) -> bytes:
    member = tarfile.TarInfo(name)
    member.size, member.pax_headers = size, pax or {}
    return member.tobuf()


def tar_member(name: str, data: bytes, pax: dict[str, str] | None = None) -> bytes:
    return tar_header(name, len(data), pax) + data + bytes(-len(data) % tarfile.BLOCKSIZE)


def gzip_bomb(byte: bytes) -> Pieces:
    return gzip_stream(repeat(byte * PIECE, PIECES_IN_BOMB))


def joined_streams_bomb(compress: Callable[[bytes], bytes]) -> Pieces:
    return repeat(compress(bytes(PIECE)), PIECES_IN_BOMB)


def identical_leaves_bomb() -> Pieces:
    """Three levels of 16 zips around one leaf: 64 GiB."""
    data = zipped([("leaf", bytes(PIECE))])
    for _ in range(3):
        data = zipped((f"{index}.zip", data) for index in range(16))
    yield data


def differing_leaves_bomb() -> Pieces:
    """Two levels of 16 zips around leaves that no digest can fold into one: 4 GiB."""
    def level(depth: int, label: str) -> bytes:
        if depth == 0:
            return zipped([("leaf", label.encode().ljust(PIECE, b"\0"))])
        return zipped((f"{index}.zip", level(depth - 1, f"{label}/{index}")) for index in range(16))

    yield level(2, "")


def overlap_bomb() -> Pieces:
    """Every entry of the central directory points at the one local entry."""
    single = zipped([("000", bytes(PIECE))])
    start, end = single.rindex(b"PK\1\2"), single.rindex(b"PK\5\6")
    nameless = single[start:end].removesuffix(b"000")
    directory = b"".join(nameless + b"%03d" % index for index in range(PIECES_IN_BOMB))
    yield single[:start] + directory
    yield struct.pack("<4s4xHHII2x", b"PK\5\6", PIECES_IN_BOMB, PIECES_IN_BOMB,
                      len(directory), start)


def sparse_bomb() -> Pieces:
    """One byte at the end of a hole of 1 TiB."""
    size = 1024 * GIB
    keys = {"major": "1", "minor": "0", "name": "disk.img", "realsize": str(size)}
    extents = f"1\n{size - 1}\n1\n".encode().ljust(tarfile.BLOCKSIZE, b"\0")
    yield tar_member("GNUSparseFile.0/disk.img", extents + b"!",
                     {f"GNU.sparse.{key}": value for key, value in keys.items()})
    yield TAR_END


def large_tar() -> Pieces:
    """3 GiB in 192 members, tables and random bytes by turns. Their first blocks all differ."""
    chance = random.Random(0)
    size = PIECE - tarfile.BLOCKSIZE
    rows = (f"{row},{chance.random():.9f},{chance.getrandbits(32):08x}\n" for row in range(MIB))
    bodies = [("csv", "".join(rows).encode()[:size]), ("bin", chance.randbytes(size))]
    for index in range(3 * GIB // PIECE):
        suffix, body = bodies[index % len(bodies)]
        title = f"row,value,batch {index}".ljust(tarfile.BLOCKSIZE - 1) + "\n"
        yield tar_header(f"data/{index:03}.{suffix}", PIECE) + title.encode()
        yield body
    yield TAR_END


def crowded_tar() -> Pieces:
    """500,000 small text files, all different, in 500 folders."""
    for folder in range(500):
        yield b"".join(tar_member(f"records/{folder:03}/{index:03}.txt",
                                  f"This is record {index} of batch {folder}.\n".encode())
                       for index in range(1000))
    yield TAR_END


BOMBS: dict[str, Callable[[], Pieces]] = {
    "zeros.gz": lambda: gzip_bomb(b"\0"),
    "letters.gz": lambda: gzip_bomb(b"A"),
    "zeros.xz": lambda: joined_streams_bomb(lzma.compress),
    "zeros.zst": lambda: joined_streams_bomb(zstd_compress),
    "zeros.bz2": lambda: joined_streams_bomb(bz2.compress),
    "identical-leaves.zip": identical_leaves_bomb,
    "differing-leaves.zip": differing_leaves_bomb,
    "overlap.zip": overlap_bomb,
    "sparse.tar": sparse_bomb,
}
LEGITIMATE: dict[str, Callable[[], Pieces]] = {
    "large.tar.gz": lambda: gzip_stream(large_tar()),
    "crowded.tar.gz": lambda: gzip_stream(crowded_tar()),
}
