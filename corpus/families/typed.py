"""The `type` family: content against its name, and files that are two things at once."""

import gzip
import zipfile

from corpus.forge import packages, tar, tools, zips
from corpus.forge.content import GIF, PAGE, PROSE, SCRIPT, pdf, pdf_stream, png, program
from corpus.recipe import fails, noted, passes

DISGUISED, POLYGLOT = "type.disguised", "type.polyglot"
ZIP = zips.of({"a": PROSE})
JAR = packages.jar({"a": PROSE})


def gzip_with_extra(field: bytes) -> bytes:
    sizes = (len(field) + 4).to_bytes(2, "little") + b"Hg" + len(field).to_bytes(2, "little")
    return b"\x1f\x8b\x08\x04" + bytes(6) + sizes + field + gzip.compress(PROSE)[10:]


RECIPES = [
    *(fails(f"program.{extension}", DISGUISED, "a program under a harmless name", program)
      for extension in ("pdf", "txt", "json", "woff2", "mp3", "JPG")),
    fails("script.gif", DISGUISED, "a script as a picture", lambda: SCRIPT),
    fails("page.pdf", DISGUISED, "a web page as a PDF", lambda: PAGE),
    fails("tarball.png", DISGUISED, "an archive as a picture", lambda: tar.of({"a": PROSE})),
    fails("disguised.zip", DISGUISED, "in an archive", lambda: zips.of({"a.png": program()})),
    fails("program.csv.gz", DISGUISED, "under compression", lambda: gzip.compress(program())),

    fails("also-zip.gif", POLYGLOT, "a picture, then a jar", lambda: GIF + JAR),
    fails("also-zip.pdf", POLYGLOT, "a PDF, then a zip", lambda: pdf() + ZIP),
    fails("also-zip.html", POLYGLOT, "a page, then a zip", lambda: PAGE + ZIP),
    fails("also-zip.tar", POLYGLOT, "a tar, then a zip", lambda: tar.of({"b": PROSE}) + ZIP),
    fails("also-zip.gz", POLYGLOT, "gzip, then a zip", lambda: gzip.compress(PROSE) + ZIP),
    fails("also-zip.cpio", POLYGLOT, "cpio, then a zip",
          lambda: tools.run("cpio -o <<<b", {"b": PROSE}) + ZIP),
    fails("zip-in-header.gz", POLYGLOT, "a zip in the extra field", lambda: gzip_with_extra(ZIP)),
    fails("zip-across-members.tar", POLYGLOT, "the directory is in one member, the data in another",
          lambda: zips.archive(tar.header("a", size=36), zips.entry("b"),
                               bytes(476) + tar.header("c", size=69)) + bytes(443) + tar.END),
    fails("also-pdf.zip", POLYGLOT, "a zip, then a PDF", lambda: ZIP + pdf()),
    fails("also-rar.png", POLYGLOT, "a picture, then RAR",
          lambda: png() + packages.rar5("a", PROSE)),
    fails("also-program.png", POLYGLOT, "a picture, then a program", lambda: png() + program()),

    passes("jar-last.tar", "zip tools open this too, but it is only nesting",
           lambda: tar.of({"a": PROSE, "b.jar": JAR})),
    passes("jar-stored.zip", "a stored jar shows through",
           lambda: zips.of({"a.jar": JAR, "b.pdf": pdf()}, zipfile.ZIP_STORED)),
    passes("jar-stored.jar.gz", "so it does in gzip", lambda: gzip.compress(JAR, 0)),
    passes("jar-stored.7z", "and in 7z",
           lambda: tools.run("7z a -t7z -mx0 $OUT .", {"a.jar": JAR})),
    passes("attachment.pdf", "a zip in one of its streams", lambda: pdf(b"", pdf_stream(ZIP))),
    passes("signatures.png", "signatures alone make no second format",
           lambda: png() + b"note PK\3\4 PK\5\6 %PDF-"),
    passes("signatures.txt", "prose that begins like archives", lambda: b"BZh9 and 070701, MZ\n"),

    noted("really-png.jpg", "type.mismatch", "one picture as another", png),
    noted("nothing.csv", "type.empty", "no bytes", lambda: b""),
    noted("unfinished.json", "type.malformed", "cut short", lambda: b'{"a": [1, '),
]
