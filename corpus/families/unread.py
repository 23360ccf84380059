"""Formats that are recognised but not opened or decoded, and ordinary files that resemble them."""

import base64
import shlex
import struct
import sys
import zlib

from corpus.forge import media, tar, tools
from corpus.forge.content import MIB, PROSE, png, program
from corpus.recipe import Build, Recipe, noted, passes, unknown

FILES = {"a.txt": PROSE * 40}
COMMIT = "git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm a"


def squashfs() -> bytes:
    return tools.run("mksquashfs . $OUT -all-root", FILES)


def app_image() -> bytes:
    runtime = program()
    return runtime[:8] + b"AI\2" + runtime[11:] + squashfs()


def ext(version: int) -> bytes:
    return tools.run(f"mke2fs -q -t ext{version} -O ^has_journal -d . $OUT 256k", FILES)


def boot_sector(partitions: bytes = b"") -> bytes:
    return b"\xfa\xf4\xeb\xfd".ljust(446, b"\0") + partitions.ljust(64, b"\0") + b"\x55\xaa"


def disk() -> bytes:
    volume = ext(4)
    row = struct.pack("<B3sB3s2I", 0, b"\x20\x21\0", 0x83, b"\x28\x28\0", 2048, len(volume) // 512)
    return boot_sector(row).ljust(MIB, b"\0") + volume


def git(script: str) -> Build:
    return lambda: tools.run(f"{COMMIT}; {script}", FILES)


def array(values: str) -> bytes:
    script = f"import numpy, sys; numpy.save(open(sys.argv[1], 'wb'), numpy.array({values}))"
    return tools.run(f"{sys.executable} -c {shlex.quote(script)} $OUT")


def uri(media_type: str, data: bytes) -> bytes:
    return b"data:%s;base64,%s" % (media_type.encode(), base64.b64encode(data))


def plain(name: str, reason: str, build: Build) -> Recipe:
    """The policy would hold the file if anything in it counted as not decoded."""
    return passes(name, reason, build).under(undecoded="hold")


NOT_OPENED: list[tuple[str, str, Build]] = [
    ("real.snap", "written by mksquashfs", squashfs),
    ("real.AppImage", "SquashFS behind a program", app_image),
    ("root.ext2", "written by mke2fs", lambda: ext(2)),
    ("root.ext4", "written by mke2fs", lambda: ext(4)),
    ("disk.img", "ext4 in a partition", disk),
    ("disk.tar", "a disk in an archive", lambda: tar.of({"a": disk()})),
    ("loose-object", "written by git",
     git("cat .git/objects/$(git rev-parse HEAD:a.txt | sed 's,..,&/,')")),
    ("history.tar", "a repository's loose objects", git("tar -c .git/objects")),
    ("history.pack", "written by git", git("git pack-objects -q --all --stdout")),
    ("history.bundle", "written by git", git("git bundle create -q $OUT HEAD")),
]

NOT_DECODED: list[tuple[str, str, Build]] = [
    ("app.js.br", "written by brotli", lambda: tools.pipe("brotli", PROSE * 40)),
    ("setup.msi", "written by wixl", lambda: tools.msi(PROSE)),
    ("words.npy", "NumPy keeps text as UTF-32", lambda: array("['calm', 'harbour']")),
    ("bare.zlib", "a stream with no file header", lambda: zlib.compress(PROSE * 40)),
    ("inline-map.js", "a source map in a data: URI",
     lambda: b"//# sourceMappingURL=" + uri("application/json", b'{"sourcesContent": ["f();"]}')),
    ("attachment.eml", "a MIME part in base64", lambda: media.mail_of(PROSE * 40)),
    ("deflated.pdf", "a stream behind a filter", lambda: media.deflated_pdf_of(PROSE * 40)),
    ("late.pdf", "a line before its header", lambda: b"\n" + media.deflated_pdf_of(PROSE * 40)),
    ("loud.eml", "BASE64", lambda: media.mail_of(PROSE * 40).replace(b"base64", b"BASE64")),
    ("styled.html", "a data: URI after the word font",
     lambda: b'<a style="font: bold" href="%s">' % uri("application/zip", PROSE)),
    ("wrapped.html", "a data: URI on the next line",
     lambda: b'<a href="%s">' % uri("text/plain", PROSE).replace(b",", b",\n")),
    ("wide.html", "a data: URI in UTF-16",
     lambda: ('<a href="%s">' % uri("text/plain", PROSE).decode()).encode("utf-16")),
    ("far.txt", "a data: URI across two chunks of text",
     lambda: b" " * (65536 - 20) + uri("text/plain", PROSE)),
]

RECIPES = [
    *(unknown(name, "archive.unsupported", reason, build) for name, reason, build in NOT_OPENED),
    *(noted(name, "archive.undecoded", reason, build) for name, reason, build in NOT_DECODED),
    unknown("held.zlib", "archive.undecoded", "the policy holds what is not decoded",
            lambda: zlib.compress(PROSE * 40)).under(undecoded="hold"),

    unknown("sealed.gpg", "archive.encrypted", "the header that gpg --symmetric writes",
            lambda: b"\x8c\x0d\x04\x09\x03\x02" + bytes(range(200))),

    plain("boot.bin", "a boot sector without partitions", boot_sector),
    plain("icon.css", "a data: URI of pixels",
          lambda: b"a { background: url(%s) }\n" % uri("image/png", png())),
    plain("numbers.npy", "an array of numbers", lambda: array("[0.1, 0.2, 0.3]")),
    plain("unfiltered.pdf", "a stream with no filter", lambda: media.pdf_of(PROSE)),
    plain("like-zlib.txt", "prose that begins with a zlib header", lambda: b"x^2 is a square\n"),
    plain("knows-squashfs", "a program that only holds the signature",
          lambda: program() + b"hsqs" + PROSE * 9),
]
