"""artlib's C++ versions of adaptive resonance, which are its fastest."""

import numpy as np

from .entries import peer


def coded(w):
    return np.hstack([w.X, 1 - w.X]).astype(float)


@peer("art1", "artlib")
def art1_artlib(w):
    from artlib.optimized.backends.cpp.ART1 import ART1

    X = w.X.astype(np.int16)
    return lambda: np.array(ART1(w.vigilance / 2, 2.0).fit(X).W)[:, X.shape[1] :]


@peer("fuzzy-art", "artlib")
def fuzzy_art_artlib(w):
    from artlib.optimized.backends.cpp.FuzzyART import FuzzyART

    X = coded(w)
    return lambda: np.array(FuzzyART(w.vigilance, 0.001, 1.0).fit(X).W)


@peer("artmap", "artlib")
def artmap_artlib(w):
    from artlib.optimized.backends.cpp.FuzzyARTMAP import FuzzyARTMAP

    X = coded(w)
    return lambda: np.array(
        FuzzyARTMAP(w.vigilance, 0.001, 1.0).fit(X, w.y, epsilon=0.001).module_a.W
    )
