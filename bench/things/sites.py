"""Built web sites. Each has its text assets precompressed, as a static server wants them."""

import json
from functools import partial
from pathlib import Path

from scanning import CACHE
from things import conda, content, npm, packaged
from things.tools import cached, run, scratch, write_files

ASSETS = {".html", ".js", ".css", ".svg", ".json"}
VITE_PAGE = '<!DOCTYPE html>\n<div id="app"></div><script type="module" src="/main.js"></script>\n'
VITE_MAIN = """import "bootstrap/dist/css/bootstrap.css";
import "katex/dist/katex.css";
import katex from "katex";
import { createElement } from "react";
import { createRoot } from "react-dom/client";
import "./notes.js";
createRoot(document.getElementById("app")).render(createElement("p", null, katex.version));
"""
HUGO_LAYOUT = "<!DOCTYPE html>\n<title>{{ .Title }}</title><main>{{ .Content }}</main>\n"


def precompress(site: Path) -> None:
    assets = [path for path in site.rglob("*") if path.suffix in ASSETS and path.is_file()]
    run("gzip", "--keep", "--force", *assets)
    run("brotli", "--quality=9", *assets)


def vite(line: str, folder: Path) -> None:
    """The line is in a comment, so the minifier leaves it only in the source map."""
    installed = cached(CACHE / "packages/tree/front-end", partial(npm.project, "front-end"))
    modules = installed / "front-end-project/node_modules"
    notes = f"/*\n{content.text(line)}*/\ndocument.title = {json.dumps('Sales')};\n"
    with scratch() as work:
        write_files(work, {"index.html": VITE_PAGE, "main.js": VITE_MAIN, "notes.js": notes})
        (work / "node_modules").symlink_to(modules)
        for name, maps in [("vite", "true"), ("vite-inline-maps", "inline")]:
            run(modules / ".bin/vite", "build", "--sourcemap", maps, "--outDir", folder / name,
                cwd=work)
            precompress(folder / name)


def sphinx(line: str, folder: Path) -> None:
    page = "Sales\n=====\n\n" + "\n\n".join(content.paragraphs(line))
    with scratch() as work:
        write_files(work, {
            "conf.py": 'project = "Sales"\n'
                       'extensions = ["sphinx.ext.autodoc", "sphinx.ext.viewcode"]\n',
            "index.rst": f"{page}\n\n.. automodule:: json\n   :members:\n",
        })
        conda.python("-m", "sphinx", "-b", "html", work, folder / "sphinx")
    precompress(folder / "sphinx")


def mkdocs(line: str, folder: Path) -> None:
    for name, theme in [("mkdocs", "mkdocs"), ("mkdocs-material", "material")]:
        with scratch() as work:
            write_files(work, {"mkdocs.yml": f"site_name: Sales\ntheme: {theme}\n",
                               "docs/index.md": content.markdown(line)})
            conda.python("-m", "mkdocs", "build", "--site-dir", folder / name, cwd=work)
        precompress(folder / name)


def hugo(line: str, folder: Path) -> None:
    with scratch() as work:
        write_files(work, {
            "config.toml": 'baseURL = "https://example.org/"\ntitle = "Sales"\n',
            "content/report.md": "---\ntitle: Report\n---\n" + content.markdown(line),
            "layouts/_default/single.html": HUGO_LAYOUT,
            "layouts/_default/list.html": HUGO_LAYOUT,
        })
        run("hugo", "--minify", "--destination", folder / "hugo", cwd=work)
    precompress(folder / "hugo")


def javadoc(line: str, folder: Path) -> None:
    with scratch() as work:
        write_files(work, {"Report.java": packaged.java_source(line)})
        run("javadoc", "-quiet", "-d", folder / "javadoc", "Report.java", cwd=work)
    precompress(folder / "javadoc")
