"""Linear estimators of a continuous response and of survival."""

from hdlss.estimators._base import Grid
from hdlss.estimators._folds import CrossValidation
from hdlss.estimators._outcome import CoxEstimator, OutcomeEstimator, Regressor
from hdlss.methods import elastic_net, ridge, screened_lasso, supervised_pca, weighted_ridge


class _Penalised(OutcomeEstimator):
    def __init__(self, lam: Grid = None, cv: CrossValidation = 5) -> None:
        self.lam = lam
        self.cv = cv


class _ElasticNet(OutcomeEstimator):
    _method = elastic_net

    def __init__(self, lam: Grid = None, l1_ratio: float = 0.5, cv: CrossValidation = 5) -> None:
        self.lam = lam
        self.l1_ratio = l1_ratio
        self.cv = cv


class _SupervisedPCA(OutcomeEstimator):
    _method = supervised_pca

    def __init__(self, size: Grid = None, n_components: int = 1, cv: CrossValidation = 5) -> None:
        self.size = size
        self.n_components = n_components
        self.cv = cv


class RidgeRegression(Regressor, _Penalised):
    """Ridge regression: minimises the mean squared error / 2 + (lam / 2) ‖β‖².

    Parameters
    ----------
    lam : float, list of float or None, default None
        A list is tuned by cross-validated squared error. None tunes six values from 30 down to
        0.03 times the features' total variance over the sample count.
    cv : int, splitter or list of splits, default 5

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
    intercept_ : float
    lam_ : float
        The value used.
    grid_, cv_losses_ : ndarray
        The values tried, and their mean held-out losses (None without cross-validation).

    Examples
    --------
    >>> from hdlss import RidgeRegression
    >>> RidgeRegression(lam=1).fit([[-1.0], [1.0]], [1, 5]).predict([[1.0]]).round(6)
    array([4.])
    """

    _method = ridge


class RidgeCox(CoxEstimator, _Penalised):
    """Ridge Cox regression: minimises -log partial likelihood / n + (lam / 2) ‖β‖², as glmnet does.

    Ties are handled by Efron's method. `y` is a data frame or a structured array with the fields
    `event` (0 or 1) and `time`, or a scikit-survival target. `predict` gives the log hazard ratio
    to the mean training sample, and `score` Harrell's concordance.

    Parameters
    ----------
    lam, cv
        As for `RidgeRegression`; a list is tuned by cross-validated partial likelihood.

    Attributes
    ----------
    coef_, intercept_, lam_, grid_, cv_losses_
        As for `RidgeRegression`.
    unique_times_, cum_baseline_hazard_ : ndarray
        Breslow's cumulative hazard of the mean training sample at each training time.

    Examples
    --------
    >>> import pandas as pd
    >>> from hdlss import RidgeCox
    >>> y = pd.DataFrame({"time": [2, 5, 7, 9], "event": [1, 1, 0, 1]})
    >>> X = [[2.0], [1.0], [0.0], [-1.0]]
    >>> RidgeCox(lam=1).fit(X, y).score(X, y)
    1.0
    """

    _method = ridge


class WeightedRidgeRegression(Regressor, _Penalised):
    """`RidgeRegression` on features that are multiplied by their correlation with the response.

    The absolute correlations are scaled to a mean square of 1, and recomputed in every fold.
    `coef_` applies to the original features.

    Examples
    --------
    >>> import numpy as np
    >>> from hdlss import WeightedRidgeRegression
    >>> X = np.random.default_rng(0).normal(size=(40, 20))
    >>> y = X[:, 0] + np.arange(40) / 40
    >>> int(WeightedRidgeRegression().fit(X, y).coef_.argmax())
    0
    """

    _method = weighted_ridge


class WeightedRidgeCox(CoxEstimator, _Penalised):
    """`RidgeCox` with features weighted as in `WeightedRidgeRegression`.

    The correlations are with the martingale residuals of the model without features.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from hdlss import WeightedRidgeCox
    >>> X = np.random.default_rng(0).normal(size=(40, 20))
    >>> y = pd.DataFrame({"time": np.exp(-X[:, 0]) + np.arange(40) / 40, "event": 1})
    >>> int(WeightedRidgeCox().fit(X, y).coef_.argmax())
    0
    """

    _method = weighted_ridge


