"""Installed trees of Python: a conda prefix, and the site-packages of a virtual environment."""

import sys
from pathlib import Path

from scanning import CACHE
from things import conda
from things.tools import run, scratch


def retarget_links(tree: Path, old: Path, new: Path) -> None:
    for link in list(tree.rglob("*")):
        if link.is_symlink() and (target := link.readlink()).is_relative_to(old):
            link.unlink()
            link.symlink_to(new / target.relative_to(old))


def conda_prefix(folder: Path) -> None:
    """Absolute links within the prefix must still lead into it once the cache has moved it."""
    prefix = folder / "conda-prefix"
    conda.install("science", prefix)
    retarget_links(prefix, prefix, CACHE / "packages/tree/conda" / prefix.name)


def site_packages(wheels: list[Path], folder: Path) -> None:
    """A new environment's pip and setuptools, and these wheels."""
    with scratch() as work:
        run(sys.executable, "-m", "venv", work)
        for wheel in wheels:
            run(work / "bin/pip", "install", "--no-index", "--disable-pip-version-check", wheel)
        [installed] = work.glob("lib/python*/site-packages")
        installed.rename(folder / "site-packages")
