"""New samples, matched to the genes of a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from hdlss.data.genes import match_genes
from hdlss.data.in_memory import InMemoryTable
from hdlss.errors import InputError
from hdlss.model.parts import ModelParts
from hdlss.remarks import Remark
from hdlss.utils.arrays import Floats, Mask
from hdlss.utils.scales import SCALES
from hdlss.utils.text_format import format_count, format_quoted_list, quote_text


@dataclass(frozen=True)
class NewSamples:
    values: Floats  # a column for each of the model's genes; NaN where it was not measured
    ids: list[str]
    scale: str | None  # as stated by the user
    remarks: list[Remark]  # how the genes were matched
    has_gene: Mask  # whether the input has a column for each of the model's genes

    @classmethod
    def from_table(
        cls,
        table: InMemoryTable,
        model: ModelParts,
        scale: str | None,
        annotation_files: Sequence[Path | str],
        missing: str,
    ) -> Self:
        """Match the columns of `table` to the genes of `model`. `missing` says what a NaN means."""
        if scale not in (None, *SCALES):
            raise InputError(f"scale is {scale!r}; it must be one of {format_quoted_list(SCALES)}")
        genes = model.genes
        has_training_width = len(table.genes) == model.origin.get("columns", len(genes))
        if not (table.has_gene_ids or (has_training_width and {*genes} <= {*table.genes})):
            raise InputError(
                f"give a data frame, or with the array the ids of its {len(table.genes):,} columns"
            )
        values, given_genes = table.extract_values(required=frozenset(genes))
        if not values.size:
            raise InputError("there are no values to classify")
        if missing == "zero":
            values = np.nan_to_num(values)
        if given_genes == genes:
            return cls(values, table.samples, scale, [], np.ones(len(genes), bool))
        probes = None
        if annotation_files:
            from hdlss.data.readers import read_annotation

            probes = read_annotation(list(map(Path, annotation_files)))
        match = match_genes(given_genes, genes, table.aliases, model.aliases, probes)
        if not match.found.any():
            raise InputError(
                "none of the genes is known to the model: it has ids such as "
                f"{quote_text(genes[0])}, and was given ids such as {quote_text(given_genes[0])}; "
                "if either are probes, give their table with --annotation"
            )
        remarks = list(match.remarks)
        if count := match.unmatched_count:
            text = f"Ignored {format_count(count, 'gene')} that the model does not know."
            remarks.append(Remark("unknown_genes", text, values={"count": count}))
        return cls(match.gather(values), table.samples, scale, remarks, match.found)
