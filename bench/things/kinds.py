"""The kinds of thing, and the recipes of each."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from things import (carriers, conda, content, debian, documents, images, npm, packaged, sites,
                    trees)
from things.tools import LIST, Recipe, Writer

FONTS = (".ttf", ".otf", ".ttc", ".woff", ".woff2", ".eot", ".pfb", ".t1")
OFFICE = (".doc", ".docx", ".xls", ".xlsx", ".xlsm", ".ppt", ".pptx", ".rtf",
          ".odt", ".ods", ".odp", ".odg", ".ott", ".ots", ".otp")


def library(module: str) -> dict[str, Writer]:
    return {module: partial(conda.library, module)}


def listed(fetch: Callable[[str, Path], None], names: list[str]) -> dict[str, Recipe]:
    return {name: partial(fetch, name) for name in names}


# What others published, and what is made of that alone. Only bench/packages scans these.
PUBLISHED: dict[str, dict[str, Recipe]] = {
    "deb": listed(debian.deb, LIST["deb"]),
    "jar": listed(partial(debian.every_file, (".jar",)), LIST["jar"]),
    "wheel": listed(partial(debian.every_file, (".whl",)), LIST["wheel"]),
    "npm": listed(npm.pack, LIST["npm"]),
    "conda": listed(conda.packages, ["writers", "older"]),
    "source": listed(debian.source, LIST["source"]),
    "image": {"debian": images.of_debian},
    "tree": {"debootstrap": debian.bootstrap, "conda": trees.conda_prefix,
             "venv": partial(trees.site_packages, []), **listed(npm.project, LIST["projects"])},
    "font": listed(partial(debian.some_files, FONTS), LIST["font"]),
    "pdf": listed(partial(debian.some_files, (".pdf",)), LIST["pdf"]),
    "office": listed(partial(debian.some_files, OFFICE), LIST["office"]),
    "notebook": listed(partial(debian.some_files, (".ipynb",)), LIST["notebook"]),
}

# What is written here. bench/packages scans it with a plain line, and bench/planted with others.
WRITTEN: dict[str, dict[str, Writer]] = {
    "site": {"vite": sites.vite, "sphinx": sites.sphinx, "mkdocs": sites.mkdocs,
             "hugo": sites.hugo, "javadoc": sites.javadoc},
    "font": library("fonts"),
    "pdf": {"libreoffice": partial(documents.writer, ["pdf"]), "pdflatex": documents.pdflatex,
            "chromium": documents.chromium, "cairo": documents.cairo, "groff": documents.gropdf,
            "ghostscript": documents.ghostscript, "qpdf": documents.qpdf, **library("pdfs")},
    "office": {"writer": partial(documents.writer, ["docx", "odt", "rtf", "doc"]),
               "calc": documents.calc, "impress": documents.impress, "pandoc": documents.pandoc,
               **library("office")},
    "notebook": library("notebooks"),
    "parquet": library("parquet"),
    "arrow": library("arrow"),
    "data": library("data"),
    "model": {**library("estimators"), **library("networks")},
    "squashfs": {"mksquashfs": carriers.squashfs},
    "git": {"git": carriers.git_stores},
    "installer": {"wixl": carriers.msi, "nsis": carriers.nsis},
    "mail": {"mail": carriers.mail},
}

# Small stand-ins for the kinds that are only published. Only bench/planted scans these.
STAND_INS: dict[str, dict[str, Writer]] = {
    "deb": {"dpkg": packaged.deb},
    "jar": {"jar": packaged.jar},
    "wheel": {"setuptools": partial(packaged.setuptools, "bdist_wheel")},
    "npm": {"npm": packaged.npm_tarball},
    "conda": {"micromamba": packaged.conda_packages},
    "source": {"setuptools": partial(packaged.setuptools, "sdist")},
    "image": {"busybox": images.of_busybox},
    "tree": {"dpkg": packaged.dpkg_root, "pip": packaged.site_packages,
             "npm": packaged.node_modules, "micromamba": packaged.conda_prefix},
}

KINDS = list(PUBLISHED | WRITTEN)


def recipes_of(kind: str) -> dict[str, Recipe]:
    written: dict[str, Recipe] = {name: partial(write, content.PLAIN_LINE)
                                  for name, write in WRITTEN.get(kind, {}).items()}
    return PUBLISHED.get(kind, {}) | written


def writers_of(kind: str) -> dict[str, Writer]:
    return (STAND_INS | WRITTEN)[kind]
