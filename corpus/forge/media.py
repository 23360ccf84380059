"""Valid pictures, sound and documents of any size, around a payload that is stored as it is.

A payload is of 7-bit bytes, and its size is a multiple of 1 KiB.
"""

import random
import sqlite3
import struct
import zlib
from contextlib import closing
from email.message import EmailMessage

from corpus.forge.content import MARKER, pdf, pdf_stream, png

LETTERS = (b"etaoinshrdlu  " * 19)[:255] + b"\n"
POSITIONS = ("start", "middle", "end")


def payload(size: int, position: str | None = None) -> bytes:
    """Gibberish that compresses by half, with the marker where no builder here cuts it in two."""
    text = random.Random(size).randbytes(size).translate(LETTERS)
    if position is None:
        return text
    at = {"start": 0, "middle": size // 2, "end": size - len(MARKER)}[position]
    return text[:at] + MARKER + text[at + len(MARKER):]


def pieces(data: bytes, size: int) -> list[bytes]:
    return [data[at:at + size] for at in range(0, len(data), size)]


def png_of(pixels: bytes) -> bytes:
    rows = pieces(pixels, 1024)
    packer = zlib.compressobj(0)
    stored = [packer.compress(b"\0" + row) + packer.flush(zlib.Z_FULL_FLUSH) for row in rows]
    return png(1024, len(rows), b"".join(stored) + packer.flush())


def jpeg_of(coefficients: bytes) -> bytes:
    """Each Huffman table has one code, a zero bit, for a value of seven bits."""
    def segment(kind: int, body: bytes) -> bytes:
        return struct.pack(">2BH", 0xff, kind, len(body) + 2) + body

    width = 1024 if len(coefficients) % 8192 == 0 else 128
    frame = struct.pack(">B2H4B", 8, len(coefficients) // width, width, 1, 1, 0x11, 0)
    table = b"\1" + bytes(15) + b"\7"
    return b"".join([
        b"\xff\xd8", segment(0xe0, b"JFIF\0\1\1\0\0\1\0\1\0\0"), segment(0xdb, b"\0" + b"\1" * 64),
        segment(0xc0, frame), segment(0xc4, b"\0" + table + b"\x10" + table),
        segment(0xda, b"\1\1\0\0\x3f\0"), coefficients, b"\xff\xd9"])


def gif_of(pixels: bytes) -> bytes:
    """LZW's table is cleared so often that every code is one pixel in one byte."""
    size = struct.pack("<2H", 1024, len(pixels) // 1024)
    greys = bytes(2 * (at // 3) for at in range(3 * 128))
    blocks = b"".join(b"\x41\x80" + run for run in pieces(pixels, 64))
    return b"GIF89a%s\xf6\0\0%s,\0\0\0\0%s\0\7%s\1\x81\0;" % (size, greys, size, blocks)


def mp3_of(cover: bytes) -> bytes:
    frame = b"PRIV" + (len(cover) + 2).to_bytes(4) + b"\0\0a\0" + cover
    size = bytes(len(frame) >> shift & 127 for shift in (21, 14, 7, 0))
    return b"ID3\3\0\0" + size + frame + b"\xff\xfb\x90\0".ljust(417, b"\0")


def ogg_of(packets: bytes) -> bytes:
    """Only the framing is real, and its checksums are left at zero."""
    return b"".join(
        struct.pack("<4s2BQ3IB", b"OggS", 0, 0 if number else 2, 0, 1, number, 0, len(page) // 128)
        + b"\x80" * (len(page) // 128) + page for number, page in enumerate(pieces(packets, 4096)))


def pdf_of(data: bytes) -> bytes:
    return pdf(b"", pdf_stream(data))


def deflated_pdf_of(data: bytes) -> bytes:
    return pdf(b"", pdf_stream(zlib.compress(data, 1), b"/Filter/FlateDecode"))


def page_of(text: bytes) -> bytes:
    return b"<!doctype html><html><head><title>t</title></head><body><p>%s</p></body></html>" % text


def mail_of(attachment: bytes) -> bytes:
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "a@example.invalid", "b@example.invalid", "notes"
    mail.set_content("Attached.")
    mail.add_attachment(attachment, "application", "octet-stream", filename="notes.txt")
    mail.set_boundary("cut")
    return mail.as_bytes()


def sqlite_of(data: bytes) -> bytes:
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("create table notes(line)")
        database.executemany("insert into notes values(?)", zip(pieces(data, 512)))
        database.commit()
        return database.serialize()


def exe_of(section: bytes) -> bytes:
    """A Windows program whose one section is data, and which has no entry point."""
    size = len(section)
    coff = struct.pack("<4s2H12x2H", b"PE", 0x14c, 1, 224, 0x102)
    optional = struct.pack("<H26x3I6H4x2I4xH22xI", 0x10b, 0x400000, 4096, 512, 4, 0, 0, 0, 4, 0,
                           4096 + size + -size % 4096, 512, 3, 16).ljust(224, b"\0")
    table = struct.pack("<8s4I12xI", b".data", size, 4096, size, 512, 0x40000040)
    return (struct.pack("<2s58xI", b"MZ", 64) + coff + optional + table).ljust(512, b"\0") + section
