"""A data set on disk."""

import numpy as np
from numpy.testing import assert_array_equal

from hdlss.data.dataset import Dataset
from hdlss.data.store import load_dataset, write_dataset
from hdlss.remarks import Remark


def test_dataset_round_trip(tmp_path):
    values = np.array([[1, np.nan, 3], [4, 5, 6.5]])
    data = Dataset(
        values, ["7", "007"], ["nan", "NA", "a"], {"label": ["x", "None"]}, [Remark("a", "A note.")]
    )
    write_dataset(data, tmp_path / "data")
    back = load_dataset(tmp_path / "data")
    assert (back.samples, back.genes) == (["7", "007"], ["nan", "NA", "a"])
    assert (back.columns, back.remarks) == ({"label": ["x", "None"]}, [Remark("a", "A note.")])
    assert_array_equal(back.values, values)
