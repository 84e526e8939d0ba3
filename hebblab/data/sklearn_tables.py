"""The small tables that scikit-learn ships. Importing it would add 90 MB to every process."""

from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_NUCLEI = (
    *("radius", "texture", "perimeter", "area", "smoothness", "compactness", "concavity"),
    *("concave_points", "symmetry", "fractal_dimension"),
)
_FEATURES = {
    "iris": ["sepal_length", "sepal_width", "petal_length", "petal_width"],
    "wine": [
        *("alcohol", "malic_acid", "ash", "alcalinity_of_ash", "magnesium", "total_phenols"),
        *("flavanoids", "nonflavanoid_phenols", "proanthocyanins", "color_intensity", "hue"),
        *("od280/od315_of_diluted_wines", "proline"),
    ],
    "breast_cancer": [
        form.format(measure) for form in ("mean_{}", "{}_error", "worst_{}") for measure in _NUCLEI
    ],
    "digits": [f"pixel_{row}_{column}" for row in range(8) for column in range(8)],
    "diabetes": ["age", "sex", "bmi", "bp", "s1", "s2", "s3", "s4", "s5", "s6"],
}


def read(name: str) -> tuple[list[str], NDArray[np.float64], list[Any]]:
    """A table's feature names, its features and its targets."""
    folder = Path(str(distribution("scikit-learn").locate_file("sklearn/datasets/data")))
    if name == "diabetes":
        features = np.loadtxt(folder / "diabetes_data_raw.csv.gz")
        targets = np.loadtxt(folder / "diabetes_target.csv.gz").tolist()
    elif name == "digits":
        rows = np.loadtxt(folder / "digits.csv.gz", delimiter=",")
        features, targets = rows[:, :-1], rows[:, -1].astype(int).tolist()
    else:
        file = folder / ("wine_data.csv" if name == "wine" else f"{name}.csv")
        heading, *lines = file.read_text().splitlines()
        rows, labels = np.loadtxt(lines, delimiter=","), heading.split(",")[2:]
        features, targets = rows[:, :-1], [labels[int(code)] for code in rows[:, -1]]
    return _FEATURES[name], features, targets
