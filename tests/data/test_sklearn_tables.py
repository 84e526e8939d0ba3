"""We read scikit-learn's files ourselves, so check them against its own loaders."""

import numpy as np
import pytest
from sklearn import datasets

from hebblab.data import sklearn_tables


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "diabetes"])
def test_each_table_is_what_its_loader_gives(name):
    theirs = getattr(datasets, f"load_{name}")(**{"scaled": False} if name == "diabetes" else {})
    names, features, targets = sklearn_tables.read(name)
    assert names == [str(n).removesuffix(" (cm)").replace(" ", "_") for n in theirs.feature_names]
    np.testing.assert_array_equal(features, theirs.data)
    labels = theirs.target_names[theirs.target] if "target_names" in theirs else theirs.target
    assert targets == labels.tolist()
