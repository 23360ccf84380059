"""Parquet files from each writer, under each codec and in each layout that it has."""

import sys

import duckdb
import pandas
import polars
import pyarrow
import pyarrow.parquet

from things import content

CODECS = ["uncompressed", "snappy", "gzip", "brotli", "lz4", "zstd"]
LAYOUTS: dict[str, dict[str, object]] = {
    "plain": {"use_dictionary": False},
    "pages-v2": {"use_dictionary": False, "data_page_version": "2.0"},
    "small-pages": {"use_dictionary": False, "data_page_size": 4096, "row_group_size": 700,
                    "write_page_index": True, "write_page_checksum": True},
    "delta-lengths": {"use_dictionary": False,
                      "column_encoding": {"remark": "DELTA_LENGTH_BYTE_ARRAY"}},
    "delta-prefixes": {"use_dictionary": False, "column_encoding": {"remark": "DELTA_BYTE_ARRAY"}},
}


def with_pyarrow(frame: pandas.DataFrame) -> None:
    table = pyarrow.Table.from_pandas(frame)
    for codec in ["none", "snappy", "gzip", "brotli", "lz4", "zstd"]:
        pyarrow.parquet.write_table(table, f"pyarrow-{codec}.parquet", compression=codec)
    for name, options in LAYOUTS.items():
        pyarrow.parquet.write_table(table, f"pyarrow-{name}.parquet", **options)


def with_pandas(frame: pandas.DataFrame) -> None:
    frame.to_parquet("pandas.parquet")
    frame.to_parquet("pandas-partitioned", partition_cols=["region"])
    frame.assign(remark=frame.remark.str.split()).explode("remark").to_parquet(
        "pandas-one-word-cells.parquet")
    objects = frame.astype({"region": object, "remark": object})
    for codec in CODECS:
        objects.to_parquet(f"fastparquet-{codec}.parquet", engine="fastparquet", compression=codec)


def with_polars(frame: pandas.DataFrame) -> None:
    for codec in CODECS:
        polars.from_pandas(frame).write_parquet(f"polars-{codec}.parquet", compression=codec)


def with_duckdb(frame: pandas.DataFrame) -> None:
    table = duckdb.from_arrow(pyarrow.Table.from_pandas(frame))
    for codec in CODECS:
        table.write_parquet(f"duckdb-{codec}.parquet", compression=codec)


if __name__ == "__main__":
    for write in [with_pyarrow, with_pandas, with_polars, with_duckdb]:
        write(pandas.DataFrame(content.rows(sys.argv[1]), columns=content.COLUMNS))
