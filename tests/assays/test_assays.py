import io

import numpy as np
import pandas as pd
import pytest

from hdlss import analyze, load_model
from hdlss.cli import main
from hdlss.errors import InputError

SAMPLE_COUNT = 48
IDS = [f"patient{i:02}" for i in range(SAMPLE_COUNT)]
OPTIONS = {"repeats": 1, "folds": 4, "permutations": 99, "cores": 1}


def simulate_assays(seed, effects):
    """Return counts and log values. Each sees one of the two `effects`, which add up to a score."""
    rng, genes = np.random.default_rng(seed), [f"gene{j}" for j in range(120)]
    is_marker, levels = np.arange(120) < 15, np.random.default_rng(0).normal(6, 1.5, 120)
    logs = levels + rng.normal(0, 0.3, (len(IDS), 120)) + np.outer(effects[0], is_marker) / 2
    proteins = rng.normal(size=(len(IDS), 120)) + np.outer(effects[1], is_marker) * 1.5
    assays = {"rna": rng.poisson(np.exp(logs)), "protein": proteins}
    return {name: pd.DataFrame(values, IDS, genes) for name, values in assays.items()}


@pytest.fixture(scope="module")
def classification():
    y = pd.Series(np.tile(["ill", "well"], SAMPLE_COUNT // 2), IDS, name="state")
    X = simulate_assays(1, [y == "ill"] * 2)
    X["protein"] = X["protein"].iloc[8:][::-1]
    return X, y, analyze(X, y, **OPTIONS)


def test_summary_has_blend_and_each_assay(classification):
    summary = classification[2].summary
    assert summary["method"].tolist() == ["best", "rna", "protein"]
    assert summary["samples"].tolist() == [48, 48, 40]
    assert summary["balanced_error"][0] <= 0.05
    assert classification[2].verdict.finding == "separable"


def test_assays_share_their_folds(classification):
    rna, protein = (r.predictions.set_index("sample") for r in classification[2].assays.values())
    assert protein["repeat1_fold"].equals(rna["repeat1_fold"][protein.index])


def test_saved_model_predicts_samples_that_lack_an_assay(classification, tmp_path):
    _, y, result = classification
    result.save(tmp_path)
    new = simulate_assays(2, [y == "ill"] * 2)
    new["rna"], new["protein"] = new["rna"].iloc[:40], new["protein"].iloc[20:]
    table = load_model(tmp_path).classify(new).to_frame().query("status == 'ok'")
    assert len(table) >= 44 and (table["predicted"] == y[table.index]).mean() >= 0.95
    assert set(table["assays"]) == {"rna", "rna,protein", "protein"}
    alone = result.assays["rna"].model.classify(new["rna"].iloc[:20]).probabilities
    np.testing.assert_allclose(result.model.classify({"rna": new["rna"][:20]}).probabilities, alone)


def test_depth_of_one_assay_changes_no_call(classification):
    X, _, result = classification
    deeper = result.model.classify(X | {"rna": 3 * X["rna"]})
    np.testing.assert_allclose(
        deeper.probabilities, result.model.classify(X).probabilities, atol=1e-6
    )


def test_complementary_assays_improve_regression():
    effects = np.random.default_rng(3).normal(size=(2, SAMPLE_COUNT))
    result = analyze(simulate_assays(3, effects), response=effects.sum(axis=0), **OPTIONS)
    r2 = result.summary["r2"]
    assert r2[0] > r2[1:].max() + 0.2
    assert result.verdict.figures["combining_helps"]
    # An interval that was calibrated without its fold has a width of that fold's own.
    table = result.predictions
    folds = result.assays["rna"].predictions["repeat1_fold"]
    widths = (table["high"] - table["low"]).round(6)
    assert widths.nunique() == 4 and (widths.groupby(folds).nunique() == 1).all()
    assert set(table["status"]) <= {"ok", "unlike_training"}


def test_responses_of_test_set_change_no_prediction():
    effects = np.random.default_rng(3).normal(size=(2, SAMPLE_COUNT))
    X, is_test = simulate_assays(3, effects), np.arange(SAMPLE_COUNT) < 12
    options = OPTIONS | {"methods": ["ridge"], "split": np.where(is_test, "test", "train")}
    first, second = (
        analyze(X, response=effects.sum(axis=0) + shift * is_test, **options).predictions
        for shift in (0, 3)
    )
    np.testing.assert_allclose(first[["predicted", "low"]], second[["predicted", "low"]])


def test_headline_names_assay_whose_batches_it_reports(classification):
    X, y, _ = classification
    batches = pd.Series(np.arange(SAMPLE_COUNT) // 16, IDS)
    verdict = analyze(X, y, batches=batches, methods=["mean_difference"], **OPTIONS).verdict
    assert verdict.headline.startswith(("In 'rna': ", "In 'protein': "))
    assert verdict.key_figure.basis == "cross-validation"


def test_noise_assay_does_not_harm_survival():
    rng = np.random.default_rng(4)
    risk = rng.normal(size=SAMPLE_COUNT)
    X = simulate_assays(4, [risk, 0 * risk])
    time = rng.exponential(np.exp(-2 * risk))
    result = analyze(X, time=time, event=np.arange(SAMPLE_COUNT) % 6 > 0, **OPTIONS)
    c_index = result.summary["c_index"]
    assert c_index[0] > c_index[1] - 0.02
    assert not result.verdict.figures["combining_helps"]
    assert np.corrcoef(result.model.classify(X).predicted, risk)[0, 1] > 0.8


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda X: {"rna": X["rna"]}, {}, "give 2 to 6"),
        (lambda X: {"../up": X["rna"], "b": X["protein"]}, {}, "must be a letter"),
        (lambda X: {"data": X["rna"], "b": X["protein"]}, {}, "reserved"),
        (lambda X: X, {"sensitivity": 0.9}, "cannot be combined"),
        (lambda X: X, {"groups": list(range(SAMPLE_COUNT))}, "must be a Series"),
        (lambda X: X | {"rna": X["rna"].to_numpy()}, {}, "must be a data frame"),
        (lambda X: {"a": X["rna"][:24], "b": X["rna"][24:]}, {}, "shares no sample"),
    ],
)
def test_analyze_rejects_invalid_assays(classification, change, options, message):
    X, y, _ = classification
    with pytest.raises(InputError, match=message):
        analyze(change(X), y, **options)


