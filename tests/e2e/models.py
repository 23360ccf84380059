"""Writes what the real libraries save: python3 models.py LIBRARY FOLDER. Nothing is loaded."""

import datetime
import pickle
import sys
import warnings
from pathlib import Path


def numpy_objects():
    import numpy as np
    for code in [*"?bBhHiIlLqQefdgFDGO", ">i4", "S3", "U5", "V7", "M8[ns]", "m8[D]"]:
        array = np.zeros((2, 3), code)
        yield f"{np.dtype(code).name}-{code.encode().hex()}", [
            array, np.asfortranarray(array), array[0, 0], array[:0], array[:, ::2],
            np.zeros((), code), array.dtype, array.dtype.type]
    fields = [("a", "i1"), ("b", "f8", (2, 2)), ("c", [("d", "U2")])]
    yield "structured", [np.zeros(3, fields), np.zeros(3, fields).view(np.recarray)]
    yield "aligned", np.zeros(3, np.dtype(fields, align=True))
    yield "objects", [np.array([{"a": np.ones(2)}, None]), np.zeros(2, "i4,O"), np.ones(2)]
    yield "subclasses", [np.ma.array([1, 2], mask=[0, 1]), np.ma.masked, np.matrix([[1]])]
    yield "large", [np.random.default_rng(0).random(50_000), "after"]
    yield "random", [np.random.RandomState(0), np.random.default_rng(0)]
    yield "polynomial", [np.poly1d([1, 2]), np.polynomial.Polynomial([1, 2])]
    if hasattr(getattr(np, "dtypes", None), "StringDType"):
        yield "strings", np.array(["a"], "T")


def pandas_objects():
    import numpy as np
    import pandas as pd
    for dtype in ("int8 uint64 float32 bool object category string Int64 UInt8 Float64 boolean "
                  "Sparse[float] datetime64[ns] timedelta64[ns] complex128").split():
        yield dtype, pd.DataFrame({"a": pd.Series([0, 1]).astype(dtype), "b": ["x", "y"]})
    for number, zone in enumerate([None, "UTC", "Europe/Paris", "dateutil/Europe/Paris",
                                   datetime.timezone(datetime.timedelta(hours=2))]):
        yield f"zone-{number}", pd.Series(1, pd.date_range("2020", periods=3, tz=zone))
    yield "frequencies", [pd.date_range("2020", periods=2, freq=each)
                          for each in "B C W MS BMS SMS QS BQS YS WOM-1MON min".split()]
    yield "indexes", [pd.MultiIndex.from_product([[1], "ab".split()]), pd.interval_range(0, 3),
                      pd.period_range("2020", periods=2, freq="D"), pd.CategoricalIndex(["a"]),
                      pd.timedelta_range("1D", periods=2), pd.cut(np.arange(5), 2)]
    yield "scalars", [pd.NA, pd.NaT, pd.Timestamp(0), pd.Timedelta(1), pd.Period("2020-01"),
                      pd.Interval(0, 1), pd.DateOffset(months=1), pd.array([1j])]


def sklearn_objects():
    import numpy as np
    import scipy.sparse
    from sklearn import (compose, ensemble, feature_extraction, gaussian_process, linear_model,
                         model_selection, pipeline, preprocessing, utils)
    x, y = np.random.RandomState(0).rand(40, 4), np.arange(40) % 2
    linear = linear_model.LogisticRegression()
    for name, kind in utils.all_estimators():
        for arguments in ((), (linear,), ([("a", linear)],)):
            try:
                model = kind(*arguments)
                yield name, model
                yield f"{name}-fitted", model.fit(x, y)
                break
            except Exception:  # it wants other arguments, or other data
                continue
    columns = compose.ColumnTransformer([("a", preprocessing.OneHotEncoder(), [0]),
                                         ("b", preprocessing.FunctionTransformer(np.log1p), [1])],
                                        remainder="passthrough")
    yield "columns", pipeline.make_pipeline(columns, linear).fit(x, y)
    yield "search", model_selection.GridSearchCV(
        linear, {"C": [1, 2]}, cv=model_selection.StratifiedKFold(2)).fit(x, y)
    yield "words", feature_extraction.text.TfidfVectorizer().fit(["one two", "two three"])
    yield "classes", ensemble.GradientBoostingClassifier(n_estimators=2).fit(x, np.arange(40) % 3)
    yield "kernel", gaussian_process.kernels.Matern() + gaussian_process.kernels.WhiteKernel()
    yield "sparse", [scipy.sparse.eye(3, format=each) for each in "csr csc coo lil dok".split()]


def torch_objects():
    import torch
    from torch import nn
    for dtype in "bool uint8 int8 int16 int32 int64 half bfloat16 float double cfloat".split():
        yield dtype, torch.ones(2, 3, dtype=getattr(torch, dtype))
    yield "sparse", torch.eye(2).to_sparse()
    yield "quantized", torch.quantize_per_tensor(torch.ones(2), 1, 0, torch.qint8)
    model = nn.Sequential(nn.Conv2d(1, 1, 1), nn.BatchNorm2d(1), nn.ReLU(), nn.MaxPool2d(1),
                          nn.Dropout(), nn.Flatten(), nn.Linear(1, 1))
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.ones(2, 1, 1, 1)).sum().backward()
    optimizer.step()
    yield "checkpoint", {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
    yield "whole", [model, optimizer, torch.optim.lr_scheduler.StepLR(optimizer, 1).state_dict()]
    yield "layers", nn.ModuleList([nn.LSTM(2, 2), nn.Embedding(2, 2), nn.CrossEntropyLoss(),
                                   nn.Transformer(2, 1, 1, 1, 2), nn.GELU()])


def babel_objects():
    import babel
    for name in ("en_US", "ar", "cy", "ru"):
        locale = babel.Locale.parse(name)
        yield name, [locale, locale.plural_form, locale.date_formats["long"]]


def main(library, folder):
    import joblib
    warnings.simplefilter("ignore")
    protocols = [4] if library == "sklearn" else range(6)  # it has hundreds of classes
    for name, value in globals()[f"{library}_objects"]():
        ways = {f"{n}.pkl": lambda out, n=n: pickle.dump(value, out, n) for n in protocols}
        ways |= {f"{n}.joblib": lambda out, n=n: joblib.dump(value, out, 0, n) for n in protocols}
        if library == "torch":
            import torch
            ways["pt"] = lambda out: torch.save(value, out)
            ways["old.pt"] = lambda out: torch.save(
                value, out, _use_new_zipfile_serialization=False)
        for ending, save in ways.items():
            path = folder / f"{name}.{ending}"
            try:
                with path.open("wb") as out:
                    save(out)
            except (TypeError, AttributeError, pickle.PicklingError):  # not in this protocol
                path.unlink()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
