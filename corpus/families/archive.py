"""Bombs, archives with two readings, and archives that cannot be read."""

import bz2
import gzip
import lzma
from collections.abc import Callable
from dataclasses import replace
from functools import reduce

from corpus.forge import packages, tar, tools, zips
from corpus.forge.content import MIB, PROSE, SCRIPT, flipped, noise, program
from corpus.forge.zips import entry
from corpus.recipe import Build, fails, noted, passes, unknown

RATIO, AMBIGUOUS, DAMAGED = "archive.ratio", "archive.ambiguous", "archive.damaged"
ENCRYPTED, UNSUPPORTED = "archive.encrypted", "archive.unsupported"
LOW_FLOOR = {"ratio_floor": "2MiB"}
A, B = entry("a"), entry("b")
ONE_FILE = {"a": noise(3000)}


def bomb(compress: Callable[[bytes], bytes], mebibytes: int) -> Build:
    return lambda: compress(bytes(MIB)) * mebibytes


def layered(depth: int) -> bytes:
    return reduce(lambda data, _: gzip.compress(data), range(depth), PROSE)


def tarred(*members: bytes) -> Build:
    return lambda: tar.archive(*members)


def zipped(*parts: zips.Entry | zips.Header | bytes, comment: bytes = b"") -> Build:
    return lambda: zips.archive(*parts, comment=comment)


def quoted_overlap() -> bytes:
    """The first entry's data is the whole of the second."""
    outer = entry("a", B.body())
    listing = outer.central.central(0) + B.central.central(len(outer.local.local()))
    return outer.body() + listing + zips.end_record(2, len(listing), len(outer.body()))


