"""PDFs and Office files, from the programs that people write them with."""

import csv
import os
from pathlib import Path

from things import content
from things.tools import Unavailable, run, scratch, write_files

CHROMIUM = ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
            "--disable-background-networking", "--disable-component-update", "--disable-sync",
            "--no-pdf-header-footer"]
QPDF_FORMS = {
    "object-streams": ["--object-streams=generate"],
    "linearized": ["--linearize"],
    "restricted": ["--encrypt", "", "owner", "256", "--modify=none", "--"],
}


def convert(origin: Path, suffixes: list[str], folder: Path) -> None:
    """Has LibreOffice save a file as each type. Its profile is kept beside the file."""
    for suffix in suffixes:
        run("soffice", f"-env:UserInstallation={(origin.parent / 'profile').as_uri()}",
            "--headless", "--convert-to", suffix, "--outdir", folder, origin)
        if not (folder / f"{origin.stem}.{suffix}").exists():
            raise Unavailable(f"LibreOffice wrote no {suffix}")


def writer(suffixes: list[str], line: str, folder: Path) -> None:
    with scratch() as work:
        write_files(work, {"libreoffice.txt": "\n".join(content.paragraphs(line))})
        convert(work / "libreoffice.txt", suffixes, folder)


def calc(line: str, folder: Path) -> None:
    with scratch() as work:
        with open(work / "libreoffice.csv", "w", newline="") as table:
            csv.writer(table).writerows([content.COLUMNS, *content.rows(line, 400)])
        convert(work / "libreoffice.csv", ["xlsx", "ods", "xls"], folder)


def impress(line: str, folder: Path) -> None:
    slides = "".join(f"# Sales\n\n{remark}\n\n" for remark in content.lines(line, 9))
    with scratch() as work:
        run("pandoc", "--output", work / "libreoffice.pptx", stdin=slides.encode())
        convert(work / "libreoffice.pptx", ["pptx", "odp", "ppt"], folder)


def pandoc(line: str, folder: Path) -> None:
    for suffix in ["docx", "odt", "pptx", "rtf", "epub"]:
        run("pandoc", "--standalone", "--metadata=title:Sales", "--output",
            folder / f"pandoc.{suffix}", stdin=content.markdown(line).encode())


def pdflatex(line: str, folder: Path) -> None:
    """The line is set verbatim, as code is: LaTeX draws any other underscore as a rule."""
    verbatim = f"\\begin{{verbatim}}\n{line}\n\\end{{verbatim}}"
    body = "\n\n".join(content.paragraphs(verbatim))
    with scratch() as work:
        write_files(work, {"pdflatex.tex": f"\\documentclass{{article}}\n\\begin{{document}}\n"
                                           f"{body}\n\\end{{document}}\n"})
        run("pdflatex", "-interaction=nonstopmode", "pdflatex.tex", cwd=work)
        (work / "pdflatex.pdf").rename(folder / "pdflatex.pdf")


def chromium(line: str, folder: Path) -> None:
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    with scratch() as work:
        write_files(work, {"page.html": content.html(line)})
        run(*CHROMIUM, *as_root, f"--user-data-dir={work}/profile",
            f"--print-to-pdf={folder}/chromium.pdf", (work / "page.html").as_uri())


def cairo(line: str, folder: Path) -> None:
    texts = "".join(f'<text x="40" y="{40 + 18 * row}" font-size="12">{remark}</text>'
                    for row, remark in enumerate(content.lines(line, 40)))
    picture = f'<svg xmlns="http://www.w3.org/2000/svg" width="800" height="800">{texts}</svg>'
    run("rsvg-convert", "--format=pdf", "--output", folder / "cairo.pdf", stdin=picture.encode())


def groff(device: str, line: str) -> bytes:
    page = ".nh\n" + "\n.sp\n".join(content.paragraphs(line)) + "\n"
    return run("groff", f"-T{device}", stdin=page.encode())


def gropdf(line: str, folder: Path) -> None:
    (folder / "groff.pdf").write_bytes(groff("pdf", line))


def ghostscript(line: str, folder: Path) -> None:
    run("ps2pdf", "-", folder / "ghostscript.pdf", stdin=groff("ps", line))


def qpdf(line: str, folder: Path) -> None:
    with scratch() as work:
        ghostscript(line, work)
        for name, options in QPDF_FORMS.items():
            run("qpdf", *options, work / "ghostscript.pdf", folder / f"qpdf-{name}.pdf")
        ghostscript(content.PLAIN_LINE, work)
        write_files(work, {"notes.txt": content.text(line)})
        run("qpdf", "--add-attachment", "notes.txt", "--", "ghostscript.pdf",
            folder / "qpdf-attachment.pdf", cwd=work)
