"""scikit-learn, with its checks of input turned off."""

from ..workloads import F32
from .entries import peer


def fitted(model, *data):
    import sklearn

    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        return model.fit(*data)


@peer("perceptron", "sklearn-f32", dtype=F32)
@peer("perceptron", "sklearn-f64", dtype=float)
@peer("perceptron", "sklearn-csr", dtype=F32, sparse=True, same_rule=False)
def perceptron_sklearn(w, dtype, sparse=False):
    from scipy.sparse import csr_matrix
    from sklearn.linear_model import Perceptron

    X = csr_matrix(w.X) if sparse else w.X.astype(dtype)  # CSR input also damps the bias step

    def run():
        model = fitted(Perceptron(max_iter=w.epochs, tol=None, shuffle=False), X, w.y)
        return model.coef_, model.intercept_

    return run


@peer("lms", "sklearn-f32", dtype=F32)
@peer("lms", "sklearn-f64", dtype=float)
def lms_sklearn(w, dtype):
    from sklearn.linear_model import SGDRegressor

    X, y = w.X.astype(dtype), w.y.astype(dtype)
    settings = {
        "penalty": None,
        "fit_intercept": False,
        "learning_rate": "constant",
        "eta0": w.lr,
        "max_iter": w.epochs,
        "tol": None,
        "shuffle": False,
    }
    return lambda: fitted(SGDRegressor(**settings), X, y).coef_


def sklearn_mlp(w, target, **settings):
    from sklearn.neural_network import MLPClassifier

    class FromStart(MLPClassifier):
        def _init_coef(self, fan_in, fan_out, dtype):
            at = 0 if (fan_in, fan_out) == w.start[0].shape else 2
            return w.start[at].copy(), w.start[at + 1].copy()

    def run():
        model = fitted(
            FromStart(
                (len(w.start[1]),),
                alpha=0,
                shuffle=False,
                max_iter=w.epochs,
                n_iter_no_change=10**9,
                learning_rate_init=w.lr,
                momentum=w.momentum,
                nesterovs_momentum=False,
                **settings,
            ),
            w.X,
            target,
        )
        return model.coefs_[0], model.intercepts_[0], model.coefs_[1], model.intercepts_[1]

    return run


@peer("backprop", "sklearn", slow=True, same_rule=False)
def backprop_sklearn(w):
    """Same shapes but log loss (it has no logistic output with squared error), so scores differ."""
    return sklearn_mlp(
        w, w.T.squeeze().astype(int), activation="logistic", solver="sgd", batch_size=1
    )


@peer("minibatch", "sklearn")
def minibatch_sklearn(w):
    return sklearn_mlp(w, w.y, solver=w.solver, batch_size=w.batch)


@peer("competitive", "sklearn-minibatch1024", same_rule=False)
def competitive_sklearn(w):
    """As many row visits, but in batches of 1,024: a related rule, not the per-pattern one."""
    from sklearn.cluster import MiniBatchKMeans

    settings = {
        "init": w.start,
        "n_init": 1,
        "max_iter": w.epochs,
        "batch_size": 1024,
        "max_no_improvement": None,
        "reassignment_ratio": 0,
        "compute_labels": False,
        "random_state": 0,
    }
    return lambda: fitted(MiniBatchKMeans(len(w.start), **settings), w.X).cluster_centers_


@peer("rbf", "scikit-learn")
def rbf_scikit_learn(w):
    from sklearn.cluster import KMeans
    from sklearn.linear_model import Ridge
    from sklearn.metrics.pairwise import rbf_kernel

    def run():
        means = KMeans(len(w.start), init=w.start, max_iter=w.steps, tol=0).fit(w.X)
        phi = rbf_kernel(w.X, means.cluster_centers_, gamma=0.5)
        fit = Ridge(w.ridge, copy_X=False).fit(phi, w.y)
        return means.cluster_centers_, fit.coef_.reshape(1, -1), fit.intercept_

    return run
