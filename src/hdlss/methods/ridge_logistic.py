"""Ridge logistic regression, binomial or multinomial: min mean loss + (lam / 2) ‖B‖²."""

from collections.abc import Sequence

from hdlss.methods.contract import Training
from hdlss.methods.shared.balance import compute_balanced_weights
from hdlss.methods.shared.functions import FunctionSpace, Rule, check_positive
from hdlss.methods.shared.ridge import PathFits, warn_if_unconverged
from hdlss.solvers.basis import compute_total_variance
from hdlss.solvers.losses import LogisticLoss
from hdlss.solvers.multiclass import MultinomialRisk
from hdlss.solvers.path import MAX_GAP, solve_path
from hdlss.solvers.risk import BinaryRisk, Risk

PARAMETER = "lam"
INNER_PRODUCTS = True
GRID = (1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6)


def unit(training: Training, *, balance: bool = False) -> float:
    """Compute the features' total variance."""
    return compute_total_variance(FunctionSpace(training).basis, training.weights)


def fit(training: Training, values: Sequence[float], *, balance: bool = False) -> list[Rule]:
    """Fit a rule for each lam in `values`."""
    functions = FunctionSpace(training)
    weights = compute_balanced_weights(training) if balance else training.weights
    risk: Risk
    if training.n_classes == 2:
        risk = BinaryRisk(LogisticLoss(), training.signs, weights)
    else:
        risk = MultinomialRisk(training.y, weights)
    lams = [check_positive("lam", value) / 2 for value in values]
    basis, solutions = solve_path(functions.basis, risk, lams)
    warn_if_unconverged(solutions, MAX_GAP, "newton")
    return PathFits(functions, basis, risk, solutions, balance).build_rules()
