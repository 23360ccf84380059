"""Links, followed once every member is known."""

from corpus.forge import packages, tar, tools, zips
from corpus.forge.content import PROSE
from corpus.forge.tar import file, hardlink, symlink
from corpus.recipe import Build, fails, passes

ESCAPE, THROUGH = "link.escape", "link.through"
ROOT_LINKS = (file("usr/bin/a"), symlink("bin", "/usr/bin"), symlink("usr/up", "../../../etc"))


def tarred(*members: bytes) -> Build:
    return lambda: tar.archive(*members)


RECIPES = [
    fails("escape-absolute.tar", ESCAPE, "an absolute target", tarred(symlink("l", "/srv"))),
    fails("escape-windows.tar", ESCAPE, "by backslashes", tarred(symlink("l", "..\\x"))),
    fails("escape-drive.tar", ESCAPE, "to a drive", tarred(symlink("l", "C:\\x"))),
    fails("escape-later.tar", ESCAPE, "by a link that comes after it",
          tarred(symlink("l", "d/up/.."), symlink("d/up", ".."))),
    fails("escape-folded.tar", ESCAPE, "by a link under another case",
          tarred(symlink("d/up", ".."), symlink("l", "D/UP/.."))),
    fails("escape-as-text.tar", ESCAPE, "Windows folds the dots before it follows the link",
          tarred(symlink("deep", "a/b/c"), symlink("l", "deep/../../x"))),
    fails("escape-and-return.tar", ESCAPE, "the root's own name is not known",
          tarred(file("root/a"), symlink("l", "../root/a"))),
    fails("escape-moved.tar", ESCAPE, "a hard link moves a symlink nearer the top",
          tarred(symlink("a/b/l", "../../x"), hardlink("h", "a/b/l"))),
    fails("escape-hard.tar", ESCAPE, "a hard link to the host", tarred(hardlink("h", "/srv/x"))),
    fails("escape-pax.tar", ESCAPE, "only in the pax header",
          tarred(tar.pax({"linkpath": "a/" * 60 + "../" * 61}), symlink("l", "a/" * 50))),
    fails("escape-deflated.zip", ESCAPE, "the target is compressed",
          lambda: zips.archive(zips.deflated("l", b"../x").both(mode=zips.SYMLINK))),
    fails("escape.cpio", ESCAPE, "in cpio", lambda: tools.run("cpio -o <<<l", {"l": "../x"})),
    fails("escape.7z", ESCAPE, "in 7z",
          lambda: tools.run("bsdtar -cf $OUT --format 7zip l", {"l": "../x"})),
    fails("escape.iso", ESCAPE, "in Rock Ridge",
          lambda: tools.run("genisoimage -R .", {"l": "/srv"})),
    fails("escape-in-folder", ESCAPE, "two links of a folder together",
          lambda: {"d/up": "..", "l": "d/up/.."}),
    fails("escape-beside-payload.deb", ESCAPE, "an archive in a root image is none itself",
          lambda: packages.deb(file("a.tar", tar.archive(symlink("l", "/srv"))))),

    fails("through.tar", THROUGH, "even a link that stays inside",
          tarred(symlink("l", "d"), file("l/a"))),
    fails("through-later.tar", THROUGH, "the link comes last",
          tarred(file("l/a"), symlink("l", "d"))),
    fails("through-case.tar", THROUGH, "under another case",
          tarred(symlink("l", "d"), file("L/a"))),
    fails("through-hard.tar", THROUGH, "a hard link's target lies behind a link",
          tarred(symlink("l", "d"), hardlink("h", "l/a"))),
    fails("through-layer.tar", THROUGH, "in an image's layer",
          lambda: packages.docker_save(symlink("l", "/srv"), file("l/a"))),

    fails("replaced.tar", "link.replaced", "a file after a link of its name",
          tarred(symlink("l", "a"), file("./l"))),
    fails("replaced-case.tar", "link.replaced", "under another case",
          tarred(symlink("l", "a"), file("L"))),
    fails("loop.tar", "link.loop", "two links", tarred(symlink("a", "b"), symlink("b", "a"))),
    fails("loop-in-folder", "link.loop", "a link to itself", lambda: {"a": "a"}),

    passes("dangling.tar", "it leads nowhere, but inside", tarred(symlink("d/l", "../gone"))),
    passes("to-own-folder.tar", "a link to an ancestor is no loop",
           tarred(symlink("d/top", ".."), symlink("d/here", "."), symlink("l", "d/here/here/top"))),
    passes("respelled.tar", "a link that gives a folder its other case",
           tarred(file("Lib/a"), symlink("lib", "Lib"))),
    passes("framework.zip", "the links of a macOS framework",
           lambda: tools.run("zip -qry $OUT .", {"V/A/a": PROSE, "V/Now": "A", "a": "V/Now/a"})),
    passes("links-oci.tar", "a layer is its own root",
           lambda: tar.of(packages.oci_layout(*ROOT_LINKS))),
    passes("links-oci", "so it is in a folder", lambda: packages.oci_layout(*ROOT_LINKS)),
    passes("links-docker.tar", "and in docker save", lambda: packages.docker_save(*ROOT_LINKS)),
    passes("links.rpm", "and in an RPM", lambda: tools.rpm({"a": PROSE, "l": "/opt/a"})),
]
