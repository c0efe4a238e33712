"""Model files: old formats load, and exactly the damaged files are refused as damaged."""

import io
import json
import resource
import subprocess
import sys
import zipfile
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from transfer_support import simulate_patients

from hdlss import analyze, load_model
from hdlss.errors import InputError
from hdlss.model.file import FORMAT
from hdlss.model.parts import Scorer
from hdlss.storage.archive import compute_checksum, read_archive, require, write_archive

# Earlier releases wrote these files and their answers. Never regenerate them.
FORMAT_1, FORMAT_2 = (Path(__file__).parent / name for name in ("format1", "format2"))
ANSWERS = {path: json.loads((path / "answers.json").read_text()) for path in (FORMAT_1, FORMAT_2)}
OLD_FILES = [*sorted(FORMAT_1.glob("*.npz")), *sorted(FORMAT_2.glob("*.npz"))]


@pytest.fixture(scope="module")
def current_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.npz"
    analyze(*simulate_patients([10, 10]), methods=["dwd"], repeats=1, cores=1).model.save(path)
    return path


@pytest.fixture(params=OLD_FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def arrays(request):
    return read_arrays(request.param)


def read_arrays(path):
    with np.load(path) as stored:
        return dict(stored)


def assert_refused(tmp_path, arrays, message="damaged or not a model"):
    np.savez(tmp_path / "model.npz", **arrays)
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "model.npz")


def encode_metadata(metadata):
    return {"about": np.frombuffer(json.dumps(metadata).encode(), np.uint8)}


@pytest.mark.parametrize("name", ANSWERS[FORMAT_1])
def test_format_1_preserves_probabilities(name):
    model, expected = load_model(FORMAT_1 / f"{name}.npz"), ANSWERS[FORMAT_1][name]
    assert_allclose(model.predict_proba(expected["X"], model.genes), expected["p"], atol=1e-8)


def test_format_1_srbct_model_preserves_probabilities():
    X = pd.read_csv(files("hdlss.data") / "srbct" / "data.csv.gz", index_col=0).tail(2)
    expected = [
        [0.001627, 0.01987761, 0.03434173, 0.94415366],
        [0.00141539, 0.06901653, 0.87371229, 0.0558558],
    ]
    assert_allclose(load_model(FORMAT_1 / "srbct.npz").predict_proba(X), expected, atol=1e-8)


@pytest.mark.parametrize("name", ANSWERS[FORMAT_2])
def test_format_2_preserves_predictions_also_when_saved_again(tmp_path, name):
    expected = ANSWERS[FORMAT_2][name]
    sheet = pd.DataFrame(expected["sheet"]) if "sheet" in expected else None
    load_model(FORMAT_2 / f"{name}.npz").save(tmp_path / "model.npz")
    for model in (load_model(FORMAT_2 / f"{name}.npz"), load_model(tmp_path / "model.npz")):
        prediction = model.classify(pd.DataFrame(expected["X"], columns=model.genes), sheet=sheet)
        assert_allclose(prediction.probabilities, expected["p"], atol=1e-8)
        assert_allclose(prediction.distance, expected["distance"], atol=1e-5)
        assert prediction.predicted.tolist() == expected["predicted"]


def test_load_refuses_nan_in_any_array(tmp_path, arrays):
    names = [name for name, array in arrays.items() if array.dtype.kind == "f" and array.size]
    assert len(names) > 4
    for name in names:
        damaged = arrays[name].copy()
        damaged.flat[-1] = np.nan
        assert_refused(tmp_path, arrays | {name: damaged})


def test_load_refuses_wrong_shape_of_any_array(tmp_path, arrays):
    for name, array in arrays.items():
        if name != "about" and array.size > 1:
            assert_refused(tmp_path, arrays | {name: array[None]})
    for name in (n for n in arrays if n.endswith(("center", "offsets", "coef", "_shares"))):
        assert_refused(tmp_path, arrays | {name: arrays[name][..., :1]})


def test_load_refuses_absent_array(tmp_path, arrays):
    for name in arrays:
        assert_refused(tmp_path, {key: array for key, array in arrays.items() if key != name})


@pytest.mark.parametrize("name", ["plain", "adapted"])
def test_load_refuses_index_out_of_range_and_negative_spread(tmp_path, name):
    arrays = read_arrays(FORMAT_2 / f"{name}.npz")
    index_suffixes = (".columns", ".genes", ".shared", ".kept", ".y", ".first", ".second")
    spread_suffixes = ("variances", "units", "allowed", "spreads", "scatter")
    indices = [key for key in arrays if key.endswith(index_suffixes)]
    spreads = [key for key in arrays if key.endswith(spread_suffixes)]
    assert len(indices) >= 6 and len(spreads) >= 7
    for key in indices:
        assert_refused(tmp_path, arrays | {key: arrays[key] + 1_000})
    for key in [*indices, *spreads]:
        assert_refused(tmp_path, arrays | {key: -1 - arrays[key]})


