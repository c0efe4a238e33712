"""Payloads, labels and colour schemes."""

import re

import numpy as np
import pytest
from report_support import decode_payload

from hdlss.report.color_schemes import build_column_scheme
from hdlss.report.labels import abbreviate_labels
from hdlss.report.metrics import build_value_format, get_metric_format
from hdlss.report.payload import encode_table
from hdlss.report.prediction.files import format_file_names


def test_encode_table_keeps_text_and_four_digits():
    columns = {"a": ["</script>", "", "é", "x"], "b": [1 / 3, np.nan, -1234567.8, 2.34567e-9]}
    assert decode_payload(encode_table(columns).text)["columns"] == [
        columns["a"],
        [0.3333, None, -1234568, 2.346e-9],
    ]


def test_encode_table_keeps_tiny_p_values():
    payload = encode_table({"p_value": [1.23456e-69, 4.5e-310, 0]})
    assert decode_payload(payload.text)["columns"] == [[1.235e-69, 4.5e-310, 0]]


def test_encode_table_truncates_to_budget():
    payload = encode_table({"x": np.random.default_rng(0).normal(size=5000)}, budget=4000)
    assert 3000 < len(payload.text) <= 4000 and payload.total == 5000
    assert len(decode_payload(payload.text)["columns"][0]) == payload.count


def test_abbreviated_labels_stay_distinct():
    names = [f"Large B-cell lymphoma, {kind} subtype" for kind in ("activated", "germinal")]
    assert abbreviate_labels([*names, "normal"]) == [
        "…lymphoma, activated…",
        "…lymphoma, germinal…",
        "normal",
    ]
    alike = ["a" * 30 + middle + "z" * 30 for middle in "12"]
    assert [name[:3] for name in abbreviate_labels(alike)] == ["1. ", "2. "]


@pytest.mark.parametrize(
    "cells",
    [
        ["10", "9", "", "9"],
        [str(x) for x in range(40)],
        ["0"] * 200 + [str(x) for x in range(9)],
        ["1", "1.0", "nan", "inf"],
        ["", ""],
    ],
)
def test_column_scheme_labels_match_cells(cells):
    scheme = build_column_scheme("x", cells)
    assert len(scheme["labels"]) == len(scheme["colors"])
    for cell, code in zip(cells, scheme["codes"], strict=True):
        low, _, high = scheme["labels"][code].partition(" to ")
        assert float(low) <= float(cell) <= float(high) if high else low == (cell or "missing")


def test_file_names_are_safe_and_distinct():
    ids = ["P1", "p1", "a/b", "a_b", "..", "-rf", "x" * 300, "x" * 301]
    names = format_file_names(ids)
    assert len({name.casefold() for name in names}) == len(ids) and "a_b.html" in names
    assert all(re.fullmatch(r"\w[\w.-]{,90}\.html", name) for name in names)


def test_values_keep_the_digits_that_vary():
    assert build_value_format(0.2).format_value(1000.1234) == "1,000.123"
    assert get_metric_format("calibration_intercept", -0.5, 0.5).format_value(5.9e-4) == "0.001"
    assert get_metric_format("hazard_ratio", 1.2, 30).format_value(np.inf) == "–"
