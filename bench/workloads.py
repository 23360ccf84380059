"""What bench/run measures with. Each input is fetched or generated once, into the cache."""

import random
import subprocess
import tempfile
from collections.abc import Callable
from functools import wraps
from pathlib import Path

from scanning import CACHE

MIB = 1 << 20
SEED = 1
HASH_COUNT = 500_000
PATTERN_COUNT = 20_000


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
