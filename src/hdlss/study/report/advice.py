"""When to use DWD and when not. The situations are fixed; the results say which list each joins."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from hdlss.report.style import format_number
from hdlss.study.report.claims.evidence import Evidence, NotRunError
from hdlss.study.report.formatting import capitalize_first
from hdlss.study.report.protocols import MARRON, PROTOCOLS, format_protocol_method, get_title
from hdlss.study.report.published import DIMENSIONS
from hdlss.study.report.results import ExperimentResult, Results
from hdlss.utils.text_format import format_percent, format_percentage_points, join_with_and

MIN_DIFFERENCE = 0.01  # a smaller difference in error is no reason to prefer a method
MARRON_EXPERIMENTS = [name for name, protocol in PROTOCOLS.items() if protocol.methods == MARRON]
WITH_UNSCALED_SVM = {
    **dict.fromkeys(["gaussian", "outliers", "spheres", "many_features"], "svm_unscaled"),
    **dict.fromkeys(MARRON_EXPERIMENTS, "svm"),
}
Finding = tuple[bool, str]  # whether DWD did well, and the evidence


@dataclass(frozen=True)
class Advice:
    situation: str
    experiment: str  # that shows it best
    favours_dwd: bool
    evidence: str


@dataclass(frozen=True)
class Comparison:
    """DWD and one rival, on the same samples."""

    experiment: str
    rival: str
    dimension: int | None
    dwd_error: float
    rival_error: float
    is_significant: bool  # of the paired difference

    @classmethod
    def from_evidence(cls, evidence: Evidence, rival: str, d: int | None) -> Comparison:
        errors = [evidence.compute_errors(method, d) for method in ("dwd", rival)]
        dwd_error, rival_error = (split_errors.mean() for split_errors in errors)
        experiment = evidence.experiment
        name, is_significant = experiment.format_method(rival), experiment.is_significant(*errors)
        return cls(experiment.name, name, d, dwd_error, rival_error, is_significant)

    @property
    def is_loss(self) -> bool:
        return self.is_significant and self.dwd_error - self.rival_error > MIN_DIFFERENCE

    @property
    def is_win(self) -> bool:
        return self.is_significant and self.rival_error - self.dwd_error > MIN_DIFFERENCE

    def __str__(self) -> str:
        return f"{self.rival} ({format_percent(self.rival_error)})"


def _compare_with_all(results: Results, name: str) -> Finding:
    """Describe DWD's worst loss in experiment `name`, or else its highest dimension."""
    evidence = Evidence(results, name)
    dimensions = DIMENSIONS if evidence.experiment.kind == "simulation" else [None]
    rivals = [method for method in PROTOCOLS[name].methods if method != "dwd"]
    comparisons = [
        Comparison.from_evidence(evidence, rival, d) for d in dimensions for rival in rivals
    ]
    losses = [comparison for comparison in comparisons if comparison.is_loss]
    reported = min(losses, key=lambda m: m.rival_error / m.dwd_error) if losses else comparisons[-1]
    d = reported.dimension
    best, *others = sorted(
        (m for m in comparisons if m.dimension == d), key=lambda m: m.rival_error
    )
    title = PROTOCOLS[name].title.lower()
    where = f"In a simulation with {format_number(d)} features," if d else f"On the {title} data"
    start = f"{where} DWD misclassified {format_percent(best.dwd_error)} of new samples"
    if losses:
        times = "more than"
        if reported.rival_error and (ratio := reported.dwd_error / reported.rival_error) >= 1.5:
            times = f"about {round(ratio)} times as many as"
        also = [
            comparison
            for comparison in [best, *others]
            if comparison.is_loss and comparison != reported
        ]
        rest = f" {capitalize_first(join_with_and(also))} also beat it." if also else ""
        return False, f"{start}, {times} {reported}.{rest}"
    beaten = [comparison for comparison in others if comparison.is_win]
    rest = f" It beat {join_with_and(beaten)}." if beaten else ""
    return True, f"{start}, and the best of the other methods was {best}.{rest}"


