"""Packages, documents, images, RAR and LHA, forged from their parts."""

import gzip
import hashlib
import json
import struct
import zlib

from corpus.forge import tar, zips

OPEN_XML = "http://schemas.openxmlformats.org"


def jar(files: dict[str, bytes]) -> bytes:
    return zips.of({"META-INF/MANIFEST.MF": b"Manifest-Version: 1.0\n", **files})


def wheel(files: dict[str, bytes]) -> bytes:
    return zips.of({"p-1.dist-info/WHEEL": b"Wheel-Version: 1.0\n",
                    "p-1.dist-info/METADATA": b"Name: p\n", **files})


def ar(*members: tuple[str, bytes]) -> bytes:
    return b"!<arch>\n" + b"".join(
        b"%-16s%-12d%-6d%-6d%-8d%-10d`\n" % (name.encode(), 0, 0, 0, 644, len(data))
        + data.ljust(len(data) + len(data) % 2, b"\n") for name, data in members)


def deb(*members: bytes) -> bytes:
    return ar(("debian-binary", b"2.0\n"), ("control.tar", tar.of({"control": b"Package: p\n"})),
              ("data.tar.gz", gzip.compress(tar.archive(*members))))


def relationship(kind: str, target: str, mode: str = "Internal") -> bytes:
    return (f'<Relationships xmlns="{OPEN_XML}/package/2006/relationships"><Relationship Id="a" '
            f'Type="{OPEN_XML}/officeDocument/2006/relationships/{kind}" Target="{target}" '
            f'TargetMode="{mode}"/></Relationships>').encode()


def docx(parts: dict[str, bytes]) -> bytes:
    return zips.of({
        "[Content_Types].xml": f'<Types xmlns="{OPEN_XML}/package/2006/content-types"/>'.encode(),
        "_rels/.rels": relationship("officeDocument", "word/document.xml"),
        "word/document.xml": f'<document xmlns="{OPEN_XML}/wordprocessingml/2006/main"/>'.encode(),
        **parts})


def oci_layout(*members: bytes) -> dict[str, bytes]:
    files = {"oci-layout": b'{"imageLayoutVersion": "1.0.0"}'}

    def blob(kind: str, data: bytes) -> dict[str, object]:
        digest = hashlib.sha256(data).hexdigest()
        files[f"blobs/sha256/{digest}"] = data
        return {"mediaType": f"application/vnd.oci.image.{kind}", "digest": f"sha256:{digest}",
                "size": len(data)}

    manifest = {"schemaVersion": 2, "config": blob("config.v1+json", b'{"os": "linux"}'),
                "layers": [blob("layer.v1.tar+gzip", gzip.compress(tar.archive(*members)))]}
    listed = blob("manifest.v1+json", json.dumps(manifest).encode())
    return {**files, "index.json": json.dumps({"schemaVersion": 2, "manifests": [listed]}).encode()}


def docker_save(*members: bytes) -> bytes:
    manifest = [{"Config": "c.json", "Layers": ["0a/layer.tar", "1b/layer.tar"]}]
    return tar.archive(
        tar.file("manifest.json", json.dumps(manifest).encode()), tar.file("c.json", b"{}"),
        tar.file("0a/layer.tar", tar.archive(*members)),
        tar.symlink("1b/layer.tar", "../0a/layer.tar"))


def rar4(name: str, data: bytes, flags: int = 0) -> bytes:
    def block(kind: int, bits: int, body: bytes) -> bytes:
        rest = struct.pack("<B2H", kind, bits, 7 + len(body)) + body
        return struct.pack("<H", zlib.crc32(rest) & 0xffff) + rest

    fields = struct.pack("<2IB2I2BHI", len(data), len(data), 3, zlib.crc32(data), 33 << 16, 20,
                         0x30, len(name), 0o100644)
    return (b"Rar!\x1a\7\0" + block(0x73, 0, bytes(6))
            + block(0x74, 0x8000 | flags, fields + name.encode()) + data + block(0x7b, 0, b""))


def rar5(name: str, data: bytes, is_volume: bool = False) -> bytes:
    def number(value: int) -> bytes:
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)

    def block(body: bytes) -> bytes:
        rest = number(len(body)) + body
        return struct.pack("<I", zlib.crc32(rest)) + rest

    size = number(len(data))
    fields = (b"\2\2" + size + b"\4" + size + number(0o100644) + struct.pack("<I", zlib.crc32(data))
              + b"\0\1" + number(len(name)) + name.encode())
    return (b"Rar!\x1a\7\1\0" + block(bytes([1, 0, is_volume])) + block(fields) + data
            + block(b"\5\0\0"))


def lha(name: str, data: bytes, method: bytes = b"-lh0-") -> bytes:
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0xa001 if crc & 1 else 0)
    fields = (method + struct.pack("<3I3B", len(data), len(data), 33 << 16, 32, 0, len(name))
              + name.encode() + struct.pack("<H", crc))
    return bytes([len(fields), sum(fields) & 255]) + fields + data + b"\0"
