"""The one step that decides which rows and columns are samples, features or annotation.

The evidence is ranked, and lower ranks are consulted only where higher ones are silent:

1. The user's options: `keep`, `ignore`, and the names of the label and the covariates.
2. The sample sheet's ids and the model's genes.
3. Names: titles with a known meaning (`names`), then the pattern that most share (`patterns`).
4. Values (`profiles`), and the position beside other annotation.

Ranks 3 and 4 add up to a score, with parts for the name, the values and the position.
A score of 3 decides for annotation, and one of 2 stops the command as ambiguous. Annotation among
the features describes the samples, and moves to the sheet.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import compress, permutations

import numpy as np

from hdlss.data.readers import names
from hdlss.data.readers.quantities import QUANTITY_WORD, find_blocks
from hdlss.data.readers.request import Request
from hdlss.data.readers.roles import patterns, profiles
from hdlss.data.readers.text import sample_evenly
from hdlss.errors import InputError
from hdlss.utils.arrays import Floats
from hdlss.utils.text_format import format_quoted_list, quote_text, suggest_name

AMBIGUOUS_SCORE, ANNOTATION_SCORE = 2, 3
MIN_TESTED_SAMPLES = 4  # with fewer columns beside a test's statistics, they are its summaries
_SAMPLE_READINGS = "a sample", "annotation of the genes"

Probe = Callable[[Sequence[int], Sequence[int]], Floats]  # the values of some samples and genes


class UnknownNameError(InputError):
    """A name of `keep` or `ignore` that the matrix lacks."""

    name = ""


@dataclass
class Axis:
    """The samples or the genes of a table, with the annotation that stands among them."""

    ids: list[str]
    annotation: set[int] = field(default_factory=set)
    id_index: int | None = None  # of the row or column that holds the other axis's ids
    is_declared: bool = False  # whether the file's format says which are annotation
    described: Collection[int] = ()  # rows of genes with annotation of their own
    confirmed: set[int] = field(default_factory=set)  # as data, by evidence of rank 1 or 2

    def get_data_indices(self) -> list[int]:
        return [k for k in range(len(self.ids)) if k not in self.annotation]

    def get_undecided(self) -> dict[int, str]:
        """Return the names of the data that no option, sheet or model confirms, by index."""
        return {k: self.ids[k] for k in self.get_data_indices() if k not in self.confirmed}


def assign_roles(
    name: str, samples: Axis, genes: Axis, probe: Probe, request: Request, listed: Collection[str]
) -> None:
    """Complete the annotation of both axes of the table `name`. `listed` are the sheet's ids."""
    for axis, known in ((samples, listed), (genes, request.genes)):
        axis.confirmed = {k for k, i in enumerate(axis.ids) if i in known}
        if axis.is_declared:  # a sample's other quantities have its name too
            axis.confirmed -= axis.annotation
    for query in request.keep:
        for axis, k in _find_option(name, "keep", query, samples, genes):
            axis.confirmed.add(k)
    for query in request.ignore:
        for axis, k in _find_option(name, "ignore", query, samples, genes):
            axis.confirmed.discard(k)
            axis.annotation.add(k)
    _apply_titles(
        samples, lambda title: not samples.is_declared and names.is_non_sample_title(title)
    )
    _apply_titles(genes, names.is_total if genes.is_declared else names.is_non_gene_title)
    if not samples.is_declared and samples.get_undecided() and genes.get_data_indices():
        _exclude_statistics(name, samples)
        _classify_samples(name, samples, genes, probe, request)
    if not genes.is_declared and samples.get_data_indices():
        _classify_features(name, samples, genes, probe, request)


def _find_option(name: str, option: str, query: str, *axes: Axis) -> list[tuple[Axis, int]]:
    """Find the rows and columns that `query`, a value of `option`, names."""
    if found := [(axis, k) for axis in axes for k in names.find_name_indices(query, axis.ids)]:
        return found
    hint = suggest_name(query, [i for axis in axes for i in sample_evenly(axis.ids, 5_000)])
    error = UnknownNameError(f"{name} has no row or column {quote_text(query)} to {option}; {hint}")
    error.name = query
    raise error


