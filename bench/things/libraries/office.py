"""Office files, as programs write them through Python's libraries."""

import sys

import docx
import pandas
import pptx

from things import content


def document(line: str) -> None:
    written = docx.Document()
    for paragraph in content.paragraphs(line):
        written.add_paragraph(paragraph)
    written.save("python-docx.docx")


def edited_document(line: str) -> None:
    """The format changes in the middle of each paragraph, which splits it into two runs."""
    written = docx.Document()
    for text in content.paragraphs(line):
        middle = len(text) // 2
        written.add_paragraph(text[:middle]).add_run(text[middle:]).bold = True
    written.save("python-docx-two-runs.docx")


def workbooks(line: str) -> None:
    frame = pandas.DataFrame(content.rows(line, 400), columns=content.COLUMNS)
    for engine in ["openpyxl", "xlsxwriter"]:
        frame.to_excel(f"{engine}.xlsx", engine=engine)


def slides(line: str) -> None:
    written = pptx.Presentation()
    for remark in content.lines(line, 9):
        written.slides.add_slide(written.slide_layouts[1]).placeholders[1].text = remark
    written.save("python-pptx.pptx")


if __name__ == "__main__":
    for write in [document, edited_document, workbooks, slides]:
        write(sys.argv[1])
