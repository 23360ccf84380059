"""Writes one table of many types into DIR, in each of Parquet's encodings."""

import datetime
import decimal
import sys
from pathlib import Path

import duckdb
import polars
import pyarrow
from pyarrow import parquet

MOMENT = datetime.datetime(1969, 12, 31, 23, 59, 58, 250000)
TABLE = pyarrow.table({
    "flag": [True, None, False],
    "small": pyarrow.array([-7, None, 2**31 - 1], pyarrow.int32()),
    "unsigned": pyarrow.array([2**64 - 1, None, 0], pyarrow.uint64()),
    "single": pyarrow.array([0.1, None, -2.5], pyarrow.float32()),
    "double": [0.1 + 0.2, None, 1e300],
    "price": [decimal.Decimal("-12.34"), None, decimal.Decimal("100000000000000000000.01")],
    "day": [datetime.date(2026, 2, 28), None, datetime.date(1900, 1, 1)],
    "moment": [MOMENT, None, datetime.datetime(2026, 1, 1)],
    "text": ["caf\xe9\tone", None, "caf\xe9 two"],
    "blob": [b"\0\xff", None, bytes(40)],
    "tags": [[1, None, 3], None, []],
    "point": [{"x": 1, "y": "a"}, None, {"x": None, "y": "b"}],
    "nested": [[[1]], None, [[2], []]],
})
ENCODINGS = {"small": "DELTA_BINARY_PACKED", "unsigned": "DELTA_BINARY_PACKED",
             "single": "BYTE_STREAM_SPLIT", "double": "BYTE_STREAM_SPLIT",
             "text": "DELTA_BYTE_ARRAY", "blob": "DELTA_LENGTH_BYTE_ARRAY"}


def main(folder):
    folder.mkdir()
    parquet.write_table(TABLE, folder / "groups.parquet", row_group_size=2)
    for version in ("1.0", "2.0"):
        parquet.write_table(TABLE, folder / f"encoded-{version}.parquet", use_dictionary=False,
                            data_page_version=version, column_encoding=ENCODINGS)
    polars.from_arrow(TABLE).write_parquet(folder / "polars.parquet")
    for version in ("V1", "V2"):
        duckdb.from_arrow(TABLE).query(
            "t", f"COPY t TO '{folder}/duckdb-{version}.parquet' (PARQUET_VERSION {version})")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