class ElasticNetRegression(Regressor, _ElasticNet):
    """Elastic-net regression, with the objective of glmnet at ``standardize = FALSE``.

    Minimises the mean squared error / 2 + lam (l1_ratio ‖β‖₁ + (1 - l1_ratio) / (2 s) ‖β‖²), where
    s is the response's standard deviation. The attributes are those of `RidgeRegression`.

    Parameters
    ----------
    lam : float, list of float or None, default None
        None tunes nine values from 0.9 down to 0.02 times the smallest that selects no feature.
    l1_ratio : float in (0, 1], default 0.5
        glmnet's alpha; 1 is the lasso.
    cv : int, splitter or list of splits, default 5

    Examples
    --------
    >>> import numpy as np
    >>> from hdlss import ElasticNetRegression
    >>> X = np.random.default_rng(0).normal(size=(40, 20))
    >>> y = X[:, 0] + np.arange(40) / 40
    >>> int(ElasticNetRegression().fit(X, y).coef_.argmax())
    0
    """


class ElasticNetCox(CoxEstimator, _ElasticNet):
    """Cox regression with the penalty lam (l1_ratio ‖β‖₁ + (1 - l1_ratio) / 2 ‖β‖²).

    The parameters are those of `ElasticNetRegression`; the loss, `y` and the attributes are those
    of `RidgeCox`.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from hdlss import ElasticNetCox
    >>> X = np.random.default_rng(0).normal(size=(40, 20))
    >>> y = pd.DataFrame({"time": np.exp(-X[:, 0]) + np.arange(40) / 40, "event": 1})
    >>> int(ElasticNetCox().fit(X, y).coef_.argmax())
    0
    """


class ScreenedLassoRegression(Regressor, _Penalised):
    """The lasso on the 300 features that correlate most with the response, screened in every fold.

    `lam` is the l1 penalty. None tunes 0.7, 0.4, 0.2 and 0.1 times the smallest that selects no
    feature. The attributes are those of `RidgeRegression`.

    Examples
    --------
    >>> import numpy as np
    >>> from hdlss import ScreenedLassoRegression
    >>> X = np.random.default_rng(0).normal(size=(40, 20))
    >>> y = X[:, 0] + np.arange(40) / 40
    >>> int(ScreenedLassoRegression().fit(X, y).coef_.argmax())
    0
    """

    _method = screened_lasso


class ScreenedLassoCox(CoxEstimator, _Penalised):
    """`ScreenedLassoRegression` with the loss, `y` and attributes of `RidgeCox`.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from hdlss import ScreenedLassoCox
    >>> X = np.random.default_rng(0).normal(size=(40, 20))
    >>> y = pd.DataFrame({"time": np.exp(-X[:, 0]) + np.arange(40) / 40, "event": 1})
    >>> int(ScreenedLassoCox().fit(X, y).coef_.argmax())
    0
    """

    _method = screened_lasso


class SupervisedPCARegression(Regressor, _SupervisedPCA):
    """Least squares on the principal components of the features that correlate most with `y`.

    The attributes are those of `RidgeRegression`, with `size_` in place of `lam_`.

    Parameters
    ----------
    size : int, list of int or None, default None
        The number of features. None tunes 1, 3, 10, 30, 100, 300 and 1,000.
    n_components : int, default 1
    cv : int, splitter or list of splits, default 5

    Examples
    --------
    >>> import numpy as np
    >>> from hdlss import SupervisedPCARegression
    >>> X = np.random.default_rng(0).normal(size=(40, 20))
    >>> y = X[:, 0] + np.arange(40) / 40
    >>> int(SupervisedPCARegression().fit(X, y).coef_.argmax())
    0
    """


class SupervisedPCACox(CoxEstimator, _SupervisedPCA):
    """`SupervisedPCARegression` with the loss, `y` and attributes of `RidgeCox`.

    Features are ranked by their correlation with the martingale residuals.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from hdlss import SupervisedPCACox
    >>> X = np.random.default_rng(0).normal(size=(40, 20))
    >>> y = pd.DataFrame({"time": np.exp(-X[:, 0]) + np.arange(40) / 40, "event": 1})
    >>> int(SupervisedPCACox().fit(X, y).coef_.argmax())
    0
    """
