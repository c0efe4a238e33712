"""A competitive gene set test that allows for correlation between genes.

This is CAMERA (Wu and Smyth 2012) on ordinary t statistics. The mean z score of a set's genes is
compared with that of all others, and its variance is inflated by the set's residual correlation.
"""

from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
from scipy import sparse, special, stats

from hdlss.analysis.options import Options
from hdlss.analysis.setup import compute_log_values
from hdlss.data.genes import match_genes
from hdlss.data.readers.gene_sets import read_gmt
from hdlss.errors import InputError
from hdlss.model.decision import infer_positive_class
from hdlss.solvers.permutations import encode_items
from hdlss.steps.contract import Samples, fit_steps
from hdlss.storage.archive import Stored
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.text_format import quote_text
from hdlss.validation.dataset import AnalysisDataset
from hdlss.validation.plan import CrossValidationPlan

MIN_SET_SIZE, TOP_GENE_COUNT = 5, 5
MIN_RESIDUAL_DF = 3


@dataclass(frozen=True)
class GeneSetTable(Stored):
    """The columns of `gene_sets.tsv`: a row for each set and outcome, by ascending p value."""

    gene_set: list[str]
    outcome: list[str]
    genes: list[int]
    direction: list[str]
    statistic: list[float]
    p_value: list[float]
    q_value: list[float]
    top_genes: list[str]


def assess_gene_sets(
    dataset: AnalysisDataset, plan: CrossValidationPlan, options: Options
) -> GeneSetTable:
    """Test each set of the GMT file `options.gene_sets` for enrichment, on all samples."""
    logs = Samples(compute_log_values(dataset), np.arange(len(dataset.genes)), scale=dataset.scale)
    samples = fit_steps([("standardize", {}), ("soft_clip", {})], logs, overwrite=True)[1]
    members = match_gene_sets(Path(options.gene_sets or ""), dataset, samples.genes)
    outcomes = dataset.task.compute_residuals(dataset.y)
    roles = [dataset.columns.get(role, [""] * len(outcomes)) for role in ("batch", "cohort")]
    strata = encode_items(zip(*roles, strict=True))
    values, outcomes, df = adjust_for_design(samples.values, outcomes, plan.units, strata)

    names = dataset.classes or [dataset.task.roles[-1]]
    outputs = list(range(len(names)))
    if len(names) == 2:
        outputs = [0 if infer_positive_class(names) == 0 else 1]
    rows = []
    for output in outputs:
        if df < MIN_RESIDUAL_DF or np.allclose(outcomes[:, output], 0):
            continue
        z, statistics = run_camera(values, outcomes[:, output], list(members.values()), df)
        for (name, columns), statistic in zip(members.items(), statistics.tolist(), strict=True):
            leading = columns[np.argsort(-np.sign(statistic) * z[columns])[:TOP_GENE_COUNT]]
            top_genes = ", ".join(dataset.genes[j] for j in samples.genes[leading])
            p = float(2 * special.stdtr(min(df, len(z) - 2), -abs(statistic)))
            direction = "up" if statistic > 0 else "down"
            rows.append((name, names[output], len(columns), direction, statistic, p, p, top_genes))
    if not rows:
        raise InputError(
            "gene sets cannot be tested, as the outcome hardly varies within batches or cohorts; "
            "leave out --gene-sets"
        )
    table = GeneSetTable(*map(list, zip(*sorted(rows, key=lambda row: row[5]), strict=True)))
    return replace(table, q_value=stats.false_discovery_control(table.p_value).tolist())


def match_gene_sets(path: Path, dataset: AnalysisDataset, genes: Ints) -> dict[str, Ints]:
    """Return the positions in `genes` of each set of the file `path` that can be tested."""
    gene_sets = read_gmt(path)
    ids = list(dict.fromkeys(chain.from_iterable(gene_sets.values())))
    columns_by_id: dict[str, list[int]] = {}
    targets = match_genes(dataset.genes, ids, dataset.aliases).target[genes]
    for column in np.flatnonzero(targets >= 0).tolist():
        columns_by_id.setdefault(ids[targets[column]], []).append(column)
    members = {
        name: np.array([column for gene in listed for column in columns_by_id.get(gene, [])], int)
        for name, listed in gene_sets.items()
    }
    limit = len(genes) - MIN_SET_SIZE
    if testable := {name: m for name, m in members.items() if MIN_SET_SIZE <= len(m) <= limit}:
        return testable
    raise InputError(
        f"no set of {path.name} has from {MIN_SET_SIZE} to {limit:,} genes of the matrix; it has "
        f"ids such as {quote_text(ids[0])}, and the matrix such as {quote_text(dataset.genes[0])}"
    )


def adjust_for_design(
    values: Floats, outcomes: Floats, units: Ints, strata: Ints
) -> tuple[Floats, Floats, int]:
    """Return independent rows of `values` and `outcomes`, and the residual degrees of freedom.

    The replicates of a unit are averaged. Then the means of `strata` are removed, or those of the
    units if the outcome varies mostly within them. Otherwise each unit becomes one row.
    """
    cells = encode_items(zip(units, map(tuple, outcomes), strict=True))
    outcome_means = _average_rows(outcomes, units)[units]
    is_paired = ((outcomes - outcome_means) ** 2).sum() > (outcomes**2).sum() / 2
    rows = cells if is_paired else units
    first = np.unique(rows, return_index=True)[1]
    blocks = encode_items((units if is_paired else strata)[first])
    values, outcomes = _average_rows(values, rows), _average_rows(outcomes, rows)
    values -= _average_rows(values, blocks)[blocks]
    outcomes -= _average_rows(outcomes, blocks)[blocks]
    return values, outcomes, len(blocks) - int(blocks.max()) - 2


def _average_rows(values: Floats, groups: Ints) -> Floats:
    weights = (1 / np.bincount(groups)[groups]).astype(values.dtype)
    return sparse.csr_array((weights, (groups, np.arange(len(groups))))) @ values


def run_camera(
    values: Floats, outcome: Floats, gene_sets: list[Ints], df: int
) -> tuple[Floats, Floats]:
    """Return each gene's z score for `outcome`, and the t statistic of each of `gene_sets`.

    `values` and `outcome` are centred, and leave `df` residual degrees of freedom.
    """
    direction = (outcome / np.linalg.norm(outcome)).astype(values.dtype)
    effects = direction @ values
    residuals = values - np.outer(direction, effects)
    norms = np.linalg.norm(residuals, axis=0).clip(1e-6)
    residuals /= norms
    t = (effects * np.sqrt(df) / norms).astype(float)
    z = -np.sign(t) * special.ndtri(special.stdtr(df, -np.abs(t)).clip(1e-300))

    sizes, gene_count = np.array([len(members) for members in gene_sets]), len(z)
    inflation = [
        np.square(residuals[:, members].sum(axis=1)).sum() for members in gene_sets
    ] / sizes
    others = gene_count - sizes
    differences = np.array([z[m].mean() - z.mean() for m in gene_sets]) * gene_count / others
    between = differences**2 * sizes * others / gene_count
    variance = (gene_count * z.var() - between) / (gene_count - 2)
    return z, differences / np.sqrt(variance * (inflation.clip(1) / sizes + 1 / others))