@pytest.mark.parametrize("temperature", [-1, 0, float("nan"), "1", None])
@pytest.mark.parametrize("path", [FORMAT_1 / "linear.npz", FORMAT_2 / "panel.npz"])
def test_load_refuses_invalid_temperature(tmp_path, path, temperature):
    arrays = read_arrays(path)
    metadata = json.loads(arrays["about"].tobytes())
    fields = metadata["model"]["fields"] if metadata["format"] > 1 else metadata
    fields["temperature"] = temperature
    assert_refused(tmp_path, arrays | encode_metadata(metadata))


def test_checksum_detects_a_change_of_any_array(tmp_path, current_file):
    arrays = read_arrays(current_file)
    for name, array in arrays.items():
        if array.size:
            assert_refused(tmp_path, arrays | {name: array + 1})


def test_load_refuses_truncated_and_corrupted_bytes(tmp_path, current_file):
    content, path = current_file.read_bytes(), tmp_path / "model.npz"
    X = simulate_patients([1, 1], seed=1)[0]
    expected, refused_count = load_model(current_file).classify(X).scores, 0
    for offset in np.random.default_rng(0).integers(len(content), size=100):
        path.write_bytes(content[:offset])
        with pytest.raises(InputError, match="damaged or not a model"):
            load_model(path)
        path.write_bytes(content[:offset] + bytes([content[offset] ^ 0x55]) + content[offset + 1 :])
        try:  # the byte may be irrelevant, as in a time stamp
            assert_allclose(load_model(path).classify(X).scores, expected)
        except InputError:
            refused_count += 1
    assert refused_count > 80


@pytest.mark.parametrize("error_type", [TypeError, AttributeError, KeyError, ValueError])
def test_defect_of_hdlss_is_not_reported_as_damage(monkeypatch, current_file, error_type):
    def raise_error(self):
        raise error_type("defect")

    monkeypatch.setattr(Scorer, "check", raise_error)
    for path in (current_file, FORMAT_1 / "linear.npz", FORMAT_2 / "plain.npz"):
        with pytest.raises(error_type, match="defect"):
            load_model(path)


def test_wrong_check_is_not_reported_as_damage_if_the_checksum_matches(monkeypatch, current_file):
    monkeypatch.setattr(Scorer, "check", lambda self: require(False, "wrong check"))
    with pytest.raises(RuntimeError, match="intact: wrong check"):
        load_model(current_file)


@pytest.mark.parametrize("addition", ["format", "kind", "field"])
def test_load_asks_for_upgrade_on_unknown_content(tmp_path, current_file, addition):
    metadata, arrays = read_archive(current_file)
    gate = metadata["model"]["fields"]["gate"]
    target, key = {
        "format": (metadata, "format"),
        "kind": (gate, "kind"),
        "field": (gate["fields"], "future"),
    }[addition]
    target[key] = "future" if addition == "kind" else FORMAT + 1
    metadata["checksum"] = compute_checksum(metadata["model"], arrays)
    write_archive(tmp_path / "model.npz", metadata, arrays)
    with pytest.raises(InputError, match="later release"):
        load_model(tmp_path / "model.npz")


class PickledCall:
    """Creates the file `path` when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_load_executes_no_code(tmp_path):
    marker_file = tmp_path / "executed"
    arrays = read_arrays(FORMAT_1 / "linear.npz")
    assert_refused(tmp_path, arrays | {"center": np.array([PickledCall(marker_file)])})
    assert not marker_file.exists()


def test_load_reports_absent_file(tmp_path):
    with pytest.raises(InputError, match="there is no model"):
        load_model(tmp_path)


def test_load_allocates_nothing_for_oversized_header(tmp_path):
    header, path = io.BytesIO(), tmp_path / "model.npz"
    declared = {"descr": "<f8", "fortran_order": False, "shape": (10**10,)}
    np.lib.format.write_array_header_1_0(header, declared)
    with zipfile.ZipFile(OLD_FILES[0]) as intact, zipfile.ZipFile(path, "w") as damaged:
        for name in intact.namelist():
            damaged.writestr(name, header.getvalue() if name == "center.npy" else intact.read(name))
    command = "import sys; from hdlss.cli import main; sys.exit(main())"
    process = subprocess.run(
        [sys.executable, "-c", command, "predict", path, path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30)),
        capture_output=True,
        text=True,
    )
    [line] = process.stderr.splitlines()
    assert process.returncode == 2 and "damaged or not a model" in line
