"""The files and the signatures on which Holdgate is compared with clamscan."""

import gzip
import hashlib
import os
import random
import zlib
from functools import partial
from itertools import product
from typing import NamedTuple

from corpus.forge import media, ole, packages, tar, tools, zips
from corpus.forge.content import MARKER, MIB, PROSE, noise, program

KIB = 1024
SMALL = [KIB, 200 * KIB]
OVER_ONE, OVER_EIGHT, LARGEST = MIB + 8 * KIB, 8 * MIB + 8 * KIB, 30 * MIB
IS_WHOLE = os.environ.get("HOLDGATE_MATRIX") == "all"
SEED = int(os.environ.get("HOLDGATE_SEED", 1))


def members(data, extension="txt"):
    """A listing gives the marker away too, for the signatures that match only names."""
    return {"a.txt": PROSE, f"{'flagged' if MARKER in data else 'notes'}.{extension}": data}


def zip_of(files):
    return zips.archive(*(zips.entry(name, data, zlib.compress(data, 1, -15), method=8)
                          for name, data in files.items()))


def packed_by(script):
    return lambda data: tools.run(script, members(data))


def behind_a_program(pack):
    return lambda data: media.exe_of(bytes(KIB)) + pack(data)


MAIL_HEAD = b"From: a@example.invalid\nTo: b@example.invalid\nSubject: notes\nMIME-Version: 1.0\n"
SEVEN_ZIP = packed_by("7z a -t7z -mx1 $OUT .")
CABINET = packed_by("gcab -cz $OUT *")
LEAVES = {
    "txt": bytes,
    "bin": lambda data: noise(64) + data,
    "html": media.page_of,
    "png": media.png_of,
    "jpg": media.jpeg_of,
    "gif": media.gif_of,
    "plain.pdf": media.pdf_of,
    "elf": lambda data: program() + data,
    "exe": media.exe_of,
    "doc": lambda data: ole.doc() + data,
    "plain.eml": lambda data: MAIL_HEAD + b"\n" + data,
    "sqlite": media.sqlite_of,
    "mp3": media.mp3_of,
    "ogg": media.ogg_of,
}
CONTAINERS = {
    "deflated.pdf": media.deflated_pdf_of,
    "eml": media.mail_of,
    "msi": tools.msi,
    "docx": lambda data: packages.docx(members(data)),
    "zip": lambda data: zip_of(members(data)),
    "tar": packed_by("tar -c *"),
    "cpio": packed_by("cpio -o -H newc < <(ls)"),
    "iso": packed_by("genisoimage -R -J -no-pad ."),
    "gz": partial(gzip.compress, compresslevel=1),
    "7z": SEVEN_ZIP,
    "cab": CABINET,
    "zip.exe": behind_a_program(lambda data: zip_of(members(data))),
    "7z.exe": behind_a_program(SEVEN_ZIP),
    "cab.exe": behind_a_program(CABINET),
}
FORMATS = LEAVES | CONTAINERS
IGNORED_BY_CLAMSCAN = {"sqlite", "mp3", "ogg"}
NESTINGS = {
    "": None,
    ".zip": zip_of,
    ".tar.gz": lambda files: gzip.compress(tar.of(files), 1),
}


class Case(NamedTuple):
    format: str
    size: int
    position: str | None  # of the marker, which a clean twin lacks
    nesting: str

    @property
    def name(self):
        return f"{self.size // KIB}k-{self.position or 'clean'}.{self.format}{self.nesting}"

    def layers(self):
        """The payload, the file that holds it, and what is scanned."""
        payload = media.payload(self.size, self.position)
        inner, pack = FORMATS[self.format](payload), NESTINGS[self.nesting]
        member = f"{'flagged' if self.position else 'notes'}.{self.format}"
        return payload, inner, pack({member: inner}) if pack else inner


def every_case(format, size, chance):
    """Above 8 MiB, each position and each nesting comes once, and not in every pairing."""
    if size < OVER_EIGHT:
        pairs = product([*media.POSITIONS, None], NESTINGS)
    else:
        nestings = chance.sample(list(NESTINGS), len(NESTINGS))
        pairs = [*zip(media.POSITIONS, nestings), (None, nestings[0])]
    return [Case(format, size, position, nesting) for position, nesting in pairs]


