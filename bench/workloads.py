"""What bench/run measures with. Each input is fetched or generated once, into the cache."""

import random
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Callable
from functools import wraps
from pathlib import Path

from scanning import CACHE, SOURCE
from things import debian, images

MIB = 1 << 20
SEED = 1
HASH_COUNT = 500_000
PATTERN_COUNT = 20_000
RELEASED_COMMIT = "99e41e1"
# Of each thousand patterns in ClamAV's own databases, by their target. 1 is a Windows program.
TARGET_SHARES = {1: 880, 2: 63, 0: 25, 3: 8, 7: 8, 9: 7, 6: 3, 10: 3, 11: 3}


def cached(fill: Callable[..., None]) -> Callable[..., Path]:
    """Turns a function that fills a folder into one that returns it, whole or not at all."""
    @wraps(fill)
    def folder_of(*arguments: int) -> Path:
        folder = CACHE / "run" / "-".join([fill.__name__, *map(str, arguments)])
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as staging:
                filled = Path(staging, "filled")
                filled.mkdir()
                fill(filled, *arguments)
                filled.rename(folder)
        return folder
    return folder_of


def take_from_deb(name: str, patterns: list[str], folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder.parent) as work:
        subprocess.run(["apt-get", "-qq", "-oAPT::Sandbox::User=root", "download", name],
                       cwd=work, check=True)
        [deb] = Path(work).iterdir()
        subprocess.run(["dpkg-deb", "--extract", deb, work], check=True)
        for pattern in patterns:
            [path] = Path(work).glob(pattern)
            path.rename(folder / path.name)


@cached
def small(folder: Path) -> None:
    (folder / "report.json").write_text('{"total": 1689.15, "rows": 2}\n')
    (folder / "sales.csv").write_text("region,net\nnorth,1465.05\nsouth,224.10\n")
    (folder / "notes.txt").write_text("Sales rose in the north, and fell in the south.\n")


@cached
def tree(folder: Path) -> None:
    libraries = [f"usr/include/boost/{name}" for name in ["mpl", "fusion", "spirit"]]
    take_from_deb("libboost1.74-dev", libraries, folder)


@cached
def package(folder: Path) -> None:
    subprocess.run(["npm", "pack", "--ignore-scripts", "--loglevel=error", "typescript@5.4.5"],
                   cwd=folder, check=True, stdout=subprocess.DEVNULL)


@cached
def binary(folder: Path) -> None:
    take_from_deb("cpp-12", ["usr/lib/gcc/*/12/cc1"], folder)


@cached
def windows(folder: Path) -> None:
    """A package with two Windows programs among its members."""
    subprocess.run(["npm", "pack", "--ignore-scripts", "--loglevel=error", "clipboardy@4.0.0"],
                   cwd=folder, check=True, stdout=subprocess.DEVNULL)


@cached
def tree_archive(folder: Path, version: int) -> None:
    """From one version to the next, the top folder's name and every hundredth file change."""
    with tempfile.TemporaryDirectory(dir=folder.parent) as work:
        top = Path(shutil.copytree(tree(), Path(work, f"headers-{version}")))
        for path in sorted(path for path in top.rglob("*") if path.is_file())[::100]:
            path.write_bytes(path.read_bytes() + b"// version %d\n" % version)
        with tarfile.open(folder / f"{top.name}.tar.gz", "w:gz") as archive:
            archive.add(top, top.name)


@cached
def image(folder: Path, version: int) -> None:
    """Debian with a small layer on top, which alone changes. Each form has its own folder."""
    images.save(debian.root(), f"version {version}", folder)
    for form in ["oci-archive", "docker-archive"]:
        (folder / form).mkdir()
        (folder / f"{form}.tar").rename(folder / form / "image.tar")


@cached
def many_files(folder: Path, count: int) -> None:
    """Texts of 2 KiB, all different, a hundred to a folder."""
    generator = random.Random(SEED)
    for number in range(count):
        path = folder / str(number // 100) / f"{number}.txt"
        path.parent.mkdir(exist_ok=True)
        path.write_text(generator.randbytes(900).hex(" ", 4) + "\n")


@cached
def one_file(folder: Path, size_mib: int) -> None:
    generator = random.Random(SEED)
    with (folder / "numbers.txt").open("w") as out:
        for _ in range(size_mib):
            out.write(generator.randbytes(MIB // 2).hex("\n", 32)[:MIB - 1] + "\n")


def write_signatures(folder: Path, hash_count: int, pattern_count: int) -> None:
    generator = random.Random(SEED)
    with (folder / "stand-in.hdb").open("w") as out:
        for number in range(hash_count):
            size = generator.randrange(1, 4 * MIB)
            out.write(f"{generator.randbytes(16).hex()}:{size}:StandIn.Hash-{number}\n")
    with (folder / "stand-in.ndb").open("w") as out:
        for number in range(pattern_count):
            pattern = generator.randbytes(generator.randrange(16, 48))
            out.write(f"StandIn.Body-{number}:0:*:{pattern.hex()}\n")


@cached
def stand_in_signatures(folder: Path) -> None:
    write_signatures(folder, HASH_COUNT, PATTERN_COUNT)


@cached
def few_signatures(folder: Path) -> None:
    """For measuring growth, which the fixed cost of loading a database would hide."""
    write_signatures(folder, 1, 1)


@cached
def large_signatures(folder: Path) -> None:
    """As many as ClamAV's own, 3.64 million, of kinds and targets in about the same shares."""
    generator = random.Random(SEED)

    def digits(size: int) -> str:
        return generator.randbytes(size).hex()

    def size() -> int:
        return generator.randrange(1000, 9_000_000)

    def patterns(count: int) -> str:
        return ";".join(digits(generator.randrange(12, 40)) for _ in range(count))

    def target() -> int:
        return generator.choices(list(TARGET_SHARES), list(TARGET_SHARES.values()))[0]

    kinds: dict[str, tuple[int, Callable[[str], str]]] = {
        "mdb": (1_900_000, lambda name: f"{size()}:{digits(16)}:{name}"),
        "hsb": (1_260_000, lambda name: f"{digits(16)}:{size()}:{name}"),
        "ndb": (100_000, lambda name: f"{name}:{target()}:*:{patterns(1)}"),
        "ldb": (380_000,
                lambda name: f"{name};Engine:81-255,Target:{target()};0&1&2&3;{patterns(4)}"),
    }
    for kind, (count, line) in kinds.items():
        with (folder / f"stand-in.{kind}").open("w") as out:
            out.writelines(line(f"StandIn.{kind}-{number}") + "\n" for number in range(count))


@cached
def released(folder: Path) -> None:
    """The last release, installed."""
    script = """git -C "$0" archive "$1" | tar -x && cmake --preset release &&
                cmake --build build && cmake --install build --prefix "$2" """
    with tempfile.TemporaryDirectory(dir=folder.parent) as work:
        subprocess.run(["sh", "-c", script, SOURCE, RELEASED_COMMIT, folder], cwd=work, check=True,
                       stdout=subprocess.DEVNULL)
