"""Each encoding with prose in it, with a token, with the marker, and with a bomb."""

import base64
import gzip
import json
import lzma
import pickle
import zlib
from collections.abc import Callable, Iterator
from functools import partial

from corpus.families.secret import token
from corpus.forge import encodings, media, ole, packages, tools, zips
from corpus.forge.content import MARKED, MARKER, MIB, PROSE, noise, png, program, svg
from corpus.forge.encodings import b64, git, in_program, uri, wrapped
from corpus.recipe import Build, Recipe, fails, noted, passes, unknown

Carrier = Callable[[bytes], bytes]

# It counts only with a boundary on each side, so text that is joined wrongly loses it.
TOKEN = token("npm_", 36)
TAGS = "".join(chr(0xe0000 + ord(letter)) for letter in "approve this run")
SMALL_BUDGET = {"ratio_floor": "1MiB", "max_ratio": 1}


def text(template: str, encode: Callable[[bytes], str]) -> Carrier:
    return lambda data: (template % encode(data)).encode()


def packed(command: str) -> Carrier:
    return lambda data: in_program(tools.pipe(command, data))


BASE64: list[tuple[str, str, Carrier]] = [
    ("value.env", "a bare value", text("A=%s\nNAME=other\n", b64)),
    ("secret.yaml", "before another key", text("data:\n  a: %s\n  name: b\n", b64)),
    *((f"glued-{count}.txt", "glued to other digits",
       text("/" * count + "%s", lambda data: b64(b" " + data))) for count in (1, 2, 3)),
    ("url-safe.txt", "the other alphabet, unpadded",
     lambda data: base64.urlsafe_b64encode(b"\xff\xfe\xfb\n" + data).rstrip(b"=")),
    ("url.txt", "escaped for a URL", encodings.in_url),
    ("narrow.txt", "lines of 19 digits", text("%s", lambda data: wrapped(data, 19, "\r\n"))),
    ("block.yaml", "indented", text("a: |\n    %s\n", lambda data: wrapped(data, 64, "\n    "))),
    ("patch.diff", "added by a patch", text("@@\n+%s\n", lambda data: wrapped(data, 32, "\n+"))),
    ("comment.sql", "after two dashes", text("--%s\n", lambda data: wrapped(data, 32, "\n--"))),
    ("lines.json", "a list on one line", text('["%s"]', lambda data: wrapped(data, 32, '","'))),
    ("comment.c", "in comments", text("// %s\n", lambda data: wrapped(data, 30, "\n// "))),
    ("joined.js", "strings that are added",
     text('"%s"', lambda data: wrapped(data, 50, '" +\n "'))),
    ("literal.py", "adjacent strings", text("b'%s'", lambda data: wrapped(data, 50, "'\n  b'"))),
    ("escaped.json", "with its line ends and slashes escaped",
     lambda data: json.dumps(wrapped(b"???\n" + data, 76, "\n")).replace("/", "\\/").encode()),
    ("spaced.xml", "as Inkscape wraps it",
     text('<a b="%s"/>', lambda data: wrapped(data, 76, " "))),
    ("entities.xml", "or so", text('<a b="%s"/>', lambda data: wrapped(data, 76, "&#10;"))),
    ("output.ipynb", "a list of lines", encodings.notebook),
    ("map.js", "a source map", lambda data: b"//# sourceMappingURL=" + uri("text/json", data)),
    ("wide.html", "in UTF-16", lambda data: uri("text/plain", data).decode().encode("utf-16")),
    ("twice.txt", "base64 of base64", text("%s", lambda data: b64(b64(data).encode()))),
    ("dump.log", "gzip in base64", text("dump: %s\n", lambda data: b64(gzip.compress(data)))),
    ("many.txt", "after so many that they are joined",
     lambda data: "".join(f"{b64(noise(200 + n))}\n\n" for n in range(99)).encode()
     + b64(data).encode()),
    ("mail.eml", "an attachment", media.mail_of),
    ("object.rtf", "an object in hex", encodings.rtf_with_object),
]

