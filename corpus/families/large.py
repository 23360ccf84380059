"""Files of realistic size, since the engine reads those over 1 MiB and 8 MiB in other ways."""

import gzip
from collections.abc import Callable, Iterator

from corpus.forge import media, packages, tar
from corpus.forge.content import MIB, PROSE
from corpus.recipe import Recipe, fails, passes


def wheel(data: bytes) -> bytes:
    return packages.wheel({"p/__init__.py": b"a = 1\n", "p/logo.png": media.png_of(data)})


def tarball(data: bytes) -> bytes:
    return gzip.compress(tar.of({"p/README": PROSE, "p/photo.jpg": media.jpeg_of(data)}), 1)


def both_ways(name: str, mebibytes: int, build: Callable[[bytes], bytes]) -> Iterator[Recipe]:
    size, reason = mebibytes * MIB, f"{mebibytes} MiB of content"
    yield passes(f"large-{name}", reason, lambda: build(media.payload(size)))
    yield fails(f"large-marked-{name}", "malware.match", f"at the end of {reason}",
                lambda: build(media.payload(size, "end")))


RECIPES = [
    *both_ways("photo.png", 3, media.png_of),
    *both_ways("photo.jpg", 3, media.jpeg_of),
    *both_ways("scan.pdf", 9, media.pdf_of),
    *both_ways("package.whl", 2, wheel),
    *both_ways("source.tar.gz", 3, tarball),
]
