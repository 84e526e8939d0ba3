"""The statistics, against SciPy and against simulation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from hebblab.studies.statistics import estimate, holm, paired


@given(st.integers(2, 30), st.integers(0, 999))
def test_on_a_fixed_split_it_is_the_textbook_paired_t_test(n, seed):
    a, b = np.random.default_rng(seed).normal([[1e6], [1e6 + 0.3]], size=(2, n))
    ours, theirs = paired(a.tolist(), b.tolist()), stats.ttest_rel(a, b)
    assert ours.p == pytest.approx(theirs.pvalue)
    assert ours.ci == pytest.approx(tuple(theirs.confidence_interval()))
    assert ours.effect_size == pytest.approx(theirs.statistic / np.sqrt(n))
    interval = stats.t.interval(0.95, n - 1, a.mean(), stats.sem(a))
    assert estimate(a.tolist()).ci == pytest.approx(interval, rel=1e-12)


def test_the_corrected_variance_by_hand():
    # s² = 0.0001, so the variance is 0.0001 × (1/3 + 1/4), t = 2.6186, and t(2, 0.975) = 4.3027.
    result = paired([0.91, 0.92, 0.93], [0.9, 0.9, 0.9], overlap=0.25)
    assert result.ci == pytest.approx((0.02 - 0.032862, 0.02 + 0.032862), abs=1e-6)
    assert result.p == pytest.approx(1 - 2.6186 / np.sqrt(2.6186**2 + 2), abs=1e-5)


def test_holm_by_hand():
    assert holm([0.01, 0.04, None, 0.03, 0.005]) == pytest.approx([0.03, 0.06, None, 0.06, 0.02])
    assert holm([0.6, 0.9]) == [1, 1]


def test_what_cannot_be_tested_gets_no_p():
    assert paired([], []) == (0, None, None, None, None)
    assert paired([3], [1]) == (1, 2, None, None, None)
    assert paired([0.3, 0.7], [0.1 + 0.2, 0.7]) == (2, 0, (0, 0), 1, 0)
    assert paired([0.3, 0.7], [0.2, 0.6]).p is None
    assert estimate([0.1] * 3) == (3, 0.1, 0, (0.1, 0.1))


def test_equal_conditions_on_a_fixed_split_differ_about_one_time_in_twenty():
    scores = np.random.default_rng(0).binomial(100, 0.9, size=(2000, 4, 10)) / 100
    pairs = [(a, b) for a in range(4) for b in range(a)]
    ps = [[paired(s[a], s[b]).p for a, b in pairs] for s in scores.tolist()]
    assert 0.04 < np.mean([p[0] < 0.05 for p in ps]) < 0.06
    assert 0.03 < np.mean([min(holm(p)) < 0.05 for p in ps]) < 0.06


def test_equal_classifiers_on_changing_splits_need_the_corrected_variance():
    """Two nearest-mean classifiers each see one of two equally useful halves of the features."""
    rng, labels, plain, corrected = np.random.default_rng(0), np.arange(150) % 2, [], []
    for _ in range(400):
        rows, scores = rng.normal(size=(150, 10)) + 0.5 * labels[:, None], ([], [])
        for _ in range(20):
            test, train = np.split(rng.permutation(150), [30])
            for half, own in zip(np.split(rows, 2, axis=1), scores, strict=True):
                means = np.array([half[train][labels[train] == k].mean(axis=0) for k in (0, 1)])
                nearest = np.linalg.norm(half[test, None] - means, axis=2).argmin(axis=1)
                own.append(float(np.mean(nearest == labels[test])))
        plain.append(paired(*scores).p < 0.05)
        corrected.append(paired(*scores, overlap=30 / 120).p < 0.05)
    assert np.mean(plain) > 0.3
    assert 0.03 < np.mean(corrected) < 0.08
