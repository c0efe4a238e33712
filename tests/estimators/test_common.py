"""What holds for every public classifier. A new one is tested as soon as `hdlss` exports it."""

import pickle
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import hdlss
from hdlss.errors import InputError, SmallClassWarning
from hdlss.solvers.space import compute_span_coordinates

pytestmark = [
    pytest.mark.filterwarnings("error::RuntimeWarning"),
    pytest.mark.filterwarnings("error::hdlss.errors.ConvergenceWarning"),
    pytest.mark.filterwarnings("ignore::hdlss.errors.SmallClassWarning"),
]

NAMES = [name for name in hdlss.__all__ if hasattr(getattr(hdlss, name), "decision_function")]

# Defaults, and the settings that take another way through the code.
VARIANTS = [(name, {}) for name in NAMES] + [
    ("MeanDifference", {"balance": True}),
    ("MaximalDataPiling", {"balance": True}),
    ("DiagonalLDA", {"balance": True}),
    ("ShrunkenCentroids", {"balance": True}),
    ("RegularizedDiscriminant", {"gamma": 0.5, "balance": True}),
    ("RegularizedDiscriminant", {"alpha": 0.3, "gamma": 0.5, "balance": True}),
    ("DWD", {"kernel": "rbf"}),
    ("DWD", {"balance": False}),
]

# scikit-learn's checks that cannot apply, by classifier, each with its reason.
INAPPLICABLE = {}


@pytest.fixture(params=NAMES)
def default(request):
    return getattr(hdlss, request.param)()


@pytest.fixture(
    params=VARIANTS,
    ids=lambda variant: "-".join([variant[0], *(f"{k}={v}" for k, v in variant[1].items())]),
)
def model(request):
    name, parameters = request.param
    return getattr(hdlss, name)(**parameters)


@pytest.fixture(
    params=[((7, 17), 40), ((8, 9, 11), 40), ((14, 18), 4)], ids=["two", "three", "tall"]
)
def data(request):
    """Samples, classes and new samples."""
    return make_data(*request.param)


