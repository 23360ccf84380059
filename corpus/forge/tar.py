"""Tar, one header at a time."""

import tarfile

END = bytes(1024)


def padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 512)


def header(name: str, kind: str = "0", size: int = 0, target: str = "", mode: int = 0o644) -> bytes:
    info = tarfile.TarInfo(name)
    info.type, info.size, info.linkname, info.mode = kind.encode(), size, target, mode
    return info.tobuf(tarfile.USTAR_FORMAT)


def patched(block: bytes, at: int, value: bytes) -> bytes:
    """A header with some bytes replaced, and its checksum made right again."""
    changed = bytearray(block)
    changed[at:at + len(value)] = value
    changed[148:156] = b" " * 8
    changed[148:155] = b"%06o\0" % sum(changed)
    return bytes(changed)


def file(name: str, data: bytes = b"calm\n", kind: str = "0", mode: int = 0o644) -> bytes:
    return header(name, kind, len(data), mode=mode) + padded(data)


def symlink(name: str, target: str) -> bytes:
    return header(name, "2", target=target)


def hardlink(name: str, target: str) -> bytes:
    return header(name, "1", target=target)


def long_name(name: str, kind: str = "L") -> bytes:
    return file("././@LongLink", name.encode() + b"\0", kind)


def pax(records: dict[str, str], kind: str = "x") -> bytes:
    body = b""
    for key, value in records.items():
        rest = f" {key}={value}\n".encode()
        body += b"%d%s" % (len(rest) + len(str(len(rest) + len(str(len(rest))))), rest)
    return file("PaxHeader", body, kind)


def archive(*members: bytes) -> bytes:
    return b"".join(members) + END


def of(files: dict[str, bytes]) -> bytes:
    return archive(*(file(name, data) for name, data in files.items()))
