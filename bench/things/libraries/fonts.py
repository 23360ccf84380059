"""A font that fontTools has saved in each wrapper, with the lines as its description."""

import sys
from pathlib import Path

import matplotlib
from fontTools.ttLib import TTFont

from things import content

DESCRIPTION = 10


def main(line: str) -> None:
    font = TTFont(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSansMono.ttf"))
    notes = " ".join(content.lines(line, 9))
    font["name"].setName(notes, DESCRIPTION, platformID=1, platEncID=0, langID=0)
    font["name"].setName(notes, DESCRIPTION, platformID=3, platEncID=1, langID=0x409)
    for flavor in [None, "woff", "woff2"]:
        font.flavor = flavor
        font.save(f"fonttools.{flavor or 'ttf'}")


if __name__ == "__main__":
    main(sys.argv[1])
