"""Devices, FIFOs and files that lend their owner's rights."""

import os
from pathlib import Path

from corpus.forge import packages, tar, tools, zips
from corpus.forge.content import PROSE
from corpus.recipe import fails, noted, passes

SPECIAL, SETUID = "entry.special", "entry.setuid"


def make_setuid(path: Path) -> None:
    path.write_bytes(PROSE)
    path.chmod(0o4700)


RECIPES = [
    fails("fifo.tar", SPECIAL, "a FIFO", lambda: tar.archive(tar.header("p", "6"))),
    fails("terminal.tar", SPECIAL, "a character device", lambda: tar.archive(tar.header("t", "3"))),
    fails("socket.zip", SPECIAL, "a socket",
          lambda: zips.archive(zips.entry("s", b"", mode=0o140644))),
    fails("fifo.cpio", SPECIAL, "in cpio", lambda: tools.run("cpio -o <<<p", {"p": os.mkfifo})),
    fails("fifo-in-folder", SPECIAL, "in a folder", lambda: {"a": PROSE, "p": os.mkfifo}),
    noted("device-layer.tar", SPECIAL, "a root image has devices",
          lambda: packages.docker_save(tar.header("dev/null", "3"))),

    fails("setuid.tar", SETUID, "setuid", lambda: tar.archive(tar.file("a", mode=0o4755))),
    fails("setgid.zip", SETUID, "setgid", lambda: zips.archive(zips.entry("a", mode=0o102755))),
    fails("setuid-in-folder", SETUID, "in a folder", lambda: {"a": make_setuid}),
    noted("setuid.deb", SETUID, "a root image has such programs",
          lambda: packages.deb(tar.file("./bin/a", mode=0o4755))),
    noted("setuid.rpm", SETUID, "so has an RPM",
          lambda: tools.rpm({"a": PROSE}, "%attr(4755,root,root) /opt/a")),

    passes("shared-folder.tar", "setgid on a folder only passes its group on",
           lambda: tar.archive(tar.header("d/", "5", mode=0o3775))),
    passes("from-pipe.zip", "zip records its standard input as a FIFO",
           lambda: tools.pipe("zip -q - - | cat", PROSE)),
]
