"""Data frames are read with the options and results of files."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from reader_support import get_remark_values

from hdlss.analysis.options import Options
from hdlss.analysis.setup import build_dataset
from hdlss.data.frames import read_frame_dataset
from hdlss.data.readers import read_dataset
from hdlss.errors import InputError

IDS = pd.Index([f"s{i}" for i in range(12)], name="sample")
SHEET = pd.DataFrame(
    {
        "class": [*"ab"] * 6,
        "months": [1.5, np.nan, *range(3, 13)],
        "died": [1, 0, np.nan, *[0, 1, 1] * 3],
    },
    IDS,
)


def make_counts():
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.lognormal(4, 1, 20), (12, 20)).astype(float)
    counts[3, 4] = np.nan
    return pd.DataFrame(counts, IDS).add_prefix("G")


def read_both(write, frame, roles, **options):
    """Read `frame` in memory and as a file, and return the former once both are found equal."""
    files = write("X.csv", frame.to_csv()), write("sheet.csv", SHEET.to_csv())
    expected = read_dataset(*files, **roles, **options)
    data = read_frame_dataset(frame, roles, SHEET, None, **options)[0]
    assert (data.samples, data.genes) == (expected.samples, expected.genes)
    assert_array_equal(data.values, expected.values)
    assert data.missing == expected.missing
    assert data.columns.keys() == expected.columns.keys()
    return data


def test_missing_zero_leaves_the_callers_frame_unchanged(write):
    frame = make_counts()
    assert read_both(write, frame, {"label": "class"}, missing="zero").values[3, 4] == 0
    assert np.isnan(frame.iloc[3, 4])


def test_ignore_moves_a_column_to_the_sheet(write):
    data = read_both(write, make_counts(), {"label": "class"}, ignore=["g2"])
    assert "G2" not in data.genes and "G2" in data.sheet


def test_orientation_long_and_values(write):
    frame, roles = make_counts(), {"label": "class"}
    long = frame.melt(ignore_index=False).reset_index()
    quantities = frame.T.add_suffix("_count").join(frame.T.add_suffix("_TPM") / 7)
    for table, options in [
        (frame.T, {"orientation": "genes-in-rows"}),
        (long, {"long": ["sample", "variable", "value"]}),
        (quantities, {"values": "count"}),
    ]:
        assert_array_equal(read_both(write, table, roles, **options).values, frame)


def test_samples_without_a_time_or_event_are_dropped(write):
    data = read_both(write, make_counts(), {"time": "months", "event": "died"})
    assert data.samples == ["s0", *IDS[3:]]
    assert (data.columns["time"][:2], data.columns["event"][:2]) == (["1.5", "4"], ["1", "0"])
    assert get_remark_values(data, "unlabelled_samples") == [
        {"samples": ["s1"], "role": "time"},
        {"samples": ["s2"], "role": "event"},
    ]


def test_response_with_decimal_commas_and_no_inferred_label(write):
    sheet = write("sheet.csv", SHEET.to_csv(sep=";", decimal=",", na_rep="[Not Available]"))
    matrix = write("X.csv", make_counts().to_csv())
    data = read_dataset(matrix, sheet, response="months", require_label=True)
    assert data.columns == {"response": ["1.5", *map(str, range(3, 13))]}
    with pytest.raises(InputError, match="--classes"):
        read_dataset(matrix, sheet, response="months", classes=["a"])


@pytest.mark.parametrize(("scale", "expected"), [("auto", 1), ("intensities", 1), ("log", 0)])
def test_negative_amounts_are_reported_unless_left_unchanged(scale, expected):
    frame = make_counts() * 1.1
    frame.iloc[:3, 0] = -5
    data = read_frame_dataset(frame, {"label": "class"}, SHEET, None)[0]
    dataset = build_dataset(data, Options(scale=scale))
    assert get_remark_values(dataset, "negative") == [{"count": 3}] * expected


def test_outcome_column_of_a_frame_is_not_a_gene(write):
    frame = make_counts().assign(**{"OS.time": range(100, 1300, 100)})
    data = read_both(write, frame, {"label": "class"})
    assert "OS.time" not in data.genes and data.sheet["OS.time"][0] == "100"


def test_na_values_declares_missing_markers(write):
    frame = make_counts().astype(object)
    frame.iloc[0, 0], frame.iloc[1, -1] = "n.d.", "<LOD"
    data = read_both(write, frame, {"label": "class"}, na_values=["n.d.", "<LOD"])
    assert np.argwhere(np.isnan(data.values)).tolist() == [[0, 0], [1, 19], [3, 4]]