def make_data(sizes, p, shift=2.0):
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(0).normal(size=(2, len(y), p))
    X += shift * (np.arange(p) // 2 == y[:, None])
    return X[0], y, X[1]


def compute_outputs(model, X, y, new, weights=None):
    """A fresh fit's scores and, if it has them, its probabilities: kind x sample x class."""
    model = clone(model).fit(X, y, sample_weight=weights)
    scores = model.decision_function(new)
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    return np.array([scores, model.predict_proba(new)] if has_proba(model) else [scores])


def has_proba(model):
    return hasattr(model, "predict_proba")


def assert_same(actual, expected):
    for one, other in zip(actual, expected, strict=True):
        assert_allclose(one, other, rtol=0, atol=1e-5 * np.abs(other).max())


def test_scikit_learn_checks(default):
    inapplicable = INAPPLICABLE.get(type(default).__name__, {})
    results = check_estimator(
        default, expected_failed_checks=inapplicable, on_fail=None, on_skip=None
    )
    assert not {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert {r["check_name"] for r in results if r["status"] == "xfail"} == set(inapplicable)
    check_dataframe_column_names_consistency(type(default).__name__, default)


def test_frames_text_labels_and_pickle(model, data):
    X, y, new = data
    genes, names = [f"gene{j}" for j in range(X.shape[1])], np.array(["COAD", "LUAD", "PRAD"])
    expected = names[clone(model).fit(X, y).predict(new)]
    model.fit(pd.DataFrame(X, columns=genes), pd.Series(names[y], dtype="category"))
    restored = pickle.loads(pickle.dumps(model))
    assert restored.feature_names_in_.tolist() == genes
    assert_array_equal(restored.predict(pd.DataFrame(new, columns=genes)), expected)


def test_grid_search_over_a_pipeline(default):
    X, y, new = make_data((12, 12), 20, shift=4)
    grid = {f"{type(default).__name__.lower()}__balance": [False, True]}
    search = GridSearchCV(make_pipeline(StandardScaler(), default), grid, cv=2, error_score="raise")
    (balance,) = search.fit(X, y).best_params_.values()
    scale = StandardScaler().fit(X).transform
    direct = default.set_params(balance=balance).fit(scale(X), y)
    assert_allclose(search.decision_function(new), direct.decision_function(scale(new)))


def test_probabilities_and_weights_agree_with_predictions(model, data):
    X, y, new = data
    predicted = model.fit(X, y).predict(new)
    assert_array_equal(model.predict(new[:1]), predicted[:1])
    if has_proba(model):
        assert_array_equal(model.predict_proba(new).argmax(axis=1), predicted)
    if hasattr(model, "coef_") and len(model.classes_) == 2:
        assert_allclose(new @ model.coef_[0] + model.intercept_, model.decision_function(new))


def test_order_of_samples_is_irrelevant(model, data):
    X, y, new = data
    order = np.random.default_rng(1).permutation(len(y))
    assert_same(compute_outputs(model, X[order], y[order], new), compute_outputs(model, X, y, new))


def test_order_of_genes_is_irrelevant(model, data):
    X, y, new = data
    order = np.random.default_rng(1).permutation(X.shape[1])
    assert_same(
        compute_outputs(model, X[:, order], y, new[:, order]), compute_outputs(model, X, y, new)
    )


def test_class_names_are_irrelevant(model, data):
    X, y, new = data
    assert_same(compute_outputs(model, X, -y, new)[..., ::-1], compute_outputs(model, X, y, new))


def test_shift_and_rotation_invariance(model, data):
    X, y, new = data
    rng, p = np.random.default_rng(1), X.shape[1]
    turn = np.linalg.qr(rng.normal(size=(p, p)))[0] if model._method.INNER_PRODUCTS else np.eye(p)
    shift = 100 * rng.normal(size=p)
    assert_same(
        compute_outputs(model, X @ turn + shift, y, new @ turn + shift),
        compute_outputs(model, X, y, new),
    )


@pytest.mark.parametrize("balance", [False, True])
@pytest.mark.parametrize("name", [n for n in NAMES if getattr(hdlss, n)._method.INNER_PRODUCTS])
def test_span_coordinates_give_same_fit(name, balance):
    model = getattr(hdlss, name)(balance=balance)
    X, y, new = make_data((7, 17), 40)
    X[1] = X[0]
    train, test = compute_span_coordinates(X, new)
    assert_same(compute_outputs(model, train, y, test), compute_outputs(model, X, y, new))


def test_integer_weights_equal_repeated_rows(model, data):
    X, y, new = data
    counts = np.random.default_rng(1).integers(0, 4, len(y))
    repeated = compute_outputs(model, X.repeat(counts, axis=0), y.repeat(counts), new)
    assert_same(compute_outputs(model, X, y, new, counts), repeated)


def make_edge_cases():
    """Training sets with two clear classes, and new samples from them."""
    X, y, new = make_data((10, 10), 30, shift=8)

    def transform_both(change):
        return change(X), y, change(new)

    return {
        "constant genes": transform_both(lambda X: np.hstack([X, 0 * X, np.full_like(X, 0.1)])),
        "duplicate genes": transform_both(lambda X: np.hstack([X, X])),
        "duplicate samples": (np.vstack([X, X[::2]]), np.append(y, y[::2]), new),
        "opposite duplicates": (np.vstack([X, X[:1]]), np.append(y, 1), new),
        "n = d": transform_both(lambda X: X[:, :20]),
        "one feature": transform_both(lambda X: X[:, :1]),
        "offset 1e6": transform_both(lambda X: X + 1e6),
        "scale 1e-6": transform_both(lambda X: X * 1e-6),
        "scale 1e6": transform_both(lambda X: X * 1e6),
        "scales 1e6 to 1e-6": transform_both(lambda X: X * np.logspace(6, -6, 30)),
        "single precision": transform_both(lambda X: X.astype(np.float32)),
        "integers": transform_both(lambda X: X.round().astype(np.int8)),
    }


@pytest.mark.parametrize("case", make_edge_cases())
def test_edge_cases_fit_correctly(model, case):
    X, y, new = make_edge_cases()[case]
    assert np.isfinite(compute_outputs(model, X, y, new)).all()
    assert model.fit(X, y).score(X[:20], y[:20]) >= 0.9


@pytest.mark.parametrize(
    ("X", "y"),
    [
        (np.full((8, 20), 0.1), [0, 1] * 4),
        (np.eye(4, 20).repeat(2, axis=0), [0, 1] * 4),
        (np.eye(2, 20), [0, 1]),
        (np.eye(6, 20), [0, 1, 1, 1, 2, 2]),
    ],
    ids=["nothing varies", "every sample in both classes", "two samples", "a class of one"],
)
def test_degenerate_data_give_finite_scores_or_raise(model, X, y):
    try:
        assert np.isfinite(compute_outputs(model, X, y, X)).all()
    except InputError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize("seeds", [range(3), pytest.param(range(3, 20), marks=pytest.mark.slow)])
def test_defaults_recall_minority_class_or_warn(default, seeds):
    recalls = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        y = np.repeat([0, 1, 0, 1], [10, 50, 200, 200])
        X = rng.normal(size=(len(y), 1000))
        X[:, 0] += 2.2 * (2 * y - 1)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", SmallClassWarning)
            default.fit(X[:60], y[:60])
        if not caught:
            recalls.append((default.predict(X[60:]) == y[60:]).reshape(2, 200).mean(axis=1))
    assert len(recalls) > len(seeds) / 2
    assert np.min(recalls) > 0.25
    assert np.mean(recalls, axis=0).min() >= (0.65 if default.balance is True else 0.5)


@pytest.mark.slow
@pytest.mark.parametrize("sizes", [(50, 150), (60, 70, 70)], ids=["two", "three"])
def test_200_by_50000_fits_in_under_a_gigabyte(model, sizes):
    X, y, _ = make_data(sizes, 50_000, shift=4)
    tracemalloc.start()
    try:
        model.fit(X, y).predict(X)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    interpreter = 0.25e9  # with its libraries, which tracemalloc does not see
    assert interpreter + X.nbytes + peak < 1e9