@pytest.mark.slow
def test_command_equals_analyze_and_predicts(classification, tmp_path, capfd):
    X, y, _ = classification
    y.to_csv(tmp_path / "sheet.csv", index_label="sample")
    inputs = ["--samples", str(tmp_path / "sheet.csv"), "--label", "state"]
    for name, frame in X.items():
        frame.T.to_csv(tmp_path / f"{name}.csv", index_label="gene")
        inputs += ["--assay", f"{name}={tmp_path / name}.csv"]
    output = tmp_path / "run"
    assert main(["run", *inputs, "--out", str(output)]) == 0
    assert "Combining the assays" in capfd.readouterr().out
    summary = pd.read_csv(output / "summary.tsv", sep="\t")
    pd.testing.assert_frame_equal(
        summary, analyze(X, y, cores=1).summary, atol=1e-5, check_dtype=False
    )
    assert (output / "protein" / "report.html").exists()

    assert not main(["predict", str(output), *inputs])
    printed = capfd.readouterr()
    predicted = pd.read_csv(io.StringIO(printed.out), sep="\t")
    assert len(predicted) == SAMPLE_COUNT and (predicted.predicted == predicted.label).mean() > 0.9
    assert "trained on these samples" in printed.err

    for path in output.glob("results/work/*/folds.npz"):  # so that the rule builds the folds
        path.unlink()
    assert main(["rerun", str(output), "--", "--forceall"]) == 0
    pd.testing.assert_frame_equal(pd.read_csv(output / "summary.tsv", sep="\t"), summary)
