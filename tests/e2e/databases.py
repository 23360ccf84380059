"""ClamAV databases in the form that its updater delivers, but unsigned."""

import hashlib
import io
import tarfile
import time
from pathlib import Path

from harness import MARKER

MARKER_SIGNATURE = f"Test.Marker:0:*:{MARKER.hex()}\n".encode()


def write_bundle(gate, path, version=7, age_in_days=0, body=MARKER_SIGNATURE, **others):
    """A .cud file: a header of 512 bytes, and then a tar. `others` are by their extensions."""
    name = Path(path).stem
    built_at = int(time.time()) - age_in_days * 86400
    header = f"ClamAV-VDB:now:{version}:{len(body.splitlines())}:90:X:X:test:{built_at}"
    bodies = {"ndb": body, **others}
    info = f"{header}\n" + "".join(
        f"{name}.{extension}:{len(data)}:{hashlib.sha256(data).hexdigest()}\n"
        for extension, data in bodies.items())
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for extension, data in {"info": info.encode(), **bodies}.items():
            member = tarfile.TarInfo(f"{name}.{extension}")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    gate.write(path, header.ljust(512).encode() + packed.getvalue())
    return ["--signatures", str(Path(path).parent)]
