"""Small files that are not archives."""

import random
import struct
import zlib
from pathlib import Path

MIB = 1 << 20
PROSE = b"The harbour was calm all week.\n"
# Stands in for malware. It is put together here so that no file of ours matches it.
MARKER = b"/".join([b"harmless", b"corpus", b"marker", b"c94d2e71"])
SIGNATURE = f"Corpus.Marker:0:*:{MARKER.hex()}\n"
# Repetitive enough that every compressor hides the marker from a scan of the packed bytes.
MARKED = MARKER[:20] * 40 + MARKER + MARKER[8:] * 40
PAGE = b"<!doctype html><html><head><title>t</title></head><body><p>calm</p></body></html>"
SCRIPT = b"#!/bin/sh\necho unpacking\nexit 0\n"
GIF = b"GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"


def noise(size: int) -> bytes:
    return random.Random(size).randbytes(size)


def program() -> bytes:
    return Path("/bin/false").read_bytes()


def png(width: int = 1, height: int = 1, rows: bytes = zlib.compress(b"\0\0")) -> bytes:
    chunks = [b"IHDR" + struct.pack(">2I5B", width, height, 8, 0, 0, 0, 0),
              b"IDAT" + rows, b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks)


def svg(body: str) -> bytes:
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1">{body}</svg>'.encode()


def pdf_stream(data: bytes, keys: bytes = b"") -> bytes:
    return b"<</Length %d%s>>stream\n%s\nendstream" % (len(data), keys, data)


def pdf(catalog: bytes = b"", *more: bytes) -> bytes:
    """One blank page. The objects in `more` are numbered from 4."""
    objects = [b"<</Type/Catalog/Pages 2 0 R%s>>" % catalog,
               b"<</Type/Pages/Count 1/Kids[3 0 R]>>",
               b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]>>", *more]
    body, rows = b"%PDF-1.7\n", [b"0000000000 65535 f \n"]
    for number, text in enumerate(objects, start=1):
        rows.append(b"%010d 00000 n \n" % len(body))
        body += b"%d 0 obj\n%s\nendobj\n" % (number, text)
    return body + b"xref\n0 %d\n%strailer\n<</Root 1 0 R/Size %d>>\nstartxref\n%d\n%%%%EOF\n" % (
        len(rows), b"".join(rows), len(rows), len(body))


def flipped(data: bytes, at: int) -> bytes:
    changed = bytearray(data)
    changed[at] ^= 0x55
    return bytes(changed)