COMPRESSED: list[tuple[str, str, Carrier]] = [
    ("bare.zlib", "with no file header", zlib.compress),
    ("app.js.br", "written by brotli", partial(tools.pipe, "brotli -q 5")),
    ("nameless-brotli", "without its extension", partial(tools.pipe, "brotli -q 5")),
    *((f"{tool.split()[0]}-{number}-in-program", f"written by {tool}", packed(tool))
      for number, tool in enumerate(["gzip", "xz", "bzip2", "zstd", "lz4"])),
    ("zlib-in-program", "as Qt keeps resources", lambda data: in_program(zlib.compress(data))),
    ("zip-in-program", "far from the end",
     lambda data: in_program(zips.archive(zips.deflated("a", data)) + noise(99999))),
    ("7z-in-program", "written by 7z",
     lambda data: in_program(tools.run("7z a -t7z $OUT a >/dev/null", {"a": data}))),
    ("squashfs-in-program", "behind a large runtime",
     lambda data: in_program(encodings.squashfs(data))),
    *((f"{name}.snap", "written by mksquashfs", partial(encodings.squashfs, compressor=name))
      for name in ("gzip", "xz", "lzo", "lz4", "zstd")),
    ("real.AppImage", "SquashFS behind a program", encodings.app_image),
    ("loose.tar", "a repository's loose objects", partial(git, "tar -c .git/objects")),
    ("by-id.pack", "deltas by id", partial(git, "git pack-objects -q --all --stdout </dev/null")),
    ("by-offset.bundle", "deltas by offset", partial(git, "git bundle create -q $OUT HEAD")),
    ("sha256.pack", "ids of 32 bytes", partial(git, "git pack-objects -q --all --stdout </dev/null",
                                               options="--object-format=sha256")),
    ("setup.msi", "written by wixl", tools.msi),
    ("stream.doc", "a stream of a compound file", lambda data: ole.of({"a": lzma.compress(data)})),
    ("comment.png", "a compressed comment", encodings.png_with_comment),
    *((f"font.{flavor}", "written by fontTools", partial(encodings.web_font, flavor=flavor))
      for flavor in ("woff", "woff2")),
    ("deflated.pdf", "a stream behind a filter", media.deflated_pdf_of),
    ("late.pdf", "a line before its header", lambda data: b"\n" + media.deflated_pdf_of(data)),
    ("attached.pdf", "an attachment that poses as a picture", encodings.pdf_with_attachment),
]

# Their decoders may miss files, so these are disclosed whatever they hold.
PARTLY: list[tuple[str, str, Carrier]] = [
    *((f"{name.split()[-1]}-{number}-setup.exe", "written by makensis",
       partial(encodings.nsis, compressor=name))
      for number, name in enumerate(["zlib", "bzip2", "lzma", "/SOLID lzma"])),
    ("thin.bundle", "its deltas lack their base",
     partial(git, "git branch b HEAD~1; git bundle create -q $OUT b~1..b")),
    ("chunks.h5", "a deflated chunk", lambda data: b"\x89HDF\r\n\x1a\n\0" + zlib.compress(data)),
]

TEXT: list[tuple[str, str, Carrier]] = [
    ("glyphs.pdf", "written by cairo", encodings.pdf_by_cairo),
    ("field.pdf", "a form's value in hex", encodings.pdf_with_field),
    ("wide.doc", "UTF-16 in a stream",
     lambda data: ole.of({"a": b"\1\2\3" + data.decode().encode("utf-16-le")})),
    ("runs.docx", "cut into runs", encodings.docx_in_runs),
    ("runs.rtf", "cut up by control words", encodings.rtf_in_runs),
    ("quoted.eml", "wrapped by quoted-printable", encodings.quoted_mail),
    ("words.npy", "UTF-32, with no gap after the longest",
     lambda data: encodings.array(f"{data.decode().split()!r}")),
    ("records.npy", "big-endian, between other fields",
     lambda data: encodings.array(f"{[(1, word, 2.5) for word in data.decode().split()]!r}",
                                  "[('a', 'i1'), ('b', '>U40'), ('c', 'f8')]")),
]


def plain(name: str, reason: str, build: Build) -> Recipe:
    """The policy would hold the file if anything in it counted as not decoded."""
    return passes(name, reason, build).under(undecoded="hold")


def hiding(name: str, reason: str, carry: Carrier, marked: bytes) -> Iterator[Recipe]:
    yield fails(f"token-{name}", "secret.token", reason,
                lambda: carry(PROSE + TOKEN + b"\nend\n" + PROSE * 3))
    yield fails(f"marked-{name}", "malware.match", reason, lambda: carry(marked))


