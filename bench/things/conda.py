"""Things from conda-forge: packages, a prefix, and the libraries that write other things."""

import json
import os
import shutil
from pathlib import Path

from scanning import CACHE, SOURCE
from things.tools import LIST, locked, run, scratch

ROOT = CACHE / "conda"
# A few packages, such as MKL, would otherwise take as long to scan as all the others.
LARGEST_PACKAGE = 8 << 20


def confined_to(root: Path) -> dict[str, str]:
    """Settings under which micromamba neither uses nor waits for the user's package cache."""
    return {"MAMBA_ROOT_PREFIX": str(root), "CONDA_PKGS_DIRS": str(root / "pkgs")}


def micromamba(*arguments: str | Path) -> None:
    with locked(ROOT):
        run("micromamba", *arguments, env=confined_to(ROOT))


def install(environment: str, prefix: Path) -> None:
    micromamba("create", "--quiet", "--yes", "--prefix", prefix, "--override-channels",
               "--channel", "conda-forge", *LIST["environments"][environment])


def writers() -> Path:
    """The prefix of the libraries. It is made in place, since a prefix cannot be moved."""
    prefix = CACHE / "writers"
    with locked(prefix):
        if not (prefix / "complete").exists():
            shutil.rmtree(prefix, ignore_errors=True)
            install("writers", prefix)
            (prefix / "complete").touch()
    return prefix


def python(*arguments: str | Path, cwd: Path | None = None) -> None:
    programs = writers() / "bin"
    run(programs / "python", *arguments, cwd=cwd, env={
        "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(SOURCE / "bench"),
        "KERAS_BACKEND": "torch",
    })


def library(module: str, line: str, folder: Path) -> None:
    """Has a module of things/libraries write its files."""
    python("-m", f"things.libraries.{module}", line, cwd=folder)


def copy_packages(prefix: Path, folder: Path) -> None:
    for record in prefix.glob("conda-meta/*.json"):
        package = json.loads(record.read_text())
        if package["size"] <= LARGEST_PACKAGE:
            shutil.copy(Path(package["extracted_package_dir"]).with_name(package["fn"]), folder)


def packages(environment: str, folder: Path) -> None:
    """The packages that an environment is made of."""
    if environment == "writers":
        copy_packages(writers(), folder)
        return
    with scratch() as work:
        install(environment, work / "prefix")
        copy_packages(work / "prefix", folder)
