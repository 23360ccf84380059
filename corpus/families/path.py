"""Names that climb, start at the root, or hide what they are."""

import gzip

from corpus.forge import packages, tar, tools, zips
from corpus.forge.content import PROSE
from corpus.recipe import fails, noted, passes

CLIMBS = "path.traversal"
GNU_HEADER = tar.patched(tar.header("up"), 257, b"ustar  \0")

RECIPES = [
    fails("climb.tar", CLIMBS, "in the middle of a name", lambda: tar.of({"a/../../up": PROSE})),
    fails("climb-windows.tar", CLIMBS, "by backslashes", lambda: tar.of({"..\\up": PROSE})),
    fails("climb-space.zip", CLIMBS, "Windows drops the space", lambda: zips.of({".. /up": PROSE})),
    fails("climb-pax.tar", CLIMBS, "only in the pax header",
          lambda: tar.archive(tar.pax({"path": "../up"}), tar.file("up"))),
    fails("climb-ustar.tar", CLIMBS, "only in the header that pax overrides",
          lambda: tar.archive(tar.pax({"path": "up" * 60}), tar.file("../up"))),
    fails("climb-long-name.tar", CLIMBS, "only in the GNU long name",
          lambda: tar.archive(tar.long_name("../up"), tar.file("up"))),
    fails("climb-prefix.tar", CLIMBS, "Python reads a prefix in a GNU header too",
          lambda: tar.archive(tar.patched(GNU_HEADER, 345, b".."))),
    fails("climb-local.zip", CLIMBS, "only in the local header",
          lambda: zips.archive(zips.entry("aa/up").locally(name=b"../up"))),
    fails("climb-unicode-field.zip", CLIMBS, "only in the Unicode path field",
          lambda: zips.archive(zips.entry("up", extra=zips.unicode_path(b"up", "../up")))),
    fails("climb-stale-field.zip", CLIMBS, "some tools do not check the field's CRC",
          lambda: zips.archive(zips.entry("up", extra=zips.unicode_path(b"old", "../up")))),
    fails("climb.gz", CLIMBS, "gunzip -N uses the stored name",
          lambda: b"\x1f\x8b\x08\x08" + bytes(6) + b"../up\0" + gzip.compress(PROSE)[10:]),
    fails("climb.a", CLIMBS, "in ar", lambda: packages.ar(("../up/", PROSE))),
    fails("climb.rar", CLIMBS, "in RAR", lambda: packages.rar4("..\\up", PROSE)),
    fails("climb.deb", CLIMBS, "a root image gets no leave to climb",
          lambda: packages.deb(tar.file("./../up"))),
    fails("climb.cpio", CLIMBS, "in cpio",
          lambda: tools.run("bsdtar -cPf - --format newc -s ,^,../, up", {"up": PROSE})),
    fails("climb.7z", CLIMBS, "in 7z",
          lambda: tools.run("bsdtar -cPf $OUT --format 7zip -s ,^,../, up", {"up": PROSE})),

    fails("rooted.zip", "path.absolute", "on POSIX", lambda: zips.of({"/srv/a": PROSE})),
    fails("share.zip", "path.absolute", "a network share", lambda: zips.of({"\\\\host\\a": PROSE})),
    fails("drive.tar", "path.absolute", "a drive", lambda: tar.of({"d:\\a": PROSE})),

    fails("newline.tar", "path.control", "forges a line of a listing",
          lambda: tar.of({"a\nb": PROSE})),
    fails("reversed.zip", "path.control", "shows another extension",
          lambda: zips.of({"a\u202etxt.sh": PROSE})),
    fails("reversed-legacy.zip", "path.control", "a byte that is not UTF-8 does not excuse it",
          lambda: zips.archive(zips.entry(b"\xff" + "\u2067txt.sh".encode()))),
    fails("nul.zip", "path.control", "some tools stop at the NUL",
          lambda: zips.archive(zips.entry("a.sh\0.txt"))),
    fails("bell", "path.control", "in a folder", lambda: {"a\ab": PROSE}),

    noted("twins.zip", "path.twin", "one name in two Unicode forms",
          lambda: zips.of({"\xe9": PROSE, "e\u0301": b"other\n"})),
    noted("reserved.tar", "path.windows", "a device's name, and a time of day",
          lambda: tar.of({"nul.txt": PROSE, "12:30.log": PROSE})),
    fails("reserved-portable.tar", "path.windows", "the policy asks for portable names",
          lambda: tar.of({"nul.txt": PROSE})).under(names="portable"),

    passes("dotted.tar", "dots that climb nowhere",
           lambda: tar.of({"./.../a..": PROSE, "..a/b": PROSE})),
    passes("shift-jis.zip", "a legacy code page, with the real name beside it",
           lambda: zips.archive(zips.entry(
               b"\x95\\.txt", extra=zips.unicode_path(b"\x95\\.txt", "\u8868.txt")))),
    passes("separators.zip", "the headers differ only by separator",
           lambda: zips.archive(zips.entry("a/b").locally(name=b"a\\b"))),
    passes("hebrew.tar", "right-to-left letters are not controls",
           lambda: tar.of({"\u05e9\u05dc\u05d5\u05dd.txt": PROSE})),
]