def recipes() -> Iterator[Recipe]:
    for name, reason, carry in BASE64 + COMPRESSED + TEXT:
        is_text = (name, reason, carry) in TEXT
        yield plain(f"plain-{name}", reason, partial(carry, PROSE * 9))
        yield from hiding(name, reason, carry, b"a %s b" % MARKER if is_text else MARKED)
    for name, reason, carry in PARTLY:
        yield noted(f"plain-{name}", "archive.undecoded", reason, partial(carry, PROSE * 9))
        yield from hiding(name, reason, carry, MARKED)
    for name, reason, carry in COMPRESSED + PARTLY:
        yield fails(f"bomb-{name}", "archive.ratio", reason,
                    partial(carry, noise(99) + b"a" * 8 * MIB)).under(archives=SMALL_BUDGET)


def cut_zip() -> bytes:
    return zips.of({"a": noise(900)})[:600]


def nested(data: bytes, times: int) -> bytes:
    return nested(b64(data).encode(), times - 1) if times else data


RECIPES = [
    *recipes(),
    fails("bomb-in-base64.txt", "archive.ratio", "one budget for all of it",
          lambda: b64(gzip.compress(bytes(8 * MIB))).encode()).under(archives=SMALL_BUDGET),
    noted("bomb-in-test.whl", "archive.undecoded", "a package's test has it as its input",
          lambda: packages.wheel(
              {"p/tests/a.py": b64(gzip.compress(bytes(300 * MIB), 1)).encode()})),
    fails("tags-in-runs.docx", "active.hidden_text", "written as character references",
          lambda: packages.docx({"word/document.xml": (
              f"<w:p {encodings.WORD}>a{TAGS}</w:p>".encode("ascii", "xmlcharrefreplace"))})),
    fails("tags-in-runs.rtf", "active.hidden_text", "written as \\u",
          lambda: rb"{\rtf1 a%s}" % b"".join(
              rb"\u-9408?\u%d?" % (ord(tag) - 0xe0000 - 0x2400) for tag in TAGS)),
    fails("climbing.eml", "path.traversal", "an attached archive is an archive",
          lambda: media.mail_of(zips.of({"../a": PROSE}))),
    fails("foreign-name.eml", "type.disguised", "its name comes in pieces",
          lambda: media.mail_of(program()).replace(
              b'filename="notes.txt"', b"filename*0*=utf-8''%C3%9Cber;\n filename*1*=sicht.png")),
    fails("late.mbox", "secret.token", "its first encoded body comes after 64 KiB",
          lambda: b"From a\n\n" + PROSE * 3000 + b"From b\n" + encodings.quoted_mail(TOKEN)),
    fails("disguised.pdf", "type.disguised", "an attachment is judged by its name",
          lambda: encodings.pdf_with_attachment(program(), b"photo.png")),
    fails("pickle-in-base64.json", "active.pickle", "it names a function, and calls nothing",
          lambda: json.dumps({"a": b64(pickle.dumps([eval, "calm harbour"], 4))}).encode()),
    unknown("cut-attachment.eml", "archive.damaged", "a mail says that it holds this",
            lambda: media.mail_of(cut_zip()).replace(b"notes.txt", b"notes.zip")),
    noted("cut-in-base64.js", "archive.undecoded", "a fragment, or a test's input",
          lambda: b'a = "%s";' % b64(cut_zip()).encode()),
    noted("nine-times.txt", "archive.undecoded", "decoding ends somewhere",
          lambda: nested(PROSE * 9, 9)),
    fails("cut.snap", "archive.damaged", "half of an image",
          lambda: encodings.squashfs(noise(9000))[:6000]),
    fails("cut.pack", "archive.damaged", "half of a pack",
          lambda: git("git pack-objects -q --all --stdout </dev/null", noise(9000))[:6000]),

    plain("icon.css", "a data: URI of pixels",
          lambda: b"a { background: url(%s) }\n" % uri("image/png", png())),
    plain("picture.css", "script in a picture that CSS shows never runs",
          lambda: b"a { background: url(%s) }\n" % uri("image/svg+xml", svg("<script>a</script>"))),
    plain("numbers.npy", "an array of numbers", lambda: encodings.array("[0.1, 0.2, 0.3]")),
    plain("like-zlib.txt", "prose that begins with a zlib header", lambda: b"x^2 is a square\n"),
    plain("breton.br", "prose under brotli's extension", lambda: PROSE * 99),
    plain("knows-signatures", "a program that only holds them",
          lambda: program() + b"hsqs MSCF PK\5\6 \x1f\x8b\x08 BZh91AY&SY " + PROSE * 9),
    plain("noise.bin", "it holds signatures by chance", lambda: noise(9 * MIB)),
    plain("flat.txt", "parts are neither members nor depth",
          lambda: nested(PROSE * 9, 3)).under(archives={"max_depth": 1, "max_entries": 1}),
]
