"""Files that carry some bytes in an encoding, so that a search of the file itself misses them."""

import base64
import json
import quopri
import shlex
import sys
import textwrap
import zlib
from urllib.parse import quote

from corpus.forge import packages, tools
from corpus.forge.content import PROSE, noise, pdf, pdf_stream, png, program

FONT = "/usr/share/fonts/truetype/dejavu/DejaVuSansMono.ttf"
COMMIT = "git add .; git -c user.name=a -c user.email=a@b commit -qm a"
WORD = f'xmlns:w="{packages.OPEN_XML}/wordprocessingml/2006/main"'


def b64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def wrapped(data: bytes, width: int, between: str) -> str:
    return between.join(textwrap.wrap(b64(data), width))


def uri(media_type: str, data: bytes) -> bytes:
    return f"data:{media_type};base64,{b64(data)}".encode()


def in_url(data: bytes) -> bytes:
    return b"https://example.invalid/a?state=" + quote(b64(b"\xff\xfe\xfb\n" + data), "").encode()


def in_program(data: bytes) -> bytes:
    """Further in than any extractor keeps its archive."""
    return program() + noise(3 << 20) + data + noise(5000)


def squashfs(data: bytes, compressor: str = "gzip") -> bytes:
    files = {"meta/snap.yaml": b"name: p\n", "a.txt": PROSE * 9000 + data, "bin/sh": "/bin/dash"}
    return tools.run(f"mksquashfs . $OUT -all-root -comp {compressor} >/dev/null", files)


def app_image(data: bytes) -> bytes:
    runtime = program()
    return runtime[:8] + b"AI\2" + runtime[11:] + squashfs(data)


def git(script: str, data: bytes, options: str = "") -> bytes:
    """The middle one of three commits has the data, in a file whose neighbours are larger."""
    text = b"".join(b"%d %s" % (number, PROSE) for number in range(900))
    versions = {"v1": text + text[:9000], "v2": text + data, "v3": text + text[:8000]}
    return tools.run(f"git init -q {options} r; cd r;"
                     f" for v in 1 2 3; do cp ../v$v a; {COMMIT}; done; {script}", dict(versions))


def nsis(data: bytes, compressor: str) -> bytes:
    script = (f"OutFile a.exe\nSetCompressor {compressor}\nSection\nSetOutPath $INSTDIR\n"
              "File a\nSectionEnd\n")
    return tools.run("makensis -V1 a.nsi; mv a.exe $OUT", {"a.nsi": script.encode(), "a": data})


def array(values: str, dtype: str = "None") -> bytes:
    script = ("import numpy, sys; "
              f"numpy.save(open(sys.argv[1], 'wb'), numpy.array({values}, {dtype}))")
    return tools.run(f"{sys.executable} -c {shlex.quote(script)} $OUT")


def png_with_comment(text: bytes) -> bytes:
    chunk = b"zTXtComment\0\0" + zlib.compress(text)
    framed = (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
    return png()[:-12] + framed + png()[-12:]


def web_font(data: bytes, flavor: str) -> bytes:
    script = ("import sys; from fontTools import ttLib; font = ttLib.TTFont(sys.argv[3]); "
              "font.flavor = sys.argv[2]; "
              "font['note'] = table = ttLib.newTable('note'); "
              "table.data = sys.stdin.buffer.read(); font.save(sys.argv[1])")
    return tools.pipe(f"{sys.executable} -c {shlex.quote(script)} $OUT {flavor} {FONT}", data)


def pdf_by_cairo(text: bytes) -> bytes:
    """Its fonts are subsets, so its streams hold the numbers of glyphs."""
    return tools.run("pango-view -q --font 'Sans 6' -o a.pdf a.txt; mv a.pdf $OUT", {"a.txt": text})


def pdf_with_attachment(data: bytes, name: bytes = b"notes.txt") -> bytes:
    return pdf(b"/Names<</EmbeddedFiles<</Names[(a) 4 0 R]>>>>",
               b"<</Type/Filespec/F(%s)/EF<</F 5 0 R>>>>" % name,
               pdf_stream(zlib.compress(data), b"/Subtype/Image/Filter/FlateDecode"))


def pdf_with_field(text: bytes) -> bytes:
    value = text.decode().encode("utf-16").hex().encode()
    return pdf(b"/AcroForm<</Fields[4 0 R]>>", b"<</FT/Tx/T(a)/V<%s>>>" % value)


def runs(text: bytes, size: int = 7) -> list[str]:
    return [text[at:at + size].decode() for at in range(0, len(text), size)]


def docx_in_runs(text: bytes) -> bytes:
    body = '<w:proofErr w:type="spellStart"/>'.join(
        f"<w:r><w:t>{run}</w:t></w:r>" for run in runs(text))
    return packages.docx({"word/document.xml": f"<w:document {WORD}><w:p>{body}</w:p></w:document>"
                         .encode()})


def rtf_in_runs(text: bytes) -> bytes:
    breaks = [r"\b ", r"{\*\bkmkstart a}", "\r\n", r"}{\i0 "]
    body = "".join(run + breaks[number % len(breaks)]
                   for number, run in enumerate(runs(text.replace(b"\n", b" "))))
    return (r"{\rtf1\ansi{%s}}" % body).encode()


def rtf_with_object(data: bytes) -> bytes:
    digits = "\n".join(textwrap.wrap(data.hex(), 77))
    return (r"{\rtf1{\object\objemb{\*\objdata 0105000002000000%s}}}" % digits).encode()


def quoted_mail(text: bytes) -> bytes:
    return (b"From: a@example.invalid\nMIME-Version: 1.0\nContent-Type: text/plain\n"
            b"Content-Transfer-Encoding: Quoted-Printable\n\n"
            + quopri.encodestring(b"-- \n" + b"word " * 12 + text.replace(b"\n", b" ")))


def notebook(data: bytes) -> bytes:
    output = {"output_type": "display_data", "metadata": {},
              "data": {"image/png": base64.encodebytes(data).decode().splitlines(keepends=True)}}
    cell = {"cell_type": "code", "source": [], "metadata": {}, "outputs": [output]}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4}, indent=1).encode()