def cut(build: Callable[[], bytes]) -> Build:
    return lambda: (data := build())[:len(data) * 2 // 3]


LIMITS = [
    fails("bomb.xz", RATIO, "1 GiB, under the default limits", bomb(lzma.compress, 1024)),
    fails("bomb.bz2", RATIO, "in bzip2", bomb(bz2.compress, 64)).under(archives=LOW_FLOOR),
    fails("bomb.zst", RATIO, "in zstd",
          bomb(lambda data: tools.pipe("zstd", data), 64)).under(archives=LOW_FLOOR),
    fails("bomb.7z", RATIO, "in 7z",
          lambda: tools.run("7z a -t7z $OUT a", {"a": bytes(4 * MIB)})).under(archives=LOW_FLOOR),
    fails("bomb-understated.zip", RATIO, "real bytes count, whatever the headers say",
          lambda: zips.archive(zips.deflated("a", bytes(4 * MIB)).both(size=9))
          ).under(archives=LOW_FLOOR),
    fails("bomb-repeated.zip", RATIO, "a repeated member is charged every time",
          lambda: zips.of({f"{i}.gz": gzip.compress(bytes(MIB)) for i in range(4)})
          ).under(archives=LOW_FLOOR),
    fails("bomb-sparse.tar", RATIO, "holes count",
          lambda: tools.run("truncate -s 9G a; tar -cS --format gnu a")),
    fails("large.gz", "archive.size", "more than the policy allows",
          bomb(gzip.compress, 2)).under(archives={"max_expanded": "1MiB"}),
    fails("crowded.tar", "archive.entries", "members count at every depth",
          lambda: tar.of({"a.zip": zips.archive(A, B), "b.zip": zips.archive(A, B)})
          ).under(archives={"max_entries": 5}),
    fails("layers-25.gz", "archive.depth", "each layer is a level", lambda: layered(25)),
    passes("layers-24.gz", "just within the limit", lambda: layered(24)),
    passes("blank.xz", "a high ratio, below the floor", bomb(lzma.compress, 2)),
    fails("overlap-shared.zip", "archive.overlap", "two names for one entry",
          zipped(A, replace(A.central, name=b"b"))),
    fails("overlap-quoted.zip", "archive.overlap", "one entry inside another", quoted_overlap),
]

TWO_READINGS = [fails(name, AMBIGUOUS, reason, build) for name, reason, build in [
    ("local-size.zip", "the local header has another size", zipped(A.locally(size=2))),
    ("local-method.zip", "or another method", zipped(A.locally(method=8))),
    ("local-accent.zip", "or another letter", zipped(entry("\xe9").locally(name=b"\xc3\xbc"))),
    ("descriptor.zip", "the descriptor has another size", zipped(A.streamed(size=2))),
    ("early-descriptor.zip", "a streaming reader ends the entry early",
     zipped(entry("a", A.streamed().packed + B.body()).streamed())),
    ("unicode-field.zip", "the Unicode path field is another name",
     zipped(entry("a", extra=zips.unicode_path(b"a", "b")))),
    ("unlisted-first.zip", "an entry before the listed ones", zipped(B.body(), A)),
    ("unlisted-between.zip", "or between them", zipped(A, b"pad" + B.body(), entry("c"))),
    ("zip-in-comment.zip", "the comment is a zip", zipped(A, comment=zips.archive(B))),
    ("end-in-comment.zip", "the comment is an end record", zipped(A, comment=zips.archive())),
    ("empty-then-full.zip", "an empty zip comes first", lambda: zips.archive() + zips.archive(A)),
    ("zip64-count.zip", "the end records count differently",
     lambda: zips.with_zip64_end(zips.archive(A, B), count_error=-1)),
    ("zip64-locator.zip", "the locator points elsewhere",
     lambda: zips.with_zip64_end(zips.archive(A), locator_error=-9)),
    ("folder-data.zip", "a folder holds data", zipped(entry("d/"))),
    ("folder-mode.zip", "a folder by its mode holds data", zipped(entry("d", mode=0o40755))),
    ("folder-slack.zip", "a folder holds data that it does not declare",
     zipped(entry("d/", b"", PROSE))),
    ("after-stream.zip", "bytes follow the deflate stream",
     zipped(entry("a", b"", b"\3\0" + PROSE, method=8))),
    ("pax-and-long-name.tar", "the two kinds of long name differ",
     tarred(tar.pax({"path": "a" * 120}), tar.long_name("a" * 121), tar.file("a" * 100))),
    ("pax-and-ustar.tar", "a short name needs no fallback",
     tarred(tar.pax({"path": "a"}), tar.file("b"))),
    ("pax-twice.tar", "two pax headers",
     tarred(tar.pax({"path": "b"}), tar.pax({"path": "a"}), tar.file("a"))),
    ("pax-global.tar", "a global header renames every member",
     tarred(tar.pax({"path": "b"}, "g"), tar.file("a"))),
    ("pax-smaller.tar", "a member is data to a reader that ignores pax",
     tarred(tar.pax({"size": "0"}), tar.file("a", tar.file("b")))),
    ("pax-target.tar", "the link's fallback leaves the root",
     tarred(tar.pax({"linkpath": "d/" * 60 + "a"}), tar.symlink("l", "/a"))),
    ("sparse-name.tar", "a sparse name on a file that is not sparse",
     tarred(tar.pax({"GNU.sparse.name": "b"}), tar.file("a"))),
    ("folder-size.tar", "a member is a folder's data to some tools",
     tarred(tar.file("d/", tar.file("b"), "5"), tar.file("a"))),
    ("lone-zero-block.tar", "half an end marker", tarred(tar.file("a"), bytes(512), tar.file("b"))),
    ("end-first.tar", "the end marker comes first", tarred(tar.END, tar.file("a"))),
]]

ONE_READING = [
    fails("appended.tar", "archive.duplicate", "one name in two spellings",
          lambda: tar.of({"d/a": PROSE, "./d//a": b"other\n"})),
    noted("repeated.tar", "archive.repeated", "the same twice", tarred(tar.file("a") * 2)),
    noted("repeated.a", "archive.repeated", "objects of one name from two folders",
          lambda: packages.ar(("a.o/", PROSE), ("a.o/", b"other\n"))),
    noted("zipapp.pyz", "archive.launcher", "offsets count from the script", zipped(SCRIPT, A)),
    noted("extractor", "archive.launcher", "a program in front",
          lambda: program() + zips.archive(A)),
    passes("bare-descriptor.zip", "its signature is optional", zipped(A.streamed(b""), B)),
    passes("zip64-end.zip", "needless but sound", lambda: zips.with_zip64_end(zips.archive(A))),
    passes("commented.zip", "a comment", zipped(A, comment=PROSE)),
    passes("signed.apk", "a signing block before the directory",
           zipped(A, noise(99) + b"APK Sig Block 42")),
    passes("deflated-folder.jar", "Java deflates nothing into two bytes",
           zipped(zips.deflated("d/", b"").streamed())),
    passes("endless.tar", "no end marker", lambda: tar.file("a")),
    passes("solaris-acl.tar", "an access list has its file's name",
           tarred(tar.file("a", b"1000001\0user::rw-", "A"), tar.file("a"))),
]

UNREADABLE = [
    fails("cut.zip", DAMAGED, "cut short", cut(lambda: zips.of(ONE_FILE))),
    fails("cut.tar", DAMAGED, "cut short", cut(lambda: tar.of(ONE_FILE))),
    fails("cut.xz", DAMAGED, "cut short", cut(lambda: lzma.compress(noise(999)))),
    fails("cut.7z", DAMAGED, "cut short", cut(lambda: tools.run("7z a -t7z $OUT a", ONE_FILE))),
    fails("cut.cpio", DAMAGED, "cut short", cut(lambda: tools.run("cpio -o <<<a", ONE_FILE))),
    fails("cut.rar", DAMAGED, "cut short", cut(lambda: packages.rar5("a", noise(999)))),
    fails("cut.iso", DAMAGED, "cut short",
          cut(lambda: tools.run("genisoimage -no-pad .", {"a": noise(99999)}))),
    fails("checksum.zip", DAMAGED, "a wrong CRC", zipped(A.both(crc=1))),
    fails("checksum.tar", DAMAGED, "the first header is corrupt",
          lambda: flipped(tar.of(ONE_FILE), 0)),
    fails("checksum-tar", DAMAGED, "GNU tar unpacks what follows a corrupt header",
          lambda: flipped(tar.of({"a": PROSE, "b": PROSE, "c": PROSE}), 0)),
    unknown("inner-cut.tar", DAMAGED, "it may be a test's fixture",
            lambda: tar.of({"a.zip": zips.of(ONE_FILE)[:999]})),
    unknown("inner-pax.zip", DAMAGED, "a malformed first header leaves the whole file over",
            lambda: zips.of({"a.tar": tar.archive(tar.file("x", b"9 a\n", "x"), tar.file("a"))})),

    unknown("password.zip", ENCRYPTED, "the old cipher",
            lambda: tools.run("zip -qP word - a", ONE_FILE)),
    unknown("aes.zip", ENCRYPTED, "AES",
            lambda: tools.run("7z a -tzip -mem=AES256 -pword $OUT a", ONE_FILE)),
    unknown("password.7z", ENCRYPTED, "its data",
            lambda: tools.run("7z a -t7z -pword $OUT a", ONE_FILE)),
    unknown("hidden-names.7z", ENCRYPTED, "its names too",
            lambda: tools.run("7z a -t7z -mhe -pword $OUT a", ONE_FILE)),
    unknown("password.rar", ENCRYPTED, "in RAR", lambda: packages.rar4("a", noise(32), flags=4)),
    unknown("imploded.zip", UNSUPPORTED, "an old method", zipped(A.both(method=6))),
    unknown("volume.rar", UNSUPPORTED, "the rest is in other files",
            lambda: packages.rar5("a", PROSE, is_volume=True)),
    unknown("image.squashfs", UNSUPPORTED, "known, with no reader", lambda: b"hsqs" + bytes(92)),
]

RECIPES = LIMITS + TWO_READINGS + ONE_READING + UNREADABLE
