"""Aggregate the scores of all experiments into the study's tables."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from hdlss.study import tables
from hdlss.study.demo_tables import Demos
from hdlss.validation.scores import Scores

TEXT = pa.dictionary(pa.int32(), pa.string())
SAMPLE_SCHEMA = pa.schema(
    {
        "experiment": TEXT,
        "dimension": pa.int32(),
        "method": TEXT,
        "parameter": pa.float64(),
        "repeat": pa.int32(),
        "fold": pa.int32(),
        "sample": TEXT,
        "label": TEXT,
        "predicted": TEXT,
        "score": pa.float32(),
        "chosen": pa.bool_(),
    }
)


def aggregate_scores(
    scores_by_experiment: dict[str, list[Scores]],
    demos: Demos,
    analyses: Collection[str],
    sample_file: Path,
) -> dict[str, pd.DataFrame]:
    """Write the scores to `sample_file`, and return the tables `errors`, `nested` and `splits`.

    The experiments in `analyses` are tuned on the balanced error.
    """
    parts = []
    with pq.ParquetWriter(sample_file, SAMPLE_SCHEMA) as writer:
        for name, scores in [
            (key, part) for key in scores_by_experiment for part in scores_by_experiment[key]
        ]:
            samples = tables.build_sample_table(name, scores, name in analyses)
            writer.write_table(pa.Table.from_pandas(samples, SAMPLE_SCHEMA, preserve_index=False))
            parts.append(tables.build_split_table(samples, scores.has_test_set))
    splits = tables.concat_tables(parts, [*tables.SPLIT_COLUMNS, "fixed"])
    errors = tables.build_error_table(splits)
    demo_errors = [
        d["errors"].assign(experiment=name) for name, d in demos.items() if "errors" in d
    ]
    return {
        "errors": tables.concat_tables([errors, *demo_errors], tables.ERROR_COLUMNS),
        "nested": tables.build_nested_table(splits, errors),
        "splits": splits[tables.SPLIT_COLUMNS],
    }
