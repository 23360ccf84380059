"""Things from npm: tarballs, and installed projects. No package's scripts are run."""

from pathlib import Path

from things.tools import LIST, run, write_files

QUIET = ["--ignore-scripts", "--loglevel=error"]


def pack(name: str, folder: Path) -> None:
    run("npm", "pack", *QUIET, name, cwd=folder)


def install(folder: Path, *names: str) -> Path:
    write_files(folder, {"package.json": '{"name": "app", "version": "1.0.0", "private": true}\n'})
    run("npm", "install", *QUIET, "--no-audit", "--no-fund", *names, cwd=folder)
    return folder / "node_modules"


def project(name: str, folder: Path) -> None:
    install(folder / f"{name}-project", *LIST["projects"][name])
