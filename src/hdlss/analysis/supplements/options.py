"""Validation of the supplements' columns and files, before any model is fitted."""

from pathlib import Path

import numpy as np

from hdlss.analysis.options import Options
from hdlss.analysis.supplements.signatures import read_signature
from hdlss.analysis.supplements.subgroups import get_subgroups
from hdlss.validation.dataset import AnalysisDataset


def check_supplement_options(dataset: AnalysisDataset, options: Options) -> None:
    """Raise an InputError if the subgroups, signatures or gene sets do not suit `dataset`."""
    get_subgroups(dataset, options)
    for path in options.signature or []:
        read_signature(Path(path), dataset)
    if options.gene_sets:
        from hdlss.analysis.supplements.gene_sets import match_gene_sets

        match_gene_sets(Path(options.gene_sets), dataset, np.arange(len(dataset.genes)))