def twins(format, size, chance, nestings=tuple(NESTINGS)):
    marked = Case(format, size, chance.choice(media.POSITIONS), chance.choice(nestings))
    return [marked, marked._replace(position=None)]


def batches():
    """Lists of cases of one format, each small enough for one call, by name."""
    chance = random.Random(SEED)
    if IS_WHOLE:
        return {f"{format}-{size // KIB}k": every_case(format, size, chance)
                for format in FORMATS for size in (*SMALL, OVER_ONE, OVER_EIGHT, LARGEST)}
    chosen = {format: twins(format, KIB, chance) for format in FORMATS}
    for format in dict.fromkeys(["png", "jpg", "gif", *chance.sample(list(FORMATS), 7)]):
        chosen[format] += twins(format, OVER_ONE, chance)
    chosen["plain.pdf"] += twins("plain.pdf", OVER_EIGHT, chance, [""])
    chosen["largest"] = [Case(chance.choice(["png", "jpg", "gif"]), LARGEST, "end", "")]
    return chosen


def hash_line(name, algorithm, data):
    return f"{hashlib.new(algorithm, data).hexdigest()}:{len(data)}:{name}\n"


def hashes(payload, inner, outer):
    """The lines that name one marked case, by the file that they belong in."""
    return {
        "a.hdb": hash_line("Hash.Payload", "md5", payload),
        "a.hsb": hash_line("Hash.Inner", "sha256", inner) + hash_line("Hash.Outer", "sha1", outer),
        "a.mdb": f"{len(payload)}:{hashlib.md5(payload).hexdigest()}:Hash.Section\n",
    }


def logical(name, condition):
    return f"{name};Engine:81-255,{condition};0&1;{MARKER[:16].hex()};{MARKER[16:].hex()}\n"


TARGETS = {"Any": 0, "Exe": 1, "Ole": 2, "Html": 3, "Mail": 4, "Picture": 5, "Elf": 6, "Text": 7,
           "Pdf": 10}
OFFSETS = {"Start": "0:0", "Early": "0:0,2048", "End": f"0:EOF-{len(MARKER)}", "Section": "1:S0+0"}
# The engine's names, and the formats that hold such a container.
CONTAINER_TYPES = {"ZIP": "zip zip.exe", "OOXML_WORD": "docx", "POSIX_TAR": "tar", "GZ": "gz",
                   "7Z": "7z 7z.exe", "MSCAB": "cab cab.exe msi", "CPIO_NEWC": "cpio",
                   "ISO9660": "iso", "MAIL": "eml", "PDF": "deflated.pdf"}

BY_CONTENT = {
    "a.ndb": "".join([
        *(f"Body.{name}:{target}:*:{MARKER.hex()}\n" for name, target in TARGETS.items()),
        *(f"Offset.{name}:{place}:{MARKER.hex()}\n" for name, place in OFFSETS.items())]),
    "a.ldb": logical("Logical.Any", "Target:0")
    + logical("Logical.Large", f"Target:0,FileSize:{MIB}-{64 * MIB}")
    + f"Logical.Regex;Engine:81-255,Target:0;1;{MARKER[:16].hex()};0/marker.c9[0-9a-f]{{6}}/\n",
}
# Holdgate has the engine unpack an archive only if a signature names its type. So these are loaded
# apart from the others, which would otherwise never meet the usual path.
BY_CONTAINER = {
    "a.ldb": "".join(logical(f"Inside.{kind}", f"Target:0,Container:CL_TYPE_{kind}")
                     for kind in CONTAINER_TYPES)
    + logical("Inside.Both", "Target:0,Intermediates:CL_TYPE_GZ>CL_TYPE_POSIX_TAR"),
}
BY_LISTING = {"a.cdb": "Listed.Name:*:*:flagged.*:*:*:*:*:*:*\n"}
