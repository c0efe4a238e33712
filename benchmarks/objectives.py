"""The objectives on which every solver is evaluated. They share no code with hdlss.

Each takes fits as rows of `coef` with their `intercept`, and gives a value per fit. A bound is the
dual objective at the point that a fit suggests: no fit at all can lie below it.
"""

import numpy as np
from scipy.special import log_softmax, xlogy


def compute_dwd_objective(X, signs, lams, coef, intercept, kernel=False):
    """Compute mean V_1 + λ‖h‖². With `kernel`, `X` is the kernel matrix and `coef` is dual."""
    squared_norm = ((coef @ X if kernel else coef) * coef).sum(axis=1)
    return _compute_dwd_loss(_compute_margins(X, signs, coef, intercept)) + lams * squared_norm


def compute_dwd_bound(X, signs, lams, coef, intercept, kernel=False):
    a = _compute_dwd_multipliers(_compute_margins(X, signs, coef, intercept), signs)
    gradient = a * signs / len(X)
    squared_norm = (gradient @ X * (gradient if kernel else gradient @ X)).sum(axis=1)
    return np.sqrt(a).mean(axis=1) - squared_norm / (4 * lams)


def compute_sparse_dwd_objective(X, signs, l1s, coef, intercept, l2=0.0):
    """Compute mean V_1 + l1 ‖β‖₁ + (l2/2) ‖β‖²."""
    penalty = l1s * np.abs(coef).sum(axis=1) + l2 / 2 * (coef**2).sum(axis=1)
    return _compute_dwd_loss(_compute_margins(X, signs, coef, intercept)) + penalty


def compute_sparse_dwd_bound(X, signs, l1s, coef, intercept, l2=0.0):
    a = _compute_dwd_multipliers(_compute_margins(X, signs, coef, intercept), signs)
    slopes = np.abs(a * signs @ X) / len(X)
    if l2:
        violation = np.maximum(slopes - np.reshape(l1s, (-1, 1)), 0)
        return np.sqrt(a).mean(axis=1) - (violation**2).sum(axis=1) / (2 * l2)
    return np.sqrt(a).mean(axis=1) * np.sqrt(np.minimum(1, l1s / slopes.max(axis=1)))


def compute_ridge_logistic_objective(X, y, lam, coef, intercept):
    """Compute mean log loss + (λ/2)‖B‖² of one fit. `coef` has a row per class, or one for two."""
    log_likelihoods = _compute_log_probabilities(X, coef, intercept)[np.arange(len(y)), y]
    return lam / 2 * (coef**2).sum() - log_likelihoods.mean()


def compute_ridge_logistic_bound(X, y, lam, coef, intercept):
    p = np.exp(_compute_log_probabilities(X, coef, intercept))
    one_hot = np.eye(p.shape[1])[y]
    # Dual feasibility needs a balanced flow between classes: a stationary distribution.
    flow = one_hot.T @ (p * (1 - one_hot))
    scale = np.abs(np.linalg.svd((flow - np.diag(flow.sum(axis=1))).T)[2][-1])
    p = one_hot + (p - one_hot) * (scale / scale.max())[y, None]
    gradient = (one_hot - p).T[-len(coef) :] @ X / len(X)
    return -xlogy(p, p).sum() / len(X) - (gradient**2).sum() / (2 * lam)


def compute_relative_gap(objective, reference):
    """Compute the largest relative excess of `objective` over `reference`."""
    distances = (objective - reference) / np.abs(reference)
    return max(0.0, float(np.max(np.nan_to_num(distances, nan=np.inf))))


def _compute_margins(X, signs, coef, intercept):
    return signs * (coef @ X.T + np.reshape(intercept, (-1, 1)))


def _compute_dwd_loss(margins):
    return np.where(margins <= 0.5, 1 - margins, 0.25 / np.maximum(margins, 0.5)).mean(axis=1)


def _compute_dwd_multipliers(margins, signs):
    """Compute the negative loss derivatives, rescaled to equal sums in both classes."""
    a = 0.25 / np.maximum(margins, 0.5) ** 2
    positive, negative = (a[:, signs == sign].sum(axis=1, keepdims=True) for sign in (1, -1))
    return a * np.minimum(positive, negative) / np.where(signs > 0, positive, negative)


def _compute_log_probabilities(X, coef, intercept):
    scores = X @ coef.T + np.ravel(intercept)
    return log_softmax(np.c_[np.zeros(len(X)), scores] if len(coef) == 1 else scores, axis=1)