def _compare_with_svm(results: Results) -> Finding:
    """Count DWD's wins and losses against unscaled SVM in all simulations."""
    comparisons = []
    for name, svm in WITH_UNSCALED_SVM.items():
        with suppress(NotRunError):
            comparisons += [
                Comparison.from_evidence(Evidence(results, name), svm, d) for d in DIMENSIONS
            ]
    # Raises NotRunError without the experiment that the advice links to.
    Evidence(results, "gaussian").compute_errors("svm_unscaled")
    wins, losses = [m for m in comparisons if m.is_win], [m for m in comparisons if m.is_loss]
    text = (
        f"Given the same unscaled features, DWD beat SVM in {len(wins)} of {len(comparisons)} "
        f"simulated settings, lost in {len(losses)} and was level in the rest."
    )
    if losses:
        worst = max(losses, key=lambda comparison: comparison.dwd_error - comparison.rival_error)
        text += (
            f" Its worst loss was {format_percent(worst.dwd_error)} against "
            f"{format_percent(worst.rival_error)}, in the simulation "
            f"“{PROTOCOLS[worst.experiment].title}” with {format_number(worst.dimension or 0)} "
            "features."
        )
    return len(wins) > len(losses), text


def _compare_in_marron_simulations(results: Results) -> Finding:
    """Compare each method's largest excess over the lowest error in Marron's simulations."""
    max_regret = dict.fromkeys(MARRON, 0.0)
    for name in MARRON_EXPERIMENTS:
        evidence = Evidence(results, name)
        for d in DIMENSIONS:
            errors = {method: evidence.compute_errors(method, d).mean() for method in max_regret}
            max_regret = {
                m: max(max_regret[m], errors[m] - min(errors.values())) for m in max_regret
            }
    dwd = max_regret.pop("dwd")
    others = join_with_and(
        f"{format_percentage_points(regret)} for {format_protocol_method(MARRON_EXPERIMENTS[0], m)}"
        for m, regret in max_regret.items()
    )
    return dwd <= min(max_regret.values()), (
        f"In Marron’s simulations DWD was never more than {format_percentage_points(dwd)} "
        f"percentage points behind the best of the {len(MARRON)} methods tried. That figure is "
        f"{others}. No method there selects features."
    )


def _build_situation(situation: str, name: str) -> tuple[str, str, Callable[[Results], Finding]]:
    return situation, name, partial(_compare_with_all, name=name)


SITUATIONS = [
    _build_situation("Many genes each differ a little between the classes", "many_features"),
    ("You would otherwise use a linear SVM", "gaussian", _compare_with_svm),
    (
        "You want a weight for every gene, and some samples may be atypical",
        "marron_outliers",
        _compare_in_marron_simulations,
    ),
    _build_situation("One gene carries the whole difference", "gaussian"),
    _build_situation("One gene carries the difference, and some samples are extreme", "outliers"),
    _build_situation("Very few genes matter, and you want to know which", "gene_selection"),
    _build_situation("The classes differ in how variable they are, not in their means", "spheres"),
    _build_situation("The features have different units and are not standardised", "breast_cancer"),
]


def build_advice(results: Results) -> Iterator[Advice]:
    """Yield the advice for each situation whose experiment followed its protocol."""
    for situation, name, compare in SITUATIONS:
        with suppress(NotRunError):
            yield Advice(situation, name, *compare(results))


def summarize_real_data(results: Results) -> Iterator[tuple[str, str, str]]:
    """Yield the name and title of each experiment on real data, and DWD's rank in it."""
    for experiment in results.finished:
        if experiment.kind == "data" and (text := _describe_dwd_rank(experiment)):
            yield experiment.name, get_title(experiment), text


def _describe_dwd_rank(experiment: ExperimentResult) -> str:
    errors = {method: experiment.compute_final_errors(method) for method in experiment.pipelines}
    errors = {method: split_errors for method, split_errors in errors.items() if len(split_errors)}
    if (dwd := errors.pop("dwd", None)) is None or not errors:
        return ""
    mean_errors = {method: split_errors.mean() for method, split_errors in errors.items()}
    dwd_error, lowest_error = dwd.mean(), min(mean_errors.values())
    best = join_with_and(
        experiment.format_method(m)
        for m in mean_errors
        if format_percent(mean_errors[m]) == format_percent(lowest_error)
    )
    text = (
        f"DWD misclassified {format_percent(dwd_error)} of {format_number(experiment.test_size)} "
        f"samples. The lowest error among the other methods was {format_percent(lowest_error)}, by "
        f"{best}."
    )
    better = [
        m
        for m in errors
        if mean_errors[m] < dwd_error and experiment.is_significant(dwd, errors[m])
    ]
    if better:
        names = join_with_and(map(experiment.format_method, better))
        return f"{text} The lead of {names} is significant."
    return (
        f"{text} With so few samples that lead may be chance." if lowest_error < dwd_error else text
    )
