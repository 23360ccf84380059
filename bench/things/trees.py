"""Installed trees of Python: a conda prefix, and the site-packages of a virtual environment."""

import sys
from pathlib import Path

from things import conda
from things.tools import run, scratch


def conda_prefix(folder: Path) -> None:
    conda.install("science", folder / "conda-prefix")


def site_packages(wheels: list[Path], folder: Path) -> None:
    """A new environment's pip and setuptools, and these wheels."""
    with scratch() as work:
        run(sys.executable, "-m", "venv", work)
        for wheel in wheels:
            run(work / "bin/pip", "install", "--no-index", "--disable-pip-version-check", wheel)
        [installed] = work.glob("lib/python*/site-packages")
        installed.rename(folder / "site-packages")
