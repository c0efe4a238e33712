"""Gaussian discriminant rules whose covariance suits more genes than samples."""

from typing import Any

from hdlss.estimators._base import (
    Balance,
    Classifier,
    Grid,
    ProbabilityMixin,
    SplitFactory,
    TunableClassifier,
)
from hdlss.estimators._folds import CrossValidation
from hdlss.methods import diagonal_lda, rda, shrunken_centroids
from hdlss.methods.contract import Training


class DiagonalLDA(ProbabilityMixin, Classifier):
    """Linear discriminant analysis that takes the genes to be independent.

    Class k scores -½ Σ_j (x_j - m_kj)² / s_j² + log π_k, where s_j² is gene j's pooled variance
    and π_k the class's share of the samples. `predict_proba` is the model's posterior.

    Parameters
    ----------
    balance : bool or "auto", default "auto"
        True drops the priors and cuts midway between the scores that new samples of each class
        can expect. "auto" does so only if cross-validation finds a small class ignored.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        A row and an intercept per class, or one of each for two classes.
    balanced_ : bool
        Whether the balanced rule was fitted.

    Examples
    --------
    The second gene is noisy and the third constant, so the first decides.

    >>> from hdlss import DiagonalLDA
    >>> X = [[0, 0, 7], [2, 20, 7], [4, 10, 7], [6, 30, 7]]
    >>> DiagonalLDA().fit(X, ["a", "a", "b", "b"]).coef_
    array([[2.  , 0.05, 0.  ]])
    """

    _method = diagonal_lda

    def __init__(self, balance: Balance = "auto") -> None:
        self.balance = balance


class ShrunkenCentroids(ProbabilityMixin, TunableClassifier):
    """Nearest shrunken centroids: diagonal LDA that selects genes, as in R's pamr.

    The distance d_kj of class k's mean from the overall mean, in standard errors, shrinks towards
    zero by `threshold`. With c_kj the centroids that result, class k scores
    -½ Σ_j (x_j - c_kj)² / (s_j + s_0)² + log π_k, where s_0 is the median of the genes' standard
    deviations s_j. `predict_proba` is the model's posterior.

    Parameters
    ----------
    threshold : float, list of float or None, default None
        A list is searched by cross-validation; None searches ten steps up to the largest d_kj.
    balance : bool or "auto", default "auto"
        True drops the priors and cuts midway between the scores that new samples of each class
        can expect. "auto" does so only if cross-validation finds a small class ignored.
    cv : int, splitter or list of splits, default 5

    Attributes
    ----------
    support_ : ndarray of bool
        The genes kept.
    centroids_ : ndarray
        The shrunken centroids, a row per class.
    threshold_ : float
        The threshold used.
    grid_, cv_losses_ : ndarray
        The thresholds tried, and their error rates (None without cross-validation).
    coef_, intercept_ : ndarray
        A row and an intercept per class, or one of each for two classes.
    balanced_ : bool
        Whether the balanced rule was fitted.

    Examples
    --------
    >>> import numpy as np
    >>> from hdlss import ShrunkenCentroids
    >>> X, y = np.random.default_rng(0).normal(size=(40, 500)), np.repeat(["a", "b"], 20)
    >>> X[y == "b", :3] += 3
    >>> np.flatnonzero(ShrunkenCentroids(threshold=2).fit(X, y).support_)
    array([0, 1, 2])
    """

    _method = shrunken_centroids

    def __init__(
        self, threshold: Grid = None, balance: Balance = "auto", cv: CrossValidation = 5
    ) -> None:
        self.threshold = threshold
        self.balance = balance
        self.cv = cv

    def _set_fitted_attributes(
        self, training: Training, value: float, get_splits: SplitFactory
    ) -> None:
        self.support_ = self.coef_.any(axis=0)
        self.centroids_ = shrunken_centroids.compute_centroids(training, value)


class RegularizedDiscriminant(ProbabilityMixin, TunableClassifier):
    """Regularised discriminant analysis, in memory proportional to the data.

    Class k is Gaussian with covariance α S_k + (1 - α)(γ S + (1 - γ) diag S), where S_k is its
    own covariance and S the pooled one. `predict_proba` is the model's posterior.

    Parameters
    ----------
    alpha : float from 0 to 1, default 0
        The share of each class's own covariance. At 0 the rule is linear.
    gamma : float from 0 to 1, list of float or None, default None
        The share of the correlations that is kept: 0 is diagonal LDA, and 1 is LDA. A list is
        searched by cross-validation; None searches eight values from 0 to 0.99.
    balance : bool or "auto", default "auto"
        True drops the priors and sets the threshold by leave-one-out. "auto" does so only if
        cross-validation finds a small class ignored.
    cv : int, splitter or list of splits, default 5

    Attributes
    ----------
    gamma_ : float
        The gamma used.
    grid_, cv_losses_ : ndarray
        The gammas tried, and their error rates (None without cross-validation).
    coef_, intercept_ : ndarray
        Only at alpha = 0: a row and an intercept per class, or one of each for two classes.
    balanced_ : bool
        Whether the balanced rule was fitted.

    Examples
    --------
    Noise that all genes share hides the classes, until correlations are taken into account.

    >>> import numpy as np
    >>> from hdlss import RegularizedDiscriminant
    >>> rng = np.random.default_rng(0)
    >>> X, y = rng.normal(size=(60, 200)) + 5 * rng.normal(size=(60, 1)), np.repeat([0, 1], 30)
    >>> X[y == 1, :20] += 2
    >>> model = RegularizedDiscriminant(gamma=[0, 0.9]).fit(X, y)
    >>> model.gamma_, model.cv_losses_.round(1)
    (0.9, array([0.4, 0. ]))
    """

    _method = rda

    def __init__(
        self,
        alpha: float = 0.0,
        gamma: Grid = None,
        balance: Balance = "auto",
        cv: CrossValidation = 5,
    ) -> None:
        self.alpha = alpha
        self.gamma = gamma
        self.balance = balance
        self.cv = cv

    def _get_fit_options(self, training: Training) -> dict[str, Any]:
        return {"alpha": self.alpha}
