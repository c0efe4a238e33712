"""Ridge logistic regression."""

from hdlss.estimators._base import Balance, Grid, ProbabilityMixin, TunableClassifier
from hdlss.estimators._folds import CrossValidation
from hdlss.methods import ridge_logistic
from hdlss.tasks.shared.candidates import Candidates
from hdlss.utils.arrays import Floats


class RidgeLogistic(ProbabilityMixin, TunableClassifier):
    """Binomial or multinomial logistic regression with a ridge penalty, as in R's glmnet.

    Minimises the weighted mean log loss + (lam / 2) ‖B‖² by Newton's method in the span of the
    samples. With more than two classes, the coefficients and the intercepts sum to zero over them.

    Parameters
    ----------
    lam : float, list of float or None, default None
        A list is tuned by cross-validated deviance. None tunes seven values from 1 down to 1e-6
        times the features' total variance.
    balance : bool or "auto", default "auto"
        True gives the classes equal weight and sets the threshold from approximate leave-one-out
        scores. "auto" does so only if cross-validation finds a small class ignored.
    cv : int, splitter or list of splits, default 5

    Attributes
    ----------
    coef_, intercept_ : ndarray
        A row and an intercept per class, or one of each for two classes.
    lam_ : float
        The value used.
    grid_, cv_losses_ : ndarray
        The values tried, and their mean log losses (None without cross-validation).
    balanced_ : bool
        Whether the balanced rule was fitted.

    Examples
    --------
    >>> from hdlss import RidgeLogistic
    >>> model = RidgeLogistic(lam=0.1).fit([[-1.0], [1.0]], ["normal", "tumour"])
    >>> model.predict_proba([[0.0], [1.0]]).round(2)
    array([[0.5 , 0.5 ],
           [0.16, 0.84]])
    """

    _method = ridge_logistic

    def __init__(
        self, lam: Grid = None, balance: Balance = "auto", cv: CrossValidation = 5
    ) -> None:
        self.lam = lam
        self.balance = balance
        self.cv = cv

    def _compute_losses(self, candidates: Candidates) -> Floats:
        return candidates.compute_log_losses()
