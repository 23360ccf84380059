"""Fitted scikit-learn models, as joblib and pickle save them. Each keeps the lines as its notes."""

import pickle
import sys
from pathlib import Path

import joblib
from sklearn import (cluster, datasets, decomposition, ensemble, linear_model, naive_bayes,
                     neighbors, neural_network, pipeline, preprocessing, svm)
from sklearn.feature_extraction.text import TfidfVectorizer

from things import content


def fitted() -> dict[str, object]:
    features, labels = datasets.load_iris(return_X_y=True)
    models = {
        "logistic": pipeline.make_pipeline(preprocessing.StandardScaler(),
                                           linear_model.LogisticRegression()),
        "forest": ensemble.RandomForestClassifier(20, random_state=1),
        "boosting": ensemble.HistGradientBoostingClassifier(max_iter=10, random_state=1),
        "svm": svm.SVC(),
        "neighbours": neighbors.KNeighborsClassifier(),
        "perceptron": neural_network.MLPClassifier(max_iter=20, random_state=1),
        "clusters": pipeline.make_pipeline(decomposition.PCA(2), cluster.KMeans(3, random_state=1)),
    }
    texts = content.lines(content.PLAIN_LINE, len(labels))
    reader = pipeline.make_pipeline(TfidfVectorizer(), naive_bayes.MultinomialNB())
    return {"text": reader.fit(texts, labels),
            **{name: model.fit(features, labels) for name, model in models.items()}}


def main(line: str) -> None:
    saved = {name: {"model": model, "notes": content.lines(line)}
             for name, model in fitted().items()}
    for name, model in saved.items():
        joblib.dump(model, f"{name}.joblib")
        Path(f"{name}.pkl").write_bytes(pickle.dumps(model))
    for codec in ["zlib", "gzip", "bz2", "lzma", "xz", "lz4"]:
        joblib.dump(saved["forest"], f"forest-{codec}.joblib", compress=(codec, 3))


if __name__ == "__main__":
    main(sys.argv[1])
