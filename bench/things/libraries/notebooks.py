"""Notebooks that a kernel has run. The line is in no cell's source, only in an output."""

import os
import sys

import nbclient
import nbformat

from things import content

NOTES = "import os\nnotes = os.environ['NOTES']"
CELLS = {
    "printed": "print(notes)",
    "table": "import pandas\npandas.set_option('display.max_colwidth', None)\n"
             "pandas.DataFrame({'remark': notes.splitlines()})",
    "traceback": "raise ValueError(notes)",
    "picture": "import io\nfrom IPython.display import Image\n"
               "from matplotlib.figure import Figure\n"
               "figure, png = Figure(), io.BytesIO()\nfigure.subplots().plot([1, 3, 2])\n"
               "figure.savefig(png, metadata={'Description': notes})\nImage(png.getvalue())",
    "download-link": "import base64\nfrom IPython.display import HTML\n"
                     "data = base64.b64encode(notes.encode()).decode()\n"
                     "HTML(f'<a download href=\"data:text/plain;base64,{data}\">Notes</a>')",
}


def main(line: str) -> None:
    os.environ["NOTES"] = "\n".join(content.lines(line, 40))
    new = nbformat.v4
    whole = new.new_notebook(cells=[new.new_code_cell(code) for code in [NOTES, *CELLS.values()]])
    nbclient.NotebookClient(whole, allow_errors=True, startup_timeout=600).execute()
    first, *others = whole.cells
    for name, cell in zip(CELLS, others):
        if name != "traceback" and cell.outputs[-1].output_type == "error":
            raise SystemExit(f"the cell {name} failed: {cell.outputs[-1].evalue}")
        cells = [new.new_markdown_cell("# Sales"), first, cell]
        nbformat.write(new.new_notebook(cells=cells, metadata=whole.metadata), f"{name}.ipynb")


if __name__ == "__main__":
    main(sys.argv[1])
