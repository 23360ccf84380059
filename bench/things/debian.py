"""Things from Debian's archive: debs, sources, the files in debs, and a bootstrapped system."""

import gzip
import tarfile
from functools import cache
from io import BytesIO
from pathlib import Path

from scanning import CACHE
from things.tools import Unavailable, cached, locked, run, scratch

# So that no one package, such as a family of 200 fonts, makes up its kind.
MOST_FROM_A_DEB = 12


@cache
def archives() -> list[str]:
    """The configured Debian archives, each as its address, release and component."""
    lines = run("apt-get", "indextargets", "--format",
                "$(REPO_URI) $(RELEASE) $(COMPONENT)", "Origin: Debian")
    if not lines:
        raise Unavailable("apt knows no Debian archive: run apt-get update on Debian 12")
    return sorted(set(lines.decode().splitlines()))


@cache
def updated_apt(state: Path) -> list[str]:
    """An apt-get for those archives and their sources, with state of its own."""
    for folder in ["lists/partial", "sources.list.d"]:
        (state / folder).mkdir(parents=True, exist_ok=True)
    (state / "sources.list").write_text("".join(
        f"deb {archive}\ndeb-src {archive}\n" for archive in archives()))
    settings = {
        "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": state / "sources.list.d",
        "Dir::State::Lists": state / "lists",
        "Dir::Cache": state,
        "Dir::Cache::pkgcache": "pkgcache.bin",
        "Dir::Cache::srcpkgcache": "srcpkgcache.bin",
    }
    command = ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in settings.items())]
    run(*command, "update")
    return command


def apt(*arguments: str, cwd: Path) -> None:
    state = CACHE / "apt"
    with locked(state):
        command = updated_apt(state)
    run(*command, *arguments, cwd=cwd)


def deb(name: str, folder: Path) -> None:
    apt("download", name, cwd=folder)


def source(name: str, folder: Path) -> None:
    apt("source", "--download-only", "--only-source", name, cwd=folder)
    for path in list(folder.iterdir()):
        if not path.match("*.orig.tar.*") or path.suffix == ".asc":
            path.unlink()


def files_in(name: str, suffixes: tuple[str, ...]) -> dict[str, bytes]:
    """A deb's files with these suffixes, by base name, without the gzip that Debian adds."""
    with scratch() as work:
        deb(name, work)
        payload = run("dpkg-deb", "--fsys-tarfile", *work.iterdir())
    files = {}
    with tarfile.open(fileobj=BytesIO(payload)) as tar:
        for member in tar:
            base = Path(member.name).name.removesuffix(".gz")
            if member.isfile() and base.endswith(suffixes) and (file := tar.extractfile(member)):
                stored = file.read()
                files[base] = gzip.decompress(stored) if member.name.endswith(".gz") else stored
    return files


def every_file(suffixes: tuple[str, ...], name: str, folder: Path) -> None:
    for base, content in files_in(name, suffixes).items():
        (folder / base).write_bytes(content)


def some_files(suffixes: tuple[str, ...], name: str, folder: Path) -> None:
    """Takes files at even steps through their sorted names."""
    files = sorted(files_in(name, suffixes).items())
    count = min(len(files), MOST_FROM_A_DEB)
    for step in range(count):
        base, content = files[step * len(files) // count]
        (folder / base).write_bytes(content)


def bootstrap(folder: Path) -> None:
    """A minimal system, without the downloads and the contents of dev, as images have it."""
    address, release, _ = next(line.split() for line in archives() if "-" not in line.split()[1])
    root = folder / "debian-root"
    run("debootstrap", "--variant=minbase", release, root, address)
    for path in root.glob("var/cache/apt/archives/*.deb"):
        path.unlink()
    for path in [*root.glob("var/lib/apt/lists/*_*"), *root.glob("dev/*")]:
        if path.is_symlink() or not path.is_dir():
            path.unlink()


def root() -> Path:
    """The bootstrapped system. It is itself one of the installed trees."""
    return cached(CACHE / "packages/tree/debootstrap", bootstrap) / "debian-root"
