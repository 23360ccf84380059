"""ClamAV databases in the form that its updater delivers, but unsigned."""

import hashlib
import io
import tarfile
import time
from pathlib import Path

from harness import MARKER

MARKER_SIGNATURE = f"Test.Marker:0:*:{MARKER.hex()}\n".encode()


def write_bundle(gate, path, version=7, age_in_days=0, body=MARKER_SIGNATURE):
    """A .cud file: a header of 512 bytes, and then a tar."""
    name = Path(path).stem
    built_at = int(time.time()) - age_in_days * 86400
    header = f"ClamAV-VDB:now:{version}:{len(body.splitlines())}:90:X:X:test:{built_at}"
    info = f"{header}\n{name}.ndb:{len(body)}:{hashlib.sha256(body).hexdigest()}\n".encode()
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for extension, data in {"info": info, "ndb": body}.items():
            member = tarfile.TarInfo(f"{name}.{extension}")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    gate.write(path, header.ljust(512).encode() + packed.getvalue())
    return ["--signatures", str(Path(path).parent)]
