"""What the recipes share: running a tool, the cache, and the list in packages.toml."""

import fcntl
import os
import subprocess
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from scanning import CACHE, SOURCE

LIST = tomllib.loads((SOURCE / "bench/packages.toml").read_text())

Recipe = Callable[[Path], None]
Writer = Callable[[str, Path], None]


class Unavailable(Exception):
    """A tool is missing or failed, so a thing cannot be had."""


def run(*command: str | Path, cwd: Path | None = None, stdin: bytes = b"",
        env: dict[str, str] | None = None) -> bytes:
    """The standard output of a command. `env` adds to this process's environment."""
    try:
        done = subprocess.run(command, cwd=cwd, input=stdin, env={**os.environ, **(env or {})},
                              capture_output=True, check=False)
    except FileNotFoundError as error:
        raise Unavailable(f"{command[0]} is not installed") from error
    if done.returncode != 0:
        last_words = (done.stderr or done.stdout)[-800:].decode(errors="replace").strip()
        raise Unavailable(f"{command[0]} ended with {done.returncode}: {last_words}")
    return done.stdout


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder on the cache's file system."""
    parent = CACHE / "scratch"
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        yield Path(folder)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps other threads and processes from making the same part of the cache."""
    locks = CACHE / "locks"
    locks.mkdir(parents=True, exist_ok=True)
    with open(locks / "+".join(path.relative_to(CACHE).parts), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(folder: Path, recipe: Recipe) -> Path:
    """The folder, filled once. Only a complete result enters the cache."""
    with locked(folder):
        if not folder.exists():
            with scratch() as work:
                filled = work / "filled"
                filled.mkdir()
                recipe(filled)
                if not any(filled.iterdir()):
                    raise Unavailable("it holds nothing of this kind")
                folder.parent.mkdir(parents=True, exist_ok=True)
                filled.rename(folder)
    return folder


def write_files(folder: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder
