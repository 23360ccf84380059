"""What real tools write: each format once with ordinary files, and once with the marker."""

import gzip
import os
from collections.abc import Callable, Iterator
from functools import partial, reduce
from pathlib import Path

from corpus.forge import packages, tar, tools
from corpus.forge.content import MARKED, MIB, PROSE
from corpus.recipe import Recipe, Tree, fails, passes

DEEP = "/".join(["a-folder-with-a-long-name"] * 5)
FOREIGN = "\u6e2f/" + "\xe9t\xe9-" * 20 + ".txt"


def make_sparse(path: Path) -> None:
    with path.open("wb") as file:
        for island in range(6):
            file.seek(island * MIB // 16)
            file.write(PROSE)
        file.truncate(MIB // 2)


FLAT: Tree = {"a.txt": PROSE, "empty": b"", "lib.jar": packages.jar({"a": PROSE})}
NAMED: Tree = {**FLAT, f"{DEEP}/b.txt": PROSE, FOREIGN: PROSE}
LINKED: Tree = {**FLAT, "d/soft": "../a.txt", "bare": Path.mkdir,
                "hard": lambda path: os.link(path.with_name("a.txt"), path)}
FULL: Tree = {**NAMED, **LINKED, "far": f"{DEEP}/b.txt", "foreign": FOREIGN, "holes": make_sparse,
              f"{DEEP}/hard": lambda path: os.link(path.with_name("b.txt"), path),
              f"{DEEP}/{'n' * 150}.txt": PROSE}

CONTROL = r"Package: p\nVersion: 1\nArchitecture: all\nMaintainer: m\nDescription: p\n"
DEB = f"dpkg-deb --version; mkdir DEBIAN; printf '{CONTROL}' >DEBIAN/control; dpkg-deb"
GIT = "git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm a; git archive"

ARCHIVERS: list[tuple[str, str, Tree]] = [
    ("v7.tar", "tar -c --format v7 .", LINKED),
    ("ustar.tar", "tar -c --format ustar .", {**LINKED, f"{DEEP}/b.txt": PROSE}),
    ("oldgnu.tar", "tar -cS --format oldgnu .", FULL),
    ("gnu.tar", "tar -cS --format gnu -V label .", FULL),
    ("incremental.tar", "tar -cG .", NAMED),
    *((f"posix-{version}.tar", f"tar -cS --format posix --sparse-version {version} .", FULL)
      for version in ("0.0", "0.1", "1.0")),
    *((f"bsd-{name}.tar", f"bsdtar -cf - --format {name} .", FULL)
      for name in ("pax", "paxr", "gnutar")),
    ("python.tar", "python3 -m tarfile -c $OUT .", FULL),
    ("git.tar", f"{GIT} HEAD", FULL),
    ("git.zip", f"{GIT} --format zip HEAD", FULL),
    ("info.zip", "zip -qry $OUT .", FULL),
    ("piped.zip", "zip -qr - . | cat", NAMED),
    ("piped-stored.zip", "zip -qr0 - . | cat", NAMED),
    ("wide.zip", "zip -qr -fz $OUT .", NAMED),
    ("bsd.zip", "bsdtar -cf - --format zip *", FULL),
    ("bsd-wide.zip", "bsdtar -cf $OUT --format zip --options zip64 *", NAMED),
    ("seven.zip", "7z a -tzip $OUT .", NAMED),
    ("ppmd.zip", "7z a -tzip -mm=PPMd $OUT .", FLAT),
    ("java.jar", "jar cf $OUT .", NAMED),
    ("solid.7z", "7z a -t7z $OUT .", NAMED),
    ("bsd.7z", "bsdtar -cf $OUT --format 7zip *", LINKED),
    *((f"{name}.cpio", f"cpio -o -H {name} < <(find .)", FULL)
      for name in ("bin", "odc", "newc", "crc")),
    ("gnu.a", "ar rc $OUT *", {**FLAT, "a-name-for-the-table.txt": PROSE}),
    ("bsd.a", "bsdtar -cf $OUT --format arbsd *", {**FLAT, "a-name-before-the-data.txt": PROSE}),
    ("mszip.cab", "gcab -cz $OUT *", FLAT),
    ("plain.iso", "genisoimage -no-pad .", FLAT),
    ("rock-ridge.iso", "genisoimage -R -J .", LINKED),
    ("bsd.xar", "bsdtar -cf $OUT --format xar *", LINKED),
    *((f"{name}.deb", f"{DEB} -Z{name} -b . $OUT", FULL) for name in ("gzip", "xz", "zstd")),
]

COMPRESSORS = {
    "gz": "gzip", "bz2": "bzip2", "xz": "xz -1", "lzma": "lzma -1", "zst": "zstd", "lz4": "lz4",
    "legacy.lz4": "lz4 -l", "Z": "compress -cf",
}


def both_ways(name: str, tool: str, pack: Callable[[Tree], bytes], tree: Tree) -> Iterator[Recipe]:
    yield passes(f"real-{name}", f"written by {tool}", lambda: pack(tree))
    # Compressed, so that it is found only if the member is really opened.
    yield fails(f"marked-{name}", "malware.match", f"packed by {tool}",
                lambda: pack({"a.txt": PROSE, "z.gz": gzip.compress(MARKED)}))


def compressed_tar(command: str, tree: Tree) -> bytes:
    return tools.pipe(command, tools.run("tar -c .", tree))


def through_every_compressor() -> bytes:
    return reduce(lambda data, command: tools.pipe(command, data), COMPRESSORS.values(),
                  tar.of({"a": MARKED}))


def recipes() -> Iterator[Recipe]:
    for name, script, tree in ARCHIVERS:
        yield from both_ways(name, script.split()[0], partial(tools.run, script), tree)
    for extension, command in COMPRESSORS.items():
        yield from both_ways(f"tar.{extension}", command, partial(compressed_tar, command), FLAT)
    yield from both_ways("tar.lz", "bsdtar", partial(tools.run, "bsdtar -cf $OUT --lzip ."), FLAT)
    for name, payload in (("gzip", "w1.gzdio"), ("zstd", "w1.zstdio")):
        yield from both_ways(f"{name}.rpm", "rpmbuild", partial(tools.rpm, payload=payload), LINKED)
    yield fails("marked-layers", "malware.match", "under every compression at once",
                through_every_compressor)


RECIPES = list(recipes())
