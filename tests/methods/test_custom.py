import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from support import reference_data

from hdlss.errors import InputError
from hdlss.methods import custom
from hdlss.methods.contract import Training

LOGISTIC = "sklearn.linear_model.LogisticRegression"


def load_training(name, weights=None):
    X, y, _ = reference_data(name)
    return Training.from_arrays(X[:, :10].copy(), np.unique(y, return_inverse=True)[1], weights)


def fit_and_score(training, classifier, **options):
    return custom.fit(training, [None], classifier=classifier, **options)[0].scores(training.X)


def test_scores_match_classifier_at_each_value():
    training = load_training("two", weights=np.arange(1.0, 61))
    X, y = training.X, training.y
    models = custom.fit(
        training,
        [0.01, 1],
        classifier=LOGISTIC,
        parameter="alpha",
        arguments={"fit_intercept": False},
    )
    for alpha, model in zip([0.01, 1], models, strict=True):
        direct = LogisticRegression(alpha=alpha, fit_intercept=False).fit(X, y, training.weights)
        assert_allclose(model.scores(X) @ [-1, 1], direct.decision_function(X))


def test_probabilities_become_finite_log_scores():
    training = load_training("four")
    expected = GaussianNB().fit(training.X, training.y).predict_proba(training.X)
    assert_allclose(
        np.exp(fit_and_score(training, "sklearn.naive_bayes.GaussianNB")), expected, 0, 1e-9
    )
    assert np.isfinite(fit_and_score(training, "sklearn.tree.DecisionTreeClassifier")).all()


def test_predicted_labels_become_one_hot_scores():
    training = load_training("four")
    arguments = {"estimators": [("bayes", GaussianNB())]}
    scores = fit_and_score(training, "sklearn.ensemble.VotingClassifier", arguments=arguments)
    assert_array_equal(
        scores, np.eye(4)[GaussianNB().fit(training.X, training.y).predict(training.X)]
    )


def test_ovo_shape_is_overridden():
    arguments = {"decision_function_shape": "ovo"}
    assert fit_and_score(load_training("four"), "sklearn.svm.SVC", arguments=arguments).shape == (
        60,
        4,
    )


def test_random_classifier_is_deterministic_and_keeps_seed():
    def score_forest(**arguments):
        path = "sklearn.ensemble.RandomForestClassifier"
        return fit_and_score(load_training("two"), path, arguments={"n_estimators": 3, **arguments})

    assert_array_equal(score_forest(), score_forest())
    assert (score_forest() != score_forest(random_state=5)).any()


def test_a_classifier_cannot_overwrite_the_training_data():
    training = load_training("two")
    fit_and_score(training, "sklearn.linear_model.RidgeClassifier", arguments={"copy_X": False})
    assert_array_equal(training.X, load_training("two").X)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classifier": "sklearn.svm.SVX"}, "cannot import.*SVX"),
        ({"classifier": "no_such_package.Model"}, "cannot import.*no_such_package"),
        ({"classifier": "not a path"}, "cannot import"),
        ({"classifier": "sklearn.svm"}, "not a scikit-learn classifier"),
        ({"classifier": "sklearn.svm.SVR"}, "not a scikit-learn classifier"),
        ({"classifier": LOGISTIC, "arguments": {"cost": 1}}, "'cost'"),
        ({"classifier": LOGISTIC, "arguments": {"alpha": -1}}, "'alpha' parameter"),
        ({"classifier": LOGISTIC, "parameter": "cost"}, "no parameter 'cost'; it has .*alpha"),
    ],
)
def test_invalid_options_raise_one_line_error(options, message):
    with pytest.raises(InputError, match=message) as error:
        custom.fit(load_training("two"), [1], **options)
    assert "\n" not in str(error.value)


def test_unsupported_weights_raise():
    with pytest.raises(InputError, match="no sample weights"):
        fit_and_score(
            load_training("two", np.full(60, 2.0)), "sklearn.neighbors.KNeighborsClassifier"
        )


@pytest.mark.parametrize("in_pipeline", [False, True])
@pytest.mark.parametrize("class_weight", [None, {0: 3, 1: 1}])
def test_balance_weights_classes_unless_classifier_has_own_weights(in_pipeline, class_weight):
    X, y = load_training("two").X, (np.arange(60) % 5 == 0).astype(int)
    classifier = LogisticRegression(class_weight=class_weight)
    classifier = make_pipeline(classifier) if in_pipeline else classifier
    scores = fit_and_score(Training.from_arrays(X, y), classifier, balance=True)
    expected = LogisticRegression(class_weight=class_weight or "balanced").fit(X, y)
    assert_allclose(scores @ [-1, 1], expected.decision_function(X), atol=1e-6)
    assert not hasattr(classifier, "classes_")
