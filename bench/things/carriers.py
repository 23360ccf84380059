"""Other things that carry files: SquashFS images, git's stores, installers and mail."""

import shutil
from email.message import EmailMessage
from pathlib import Path

from things import content
from things.tools import Unavailable, run, scratch, write_files

GIT_ENVIRONMENT = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
WIX = """<Wix xmlns="http://schemas.microsoft.com/wix/2006/wi">
<Product Id="*" Name="Sales" Version="1.0" Manufacturer="Sales" Language="1033"
         UpgradeCode="5d0c1c5e-7b1e-4f0a-9c55-0f6b3a2f8e11">
<Package InstallerVersion="200" Compressed="yes"/>
<Media Id="1" Cabinet="sales.cab" EmbedCab="yes"/>
<Directory Id="TARGETDIR" Name="SourceDir">
<Component Id="Notes" Guid="*"><File Id="notes" Source="notes.txt"/></Component>
</Directory>
<Feature Id="All" Level="1"><ComponentRef Id="Notes"/></Feature>
</Product></Wix>
"""
NSIS = """SetCompressor {method}
OutFile "{out}"
InstallDir "$PROGRAMFILES\\Sales"
Section
SetOutPath $INSTDIR
File readme.txt
File notes.txt
SectionEnd
"""


def payload(line: str, folder: Path) -> Path:
    return write_files(folder, {"readme.txt": content.markdown(content.PLAIN_LINE),
                                "notes.txt": content.text(line)})


def squashfs(line: str, folder: Path) -> None:
    with scratch() as work:
        tree = payload(line, work / "tree")
        for method in ["gzip", "lzo", "lz4", "xz", "zstd", "lzma"]:
            run("mksquashfs", tree, folder / f"{method}.squashfs", "-comp", method, "-all-root")


def git(repository: Path, *arguments: str | Path) -> bytes:
    return run("git", "-c", "user.name=Sales", "-c", "user.email=sales@example.org", *arguments,
               cwd=repository, env=GIT_ENVIRONMENT)


def history(line: str, repository: Path) -> None:
    """Only the first commit has the line. Later versions are longer, so git makes it a delta."""
    repository.mkdir()
    git(repository, "init", "--initial-branch=main")
    for number, remark in enumerate([line, content.PLAIN_LINE, content.PLAIN_LINE]):
        addition = "More to come.\n" * 9 * number
        write_files(repository, {"notes.txt": content.text(remark) + addition})
        git(repository, "add", ".")
        git(repository, "commit", "--message", f"Write version {number}")


def require_delta(repository: Path) -> None:
    base = run("git", "cat-file", "--batch-check=%(deltabase)", cwd=repository,
               stdin=b"main~2:notes.txt\n")
    if not base.strip(b"0\n"):
        raise Unavailable("git did not store the first version as a delta")


def git_stores(line: str, folder: Path) -> None:
    loose = folder / "loose-objects"
    history(line, loose)
    git(loose, "bundle", "create", folder / "history.bundle", "--all")
    git(folder, "clone", "--bare", "--no-local", loose, "bare.git")
    for name, by_offset in [("offset-deltas", "true"), ("reference-deltas", "false")]:
        shutil.copytree(loose, folder / name)
        git(folder / name, "-c", f"repack.useDeltaBaseOffset={by_offset}", "gc", "--aggressive")
        require_delta(folder / name)


def msi(line: str, folder: Path) -> None:
    with scratch() as work:
        write_files(payload(line, work), {"sales.wxs": WIX})
        run("wixl", "--output", folder / "wixl.msi", "sales.wxs", cwd=work)


def nsis(line: str, folder: Path) -> None:
    methods = {"zlib": "zlib", "bzip2": "bzip2", "lzma": "lzma", "solid-lzma": "/SOLID lzma"}
    with scratch() as work:
        for name, method in methods.items():
            script = NSIS.format(method=method, out=folder / f"nsis-{name}.exe")
            write_files(payload(line, work), {"sales.nsi": script})
            run("makensis", "sales.nsi", cwd=work)


def message(body: str, encoding: str) -> EmailMessage:
    letter = EmailMessage()
    letter["From"], letter["To"], letter["Subject"] = "a@example.org", "b@example.org", "Sales"
    letter.set_content(body, cte=encoding)
    return letter


def mail(line: str, folder: Path) -> None:
    """The line is indented so that quoted-printable wraps it in the middle."""
    for encoding in ["quoted-printable", "base64"]:
        letter = message(content.text(" " * 45 + line), encoding)
        (folder / f"{encoding}.eml").write_bytes(bytes(letter))
    with scratch() as work:
        archive = Path(shutil.make_archive(str(work / "notes"), "zip", payload(line, work / "in")))
        letter = message("The notes are attached.\n", "7bit")
        letter.add_attachment(archive.read_bytes(), "application", "zip", filename=archive.name)
        (folder / "attached-zip.eml").write_bytes(bytes(letter))
        run("mpack", "-s", "Sales", "-o", folder / "mpack.eml", work / "in/notes.txt")
