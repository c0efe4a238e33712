"""The margin tree against R's marginTree, libsvm and exhaustive search."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import linkage, to_tree
from sklearn.svm import SVC
from support import reference_cases, reference_data

from hdlss import MarginTree
from hdlss.errors import InputError
from hdlss.methods.margin_tree import OverlapWarning

pytestmark = pytest.mark.filterwarnings("error")


def compute_margin(X, y, left, right):
    rows = np.isin(y, [*left, *right])
    machine = SVC(C=1e6, kernel="linear", tol=1e-8).fit(X[rows], np.isin(y[rows], right))
    return 2 / np.linalg.norm(machine.coef_)


def make_six_classes(seed):
    rng, y = np.random.default_rng(seed), np.arange(30) % 6
    X = rng.normal(size=(30, 50))
    X[:, :2] += 5 * rng.normal(size=(6, 2))[y]
    return X, y


@pytest.mark.parametrize("case", reference_cases("margintree"), ids=lambda case: case["method"])
def test_matches_r_margintree(case):
    X, y, _ = reference_data("four")
    model = MarginTree(case["method"]).fit(X, y)
    ours = zip(model.junctions_, model.coef_, model.intercept_, strict=True)
    for (junction, coef, intercept), split in zip(ours, case["splits"][::-1], strict=True):
        way = 1 if junction.left == split["left"] else -1
        assert [junction.left, junction.right][::way] == [split["left"], split["right"]]
        assert junction.margin == pytest.approx(split["margin"], rel=2e-4)
        assert_allclose(way * coef, split["coef"], atol=5e-5)
        assert way * intercept == pytest.approx(split["intercept"], abs=2e-4)
    assert_array_equal(model.predict(X), case["predict"])
    assert_array_equal(model.predict(reference_data("four_test")[0]), case["predict_test"])
    for j, k in combinations(range(4), 2):
        rows = np.isin(y, [j, k])
        (junction,) = MarginTree().fit(X[rows], y[rows]).junctions_
        assert junction.margin == pytest.approx(case["pairwise_margin"][j][k], rel=1e-4)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("method", ["complete", "single"])
def test_classes_join_as_in_scipys_clustering(method, seed):
    X, y = make_six_classes(seed)
    margins = [compute_margin(X, y, [j], [k]) for j, k in combinations(range(6), 2)]
    _, nodes = to_tree(linkage(margins, method), rd=True)
    joined = [sorted(j.left + j.right) for j in MarginTree(method).fit(X, y).junctions_]
    assert joined[::-1] == [sorted(node.pre_order()) for node in nodes[6:]]


@pytest.mark.parametrize("seed", range(3))
def test_greedy_linkage_takes_the_widest_of_all_splits(seed):
    X, y = make_six_classes(seed)
    for junction in MarginTree("greedy").fit(X, y).junctions_:
        classes = set(junction.left + junction.right)
        lefts = (left for size in range(1, len(classes)) for left in combinations(classes, size))
        widest = max(compute_margin(X, y, left, list(classes - set(left))) for left in lefts)
        assert junction.margin == pytest.approx(widest, rel=1e-5)


@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
def test_a_junction_keeps_the_fewest_genes_that_retain_its_share(share):
    X, y, _ = reference_data("two")
    full = MarginTree().fit(X, y)
    coef, needed = full.coef_[0], share * full.junctions_[0].margin
    order = np.argsort(-np.abs(coef))

    def compute_subset_margin(genes):
        scores = X[:, genes] @ coef[genes] / np.linalg.norm(coef[genes])
        return scores[y > 0].min() - scores[y < 0].max()

    kept = next(
        order[:size] for size in range(1, 301) if compute_subset_margin(order[:size]) >= needed
    )
    model = MarginTree(share=share).fit(X, y)
    assert_array_equal(np.flatnonzero(model.support_), np.sort(kept))
    assert model.junctions_[0][2:] == (pytest.approx(compute_subset_margin(kept)), len(kept))
    margins = y * model.decision_function(X)
    assert_allclose([margins[y < 0].min(), margins[y > 0].min()], 1)


@pytest.mark.parametrize("method", ["complete", "single", "greedy"])
def test_classes_that_overlap_are_joined_first_with_a_warning(method):
    y = np.arange(90) % 3
    X = np.random.default_rng(0).normal(size=(90, 2)) + np.array([[0, 0], [20, 0], [1, 0]])[y]
    with pytest.warns(OverlapWarning, match="1 of the margin tree's 2 junctions"):
        root, below = MarginTree(method).fit(X, y).junctions_
    assert (root.left, root.right) == ([0, 2], [1])
    assert root.margin > 10
    assert below.margin == 0


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (MarginTree("average"), "linkage is 'average'"),
        (MarginTree(share=0), "share is 0"),
        (MarginTree("greedy"), "at most 16 classes"),
    ],
)
def test_invalid_parameters_raise(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(np.eye(34), np.arange(34) // 2)
