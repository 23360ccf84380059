"""Other files of data: NumPy's, HDF5, ORC, pickled frames and databases."""

import sqlite3
import sys
from contextlib import closing

import duckdb
import h5py
import numpy
import pandas
import pyarrow
import scipy.io

from things import content


def with_numpy(frame: pandas.DataFrame) -> None:
    remarks, net = numpy.array(list(frame.remark)), frame.net.to_numpy()
    numpy.save("strings.npy", remarks)
    numpy.save("big-endian-strings.npy", remarks.astype(remarks.dtype.newbyteorder(">")))
    numpy.save("bytes.npy", remarks.astype("S"))
    numpy.save("objects.npy", remarks.astype(object))
    numpy.save("records.npy", numpy.rec.fromarrays([net, remarks], names="net,remark"))
    numpy.savez("stored.npz", net=net, remarks=remarks)
    numpy.savez_compressed("deflated.npz", net=net, remarks=remarks)
    scipy.io.savemat("scipy.mat", {"net": net, "notes": " ".join(remarks)}, do_compression=True)


def with_h5py(frame: pandas.DataFrame) -> None:
    for codec in [None, "gzip", "lzf"]:
        with h5py.File(f"h5py-{codec or 'uncompressed'}.h5", "w") as file:
            file.create_dataset("net", data=frame.net, compression=codec)
            file.create_dataset("remark", data=numpy.array(list(frame.remark), dtype="S"),
                                compression=codec)


def with_pandas(frame: pandas.DataFrame) -> None:
    for suffix in ["pkl", "pkl.gz", "csv.gz", "csv.zip"]:
        (frame.to_pickle if "pkl" in suffix else frame.to_csv)(f"pandas.{suffix}")
    frame.to_orc("pandas.orc", engine_kwargs={"compression": "zstd"})
    with closing(sqlite3.connect("pandas.sqlite")) as database:
        frame.to_sql("sales", database)


def with_duckdb(frame: pandas.DataFrame) -> None:
    with duckdb.connect("sales.duckdb") as database:
        database.from_arrow(pyarrow.Table.from_pandas(frame)).create("sales")


if __name__ == "__main__":
    for write in [with_numpy, with_h5py, with_pandas, with_duckdb]:
        write(pandas.DataFrame(content.rows(sys.argv[1]), columns=content.COLUMNS))
