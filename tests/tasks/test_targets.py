"""Parsing and validation of each task's target."""

import pytest

from hdlss.errors import InputError
from hdlss.tasks import build_task, find_task_name
from hdlss.tasks.shared.cells import parse_measurements
from hdlss.tasks.shared.event_codes import interpret_event_codes


def validate_columns(**cells):
    columns = {role: list(map(str, values)) for role, values in cells.items()}
    task = build_task(columns)
    task.validate_target(task.parse_target(columns))
    return {remark.kind: remark.values for remark in task.describe_target(columns)}


@pytest.mark.parametrize("roles", [[], ["time"], ["event", "batch"], ["label", "response"]])
def test_find_task_name_rejects_incomplete_or_conflicting_roles(roles):
    with pytest.raises(InputError, match="label, or response, or time with event"):
        find_task_name(roles)


@pytest.mark.parametrize(
    ("event", "censored"),
    [
        ("1", "0"),
        ("1.0", "0,0"),
        ("2", "1"),
        ("TRUE", "False"),
        ("Yes", "n"),
        ("Dead", "ALIVE"),
        ("1:DECEASED", "0:LIVING"),
        ("1:Recurred/Progressed", "0:DiseaseFree"),
        ("1:DEAD WITH TUMOR", "0:ALIVE OR DEAD TUMOR FREE"),
        ("relapse", "no relapse"),
        ("event", "censored"),
        ("recurrence", "recurrence-free"),
        ("died of disease", "alive with disease"),
    ],
)
def test_event_codes_are_interpreted(event, censored):
    assert interpret_event_codes([event, censored, event]) == {event: True, censored: False}


@pytest.mark.parametrize(
    "codes",
    [
        ["0", "1", "2"],
        ["0", "2"],
        ["-1", "1"],
        ["A", "B"],
        ["alive", "died of disease", "died of other causes"],
        ["dead", "alive", "unknown"],
        ["1:LIVING", "0:DECEASED"],
        ["1", "2", "dead"],
    ],
)
def test_ambiguous_event_codes_raise(codes):
    with pytest.raises(InputError, match="unclear"):
        interpret_event_codes(codes)


@pytest.mark.parametrize("name", ["censored", "OS.Censor", "CNSR", "is_alive"])
def test_inverted_column_name_needs_words(name):
    with pytest.raises(InputError, match=name):
        interpret_event_codes(["0", "1"], name)
    assert interpret_event_codes(["dead", "alive"], name) == {"dead": True, "alive": False}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([" 1.5", "\N{MINUS SIGN}2", "1e3"], [1.5, -2, 1000]),
        (["1,5", "12", "0,250"], [1.5, 12, 0.25]),
        (["1,200", "3.5"], [1200, 3.5]),
        (["1.200,5", "3"], [1200.5, 3]),
        (["1.200", "3"], [1.2, 3]),
    ],
)
def test_parse_measurements_reads_separators(cells, expected):
    assert parse_measurements(cells, "time").tolist() == expected


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"time": [3, -1], "event": [1, 1]}, "negative for 1 sample"),
        ({"time": [3, 4], "event": [0, 0]}, "no events"),
        ({"time": [3, 3], "event": [0, 1]}, "3 for all samples"),
        ({"time": [0, 1, 1], "event": [0, 1, 1]}, "last time"),
        ({"time": ["2020-01-03", "12+", 3], "event": [0, 1, 1]}, "'2020-01-03', '12\\+'"),
        ({"time": ["1,200", "300"], "event": [0, 1]}, "decimals or thousands"),
        ({"response": [2.5] * 20}, "2.5 for all samples"),
        ({"response": [1, 2, "inf"]}, "'inf'"),
        ({"response": range(9)}, "10 are needed"),
        ({"label": range(30)}, "--response.*--time.*--event"),
    ],
)
def test_invalid_target_raises(columns, message):
    with pytest.raises(InputError, match=message):
        validate_columns(**columns)


def test_event_reading_is_reported():
    expected = {"event": ["2"], "censored": ["1"], "event_count": 1}
    assert validate_columns(time=[0, 2, 3], event=[2, 1, 1]) == {"event_codes": expected}


def test_unusual_targets_are_reported():
    assert list(validate_columns(label=["dead", "alive"])) == ["event_label"]
    assert list(validate_columns(response=[0, 1] * 5)) == ["binary_response"]
    assert list(validate_columns(response=[2**k for k in range(20)])) == ["skewed_response"]
    assert validate_columns(response=range(20)) == validate_columns(label=["a", "b"]) == {}
