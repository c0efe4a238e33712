import io

import pandas as pd
import pytest

from hdlss.cli import main


@pytest.fixture
def predict(tmp_path, capsys):
    """A function that runs `hdlss predict` on a data frame: exit status, table and stderr."""

    def run_predict(model, frame, *options):
        frame.to_csv(tmp_path / "new.csv")
        status = main(["predict", str(model), str(tmp_path / "new.csv"), *map(str, options)])
        out, err = capsys.readouterr()
        return status, pd.read_csv(io.StringIO(out), sep="\t", index_col=0) if out else None, err

    return run_predict
