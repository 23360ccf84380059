"""Arrow files (Feather) and streams, under each codec."""

import sys

import pandas
import polars
import pyarrow
import pyarrow.feather

from things import content

CODECS = ["uncompressed", "lz4", "zstd"]


def with_pyarrow(frame: pandas.DataFrame) -> None:
    table = pyarrow.Table.from_pandas(frame)
    for codec in CODECS:
        pyarrow.feather.write_feather(table, f"pyarrow-{codec}.feather", compression=codec)
        options = pyarrow.ipc.IpcWriteOptions(compression=None if codec == CODECS[0] else codec)
        with pyarrow.ipc.new_stream(f"pyarrow-{codec}.arrows", table.schema,
                                    options=options) as stream:
            stream.write_table(table, max_chunksize=700)


def with_pandas(frame: pandas.DataFrame) -> None:
    """Arrow puts nothing between cells, so in a column of words each touches its neighbours."""
    frame.to_feather("pandas.feather")
    frame.astype({"remark": "category"}).to_feather("pandas-categories.feather")
    words = frame.assign(remark=frame.remark.str.split()).explode("remark", ignore_index=True)
    words.to_feather("pandas-one-word-cells.feather")


def with_polars(frame: pandas.DataFrame) -> None:
    table = polars.from_pandas(frame)
    for codec in CODECS:
        table.write_ipc(f"polars-{codec}.arrow", compression=codec)
        table.write_ipc_stream(f"polars-{codec}.arrows", compression=codec)


if __name__ == "__main__":
    for write in [with_pyarrow, with_pandas, with_polars]:
        write(pandas.DataFrame(content.rows(sys.argv[1]), columns=content.COLUMNS))
