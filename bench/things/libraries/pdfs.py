"""PDFs, as programs write them through Python's libraries."""

import sys

import matplotlib
from matplotlib.figure import Figure
from reportlab import platypus
from reportlab.lib.styles import getSampleStyleSheet

from things import content


def with_reportlab(line: str) -> None:
    style = getSampleStyleSheet()["Normal"]
    platypus.SimpleDocTemplate("reportlab.pdf").build(
        [platypus.Paragraph(paragraph, style) for paragraph in content.paragraphs(line)])


def with_matplotlib(line: str) -> None:
    figure = Figure(figsize=(10, 6))
    axes = figure.subplots()
    axes.plot([1, 3, 2])
    axes.text(0.1, 1.5, "\n".join(content.lines(line, 9)))
    for font_type in [3, 42]:
        with matplotlib.rc_context({"pdf.fonttype": font_type}):
            figure.savefig(f"matplotlib-type{font_type}.pdf")


if __name__ == "__main__":
    for write in [with_reportlab, with_matplotlib]:
        write(sys.argv[1])
