"""Writes one table in each way that pyarrow, Polars and DuckDB offer.

The arguments are DIR [CELL [ROWS]]. CELL goes among 20,000 other strings, or ROWS of them.
Without it, the table is 64 MiB of one letter.
"""

import sys
from pathlib import Path

import duckdb
import polars
import pyarrow
from pyarrow import ipc, parquet


def write_arrow(table, path, compression="lz4"):
    options = ipc.IpcWriteOptions(compression=compression)
    with ipc.new_file(path, table.schema, options=options) as out:
        out.write_table(table)


def write_compressed(table, folder):
    for codec in ("snappy", "gzip", "brotli", "zstd", "lz4"):
        parquet.write_table(table, folder / f"{codec}.parquet", compression=codec)
    for codec in ("lz4", "zstd"):
        write_arrow(table, folder / f"{codec}.feather", compression=codec)


def write_others(table, folder):
    parquet.write_table(table, folder / "none.parquet", compression="none")
    for version in ("1.0", "2.0"):
        for encoding in ("PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"):
            parquet.write_table(table, folder / f"{encoding}-{version}.parquet",
                                use_dictionary=False, data_page_version=version,
                                column_encoding={"text": encoding}, row_group_size=7000)
    lists = pyarrow.table({"text": [[cell, None] for cell in table["text"].to_pylist()]})
    parquet.write_table(lists, folder / "lists.parquet", use_dictionary=False)
    write_arrow(lists, folder / "lists.feather")
    write_arrow(table, folder / "none.feather", compression=None)
    write_arrow(pyarrow.table({"text": table["text"].dictionary_encode()}),
                folder / "dictionary.feather")
    write_arrow(pyarrow.table({"text": table["text"].cast(pyarrow.large_string())}),
                folder / "large.feather")
    with ipc.new_stream(folder / "stream.arrow", table.schema) as stream:
        stream.write_table(table, max_chunksize=3000)
    polars.from_arrow(table).write_parquet(folder / "polars.parquet")
    polars.from_arrow(table).write_ipc(folder / "polars-views.arrow", compression="zstd")
    for version in ("V1", "V2"):
        duckdb.from_arrow(table).query(
            "t", f"COPY t TO '{folder}/duckdb-{version}.parquet' (PARQUET_VERSION {version})")


def main(folder, cell=None, rows=20000):
    folder.mkdir()
    if cell is None:
        write_compressed(pyarrow.table({"text": ["a" * (64 << 20)]}), folder)
        return
    # Its neighbours share its beginning, and would run into it if they were not set apart.
    cells = [None if row % 11 == 0 else f"{cell[:9]}{row}abcdefgh" for row in range(int(rows))]
    cells[len(cells) * 3 // 4] = cell
    table = pyarrow.table({"row": range(len(cells)), "text": cells})
    write_compressed(table, folder)
    write_others(table, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
