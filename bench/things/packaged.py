"""A small package of each kind, built by its own tool, and the tree that installing it makes."""

import json
from pathlib import Path

from things import conda, content, npm, trees
from things.tools import run, scratch, write_files

CONTROL = """Package: sales
Version: 1.0
Architecture: all
Maintainer: Sales <sales@example.org>
Description: the sales report
"""
SETUP = 'from setuptools import setup\nsetup(name="sales", version="1.0", py_modules=["sales"])\n'
CONDA_INDEX = {"name": "sales", "version": "1.0", "build": "0", "build_number": 0, "depends": [],
               "subdir": "linux-64"}


def java_source(line: str) -> str:
    remarks = ",\n".join(map(json.dumps, content.lines(line)))
    return (f"package sales;\n/** The report.\n{content.text(line)}*/\npublic class Report {{\n"
            f"/** Its remarks. */\npublic static final String[] REMARKS = {{\n{remarks}}};\n}}\n")


def deb(line: str, folder: Path) -> None:
    with scratch() as work:
        files = {"DEBIAN/control": CONTROL, "usr/share/sales/notes.txt": content.text(line)}
        tree = write_files(work / "tree", files)
        for method in ["xz", "zstd"]:
            run("dpkg-deb", "--root-owner-group", f"-Z{method}", "--build", tree,
                folder / f"sales-{method}.deb")


def jar(line: str, folder: Path) -> None:
    with scratch() as work:
        write_files(work, {"Report.java": java_source(line)})
        run("javac", "-d", "classes", "Report.java", cwd=work)
        run("jar", "--create", "--file", folder / "sales.jar", "-C", "classes", ".", cwd=work)


def setuptools(command: str, line: str, folder: Path) -> None:
    with scratch() as work:
        write_files(work, {"setup.py": SETUP, "sales.py": f'NOTES = """{content.text(line)}"""\n'})
        conda.python("setup.py", command, "--dist-dir", folder, cwd=work)


def npm_tarball(line: str, folder: Path) -> None:
    with scratch() as work:
        npm.pack(str(write_files(work, {
            "package.json": '{"name": "sales", "version": "1.0.0"}\n',
            "index.js": f"module.exports = `{content.text(line)}`;\n",
        })), folder)


def conda_packages(line: str, folder: Path) -> None:
    notes = "share/sales/notes.txt"
    paths = [{"_path": notes, "path_type": "hardlink", "size_in_bytes": len(content.text(line))}]
    with scratch() as work:
        write_files(work, {
            "info/index.json": json.dumps(CONDA_INDEX),
            "info/paths.json": json.dumps({"paths": paths, "paths_version": 1}),
            "info/files": notes + "\n",
            notes: content.text(line),
        })
        for suffix in ["conda", "tar.bz2"]:
            run("micromamba", "package", "compress", work, folder / f"sales-1.0-0.{suffix}")


def dpkg_root(line: str, folder: Path) -> None:
    root = write_files(folder / "dpkg-root", {"var/lib/dpkg/status": ""})
    with scratch() as work:
        deb(line, work)
        run("dpkg", f"--root={root}", f"--log={work}/log", "--force-not-root", "--install",
            work / "sales-xz.deb")


def site_packages(line: str, folder: Path) -> None:
    with scratch() as work:
        setuptools("bdist_wheel", line, work)
        trees.site_packages(list(work.iterdir()), folder)


def node_modules(line: str, folder: Path) -> None:
    with scratch() as work:
        npm_tarball(line, work)
        [tarball] = work.iterdir()
        npm.install(work / "app", str(tarball)).rename(folder / "node_modules")


def conda_prefix(line: str, folder: Path) -> None:
    """The package cache is a new one, since the package has the same name on every run."""
    with scratch() as work:
        conda_packages(line, work)
        run("micromamba", "create", "--quiet", "--yes", "--offline", "--prefix",
            folder / "conda-prefix", work / "sales-1.0-0.conda",
            env=conda.confined_to(work / "root"))