def _apply_titles(axis: Axis, is_annotation: Callable[[str], bool]) -> None:
    """Mark as annotation what has no name or a known title, unless it is confirmed as data."""
    axis.annotation.update(k for k, i in enumerate(axis.ids) if not i or is_annotation(i))
    axis.annotation -= axis.confirmed - {axis.id_index}


def _exclude_statistics(name: str, samples: Axis) -> None:
    """Mark the statistics among the samples, and refuse a table that has little else."""
    samples.annotation |= names.find_statistics(samples.get_undecided())
    titles = [samples.ids[k] for k in sorted(samples.annotation)]
    rest = [samples.ids[k] for k in samples.get_data_indices()]
    if not samples.confirmed and len(rest) < MIN_TESTED_SAMPLES and names.has_test_results(titles):
        statistics = format_quoted_list(filter(names.is_statistic, titles))
        alternative = f", or --keep {','.join(rest)} if those are samples" if rest else ""
        raise InputError(
            f"{name} holds the statistics of a test ({statistics}) and no samples; give the table "
            f"of each sample's values{alternative}"
        )


def _classify_samples(
    name: str, samples: Axis, genes: Axis, probe: Probe, request: Request
) -> None:
    """Mark the further quantities, gene annotation and summaries among the samples."""
    # With a label, sheet or model, an ambiguous column is dropped or judged later.
    is_unguided = not (request.roles or request.samples or request.genes)
    if len(indices := samples.get_data_indices()) < 3:  # too few to compare, so titles decide
        titles = samples.get_undecided()
        hinted = [k for k, t in titles.items() if len(t) > 3 and names.suggests_annotation(t)]
        if is_unguided and not genes.is_declared:
            _refuse_ambiguous(
                name, samples, dict.fromkeys(hinted, AMBIGUOUS_SCORE), *_SAMPLE_READINGS
            )
        return
    probed = sample_evenly(genes.get_data_indices(), min(200, max(8, 60_000 // len(indices))))
    values = dict(zip(indices, probe(indices, probed), strict=True))
    samples.annotation |= _find_unnamed_quantities(name, samples.get_undecided(), values)

    ids = {k: samples.ids[k] for k in samples.get_data_indices()}
    reference, candidates = patterns.find_sample_pattern(ids, samples.confirmed)
    # Whatever has a label is a sample, and a model judges the values of a new one itself.
    allows_outliers = bool(request.genes or (request.roles and not request.samples))
    scores = {}
    for k, candidate in candidates.items():
        peer_indices = sample_evenly([j for j in reference if j not in candidate.series], 24)
        peers = [values[j] for j in peer_indices]
        score = min(profiles.score_sample_values(values[j], peers) for j in candidate.series[:5])
        if allows_outliers:
            score *= _is_beside_statistic(samples, k)
        elif len(candidate.series) == 1 and score >= 2:  # no class of its own explains them
            score += 1
        # Annotation between a title such as 'Total score' and the samples sets it apart.
        between = {*range(k, reference[0]), *range(reference[-1], k)} & samples.annotation
        scores[k] = (
            candidate.score + score + 2 * (candidate.score > candidate.is_odd and bool(between))
        )
    for k in [*scores, *reversed(scores)]:  # a run of statistics grows in both directions
        position = scores[k] > candidates[k].is_odd and _is_beside_statistic(samples, k)
        if scores[k] + position >= ANNOTATION_SCORE:
            samples.annotation.add(k)
    remaining = {k: values[k] for k in samples.get_data_indices()}
    subsets = [reference, *patterns.group_by_form(ids).values()]
    samples.annotation |= profiles.find_summaries(remaining, candidates.keys(), subsets)
    if is_unguided:
        _refuse_ambiguous(name, samples, scores, *_SAMPLE_READINGS)


def _find_unnamed_quantities(name: str, ids: dict[int, str], values: dict[int, Floats]) -> set[int]:
    """Find the columns that only their `values` show to be a sample's further quantities.

    So 'a_x' and 'a_y' are one sample if they hold different kinds of number or the same
    measurements, and 'a_left' and 'a_right' are two. If neither is plainly the sample, refuse.
    """
    for blocks in find_blocks(ids):
        ordered = [sorted(block, key=block.__getitem__)[:12] for block in blocks.values()]
        matrices = [np.array([values[j] for j in columns]) for columns in ordered[:6]]
        words = {(*QUANTITY_WORD.findall(affix.lower()),) for affix in blocks if affix}
        is_named = len(words - {()}) + ("" in blocks) > 1
        if is_named or any(profiles.are_quantities(a, b) for a, b in permutations(matrices, 2)):
            if "" not in blocks:
                raise InputError(
                    f"{name} has several quantities for each sample "
                    f"({format_quoted_list(blocks)}); name the one to read with --values"
                )
            return {j for affix, columns in blocks.items() if affix for j in columns}
    return set(compress(ids, profiles.find_p_values(np.array([values[j] for j in ids]))))


def _is_beside_statistic(samples: Axis, k: int) -> bool:
    """Check whether a run of annotation next to `k` includes a named statistic."""
    for step in (-1, 1):
        j = k + step
        while j in samples.annotation:
            if names.is_statistic(samples.ids[j]):
                return True
            j += step
    return False


def _classify_features(
    name: str, samples: Axis, genes: Axis, probe: Probe, request: Request
) -> None:
    """Mark the covariates among the genes, such as a survival time or a record number."""
    queries = [*request.roles, *request.covariates]
    requested = {k for query in queries for k in names.find_name_indices(query, genes.ids)}
    features = {k: genes.ids[k] for k in genes.get_data_indices() if k not in requested}
    exempt = {*genes.confirmed, *genes.described}
    scores = {k: s for k, s in patterns.score_feature_names(features).items() if k not in exempt}
    if not scores or len(features) < 2:  # a single feature has nothing to differ from
        return
    odd = [k for k, score in scores.items() if score == patterns.ODD]
    by_depth = sorted(scores, key=lambda k: min(k, len(genes.ids) - k))
    probed = sorted({*[*odd, *by_depth][:1_000], *sample_evenly(list(features), 500)})
    rows = sample_evenly(sorted(samples.confirmed) or samples.get_data_indices(), 60)
    value_scores = profiles.score_feature_values(
        probe(rows, probed), np.isin(probed, list(scores)), np.isin(probed, odd)
    )
    unlike = {k: int(s) for k, s in zip(probed, value_scores, strict=True) if s and k in scores}

    anchors = {k for k in genes.annotation - {genes.id_index} if genes.ids[k]} | requested
    anchors = {k for k in anchors if not names.is_total(genes.ids[k])}
    outcomes = {k for k in anchors if names.is_outcome_title(genes.ids[k])}
    # If most names are plainly those of features, any other within a block belongs to it.
    fillers = {k for k in scores if scores[k] >= patterns.FREE and 2 * len(scores) < len(features)}
    members = {*anchors, *unlike, genes.id_index or 0}
    block = profiles.find_edge_blocks(len(genes.ids), members, fillers)
    totals = {}
    for k in [*scores, *reversed(scores)]:  # a run of covariates grows in both directions
        neighbours = {k - 1, k + 1} - {-1, len(genes.ids)}
        is_enclosed = neighbours <= block and k in block and k not in unlike
        if is_enclosed or (scores[k] > patterns.FREE and neighbours & outcomes):
            position = 2 + (is_enclosed and k in fillers)
        else:
            position = bool(neighbours & anchors) or (k in block and k in unlike)
        totals[k] = scores[k] + unlike.get(k, 0) + position
        if totals[k] >= ANNOTATION_SCORE:
            anchors.add(k)
            genes.annotation.add(k)
    if not request.genes:  # a model ignores the features that it does not know
        _refuse_ambiguous(name, genes, totals, "a feature", "a covariate of the samples")


def _refuse_ambiguous(
    name: str, axis: Axis, scores: dict[int, int], kept: str, ignored: str
) -> None:
    """Raise an error that names both readings, if any data of `axis` has an ambiguous score."""
    ambiguous = [
        axis.ids[k] for k, s in scores.items() if s >= AMBIGUOUS_SCORE and k not in axis.annotation
    ]
    if ambiguous:
        each = "each of " * (len(ambiguous) > 1)
        raise InputError(
            f"in {name}, {each}{format_quoted_list(ambiguous, 20)} is unlike the rest, and may be "
            f"{kept} or {ignored}; name it with --keep if it is {kept}, or else with --ignore"
        )
