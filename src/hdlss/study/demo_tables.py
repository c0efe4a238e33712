"""A demo's tables on disk: `<experiment>/<table>.parquet` in its job's directory."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

Demos = dict[str, dict[str, pd.DataFrame]]  # by experiment and table


def save_demo(experiment: str, tables: dict[str, pd.DataFrame], directory: Path) -> None:
    (directory / experiment).mkdir(parents=True)
    for name, table in tables.items():
        table.to_parquet(directory / experiment / f"{name}.parquet", index=False)


def load_demos(directories: Iterable[Path]) -> Demos:
    demos: Demos = {}
    for directory in directories:
        for path in sorted(directory.glob("*/*.parquet")):
            demos.setdefault(path.parent.name, {})[path.stem] = pd.read_parquet(path)
    return demos
