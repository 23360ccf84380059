"""Installed packages, images as tools save them, and archives with harmless quirks."""

import gzip
import struct

from corpus.forge import packages, tar, zips
from corpus.forge.content import PROSE, svg
from corpus.recipe import Node, Recipe, fails, noted, passes

SCRIPTED = svg("<script>a()</script>")
DIGEST = "5d" * 32
OUTWARD = tar.symlink("etc/alternatives/awk", "/usr/bin/mawk")
LAYER = tar.archive(OUTWARD, tar.file("usr/share/a.svg", SCRIPTED))

# The file that marks each, a file of a package, and a file beside it that is the user's own.
INSTALLED = [
    ("site-packages", "lib/site-packages/p-1.dist-info/RECORD",
     "lib/site-packages/p/a.svg", "a.svg"),
    ("node_modules", "node_modules/p/package.json", "node_modules/p/a.svg", "src/a.svg"),
    ("scoped", "a/node_modules/@s/p/package.json", "a/node_modules/@s/p/a.svg", "a/a.svg"),
    ("conda-prefix", "env/conda-meta/p-1-0.json", "env/share/a.svg", "envoy/a.svg"),
    ("dpkg-root", "var/lib/dpkg/status", "usr/share/a.svg", "usr/local/a.svg"),
]

SAVED: list[tuple[str, dict[str, bytes]]] = [
    ("skopeo-archive", {"manifest.json": b"[]", f"{DIGEST}.tar": LAYER}),
    ("skopeo-dir", {"manifest.json": b"{}", "version": b"1.1\n", DIGEST: gzip.compress(LAYER)}),
    ("crane", {"manifest.json": b"[]", f"{DIGEST}.tar.gz": gzip.compress(LAYER)}),
    ("docker", {"manifest.json": b"[]", f"{DIGEST}/layer.tar": LAYER}),
    ("oci-in-folder", {f"out/image/{name}": data
                       for name, data in packages.oci_layout(OUTWARD).items()}),
]


def installed(name: str, marker: str, theirs: str, own: str) -> list[Recipe]:
    return [
        noted(name, "active.svg_script", "as in the package",
              lambda: {marker: b"{}", theirs: SCRIPTED}),
        noted(f"{name}.tar", "active.code", "so an output meant for data refuses it",
              lambda: tar.of({f"./{marker}": b"{}", f"./{theirs}": SCRIPTED})),
        fails(f"beside-{name}", "active.svg_script", "it is no part of a package",
              lambda: {marker: b"{}", own: SCRIPTED}),
        fails(f"named-{name}", "active.svg_script", "nothing was installed there",
              lambda: {theirs: SCRIPTED}),
    ]


def saved(name: str, files: dict[str, bytes]) -> list[Recipe]:
    return [passes(name, "as a folder", lambda: files),
            passes(f"{name}.tar", "as a tarball", lambda: tar.of(files))]


def overrun(excess: int, lost: int = 0) -> bytes:
    """The first entry is stated longer than it is, and may have lost its last bytes."""
    packed = zips.deflated("a", PROSE * 9).packed
    first = zips.entry("a", PROSE * 9, packed[:len(packed) - lost], method=8)
    data = bytearray(zips.archive(first, zips.entry("b")))
    for at in (18, data.index(b"PK\1\2") + 20):
        struct.pack_into("<I", data, at, len(packed) - lost + excess)
    return bytes(data)


def jar_with_two(name: str) -> bytes:
    return zips.archive(zips.entry("META-INF/MANIFEST.MF"), zips.entry(name, b"one"),
                        zips.entry(name, b"two"))


def with_tail(is_stale: bool) -> bytes:
    data = b"".join(tar.file(f"{number}", b"") for number in range(29)) + bytes(1024)
    fill = data[-10240:][:-len(data) % 10240]
    return data + (fill if is_stale else tar.file("new", b"") + fill[512:])


def system(**more: Node) -> dict[str, Node]:
    return {"root/var/lib/dpkg/status": b"Package: p\n", "root/etc/awk": "/usr/bin/mawk", **more}


RECIPES = [
    *(recipe for row in INSTALLED for recipe in installed(*row)),
    *(recipe for row in SAVED for recipe in saved(*row)),
    noted("system", "active.code", "its links resolve against its own root", system),
    fails("system-and-more", "link.escape", "the whole is no system", lambda: system(a=PROSE)),
    fails("web-app", "active.svg_script", "a layer is a tar, whatever lies beside it",
          lambda: {"manifest.json": b"{}", f"blobs/sha256/{DIGEST}": SCRIPTED}),
    fails("no-image.tar", "link.escape", "any project may have a manifest.json",
          lambda: tar.of({"manifest.json": b"[]", "backup.tar": LAYER})),

    passes("overrun.zip", "a stream stated two bytes too long", lambda: overrun(2)),
    fails("long-overrun.zip", "archive.overlap", "by a whole header", lambda: overrun(31)),
    fails("shared-bytes.zip", "archive.damaged", "the stream needs them", lambda: overrun(2, 2)),
    noted("licences.jar", "archive.repeated", "a fat jar has each library's",
          lambda: jar_with_two("META-INF/LICENSE.txt")),
    fails("two-classes.jar", "archive.duplicate", "loaders differ on which they take",
          lambda: jar_with_two("a/License.class")),
    passes("stale-tail.tar", "its padding repeats the record before", lambda: with_tail(True)),
    fails("fresh-tail.tar", "archive.ambiguous", "it has a new member", lambda: with_tail(False)),
]
