"""The roles of rows and columns: numbers that are not samples or features, under any name."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from hdlss.data.frames import read_frame_dataset
from hdlss.data.genes.tables import load_approved_symbols
from hdlss.errors import InputError

N, P = 16, 120
SEED_COUNT = 15
LETTERS = "ABCDEFGHIKLM"
GENES = {
    "accessions": [f"ENSG{j:011}" for j in range(P)],
    "symbols": [f"{LETTERS[j % 12]}{LETTERS[j // 12]}XK" for j in range(P)],
}
WORDS = [f"{a}{b}" for a in ("li", "ma", "no", "su") for b in ("ver", "ron", "del", "kin")]


def make_matrix(kind, seed=0, genes="symbols", samples=None):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.lognormal(3, 2.5, P) * rng.gamma(5, 0.2, (N, P)))
    values = {
        "counts": counts,
        "logs": np.log2(counts + 1.5).round(3),
        "intensities": (100 * (counts + rng.random((N, P)))).round(2),
    }[kind]
    return pd.DataFrame(values, samples or [f"s{i}" for i in range(N)], GENES[genes])


def make_survival(*titles):
    rng = np.random.default_rng(1)
    return dict(zip(titles, [rng.integers(30, 3_000, N), np.arange(N) % 3 // 2], strict=True))


@pytest.mark.parametrize("kind", ["counts", "logs", "intensities"])
@pytest.mark.parametrize("genes", GENES)
@pytest.mark.parametrize("titles", [("Tage", "verstorben"), ("fu_len", "d"), ("OS.time", "OS")])
@pytest.mark.parametrize("position", ["first", "last", "top", "bottom"])
def test_survival_is_not_a_gene(read, kind, genes, titles, position):
    frame = make_matrix(kind, genes=genes)
    survival = pd.DataFrame(make_survival(*titles), frame.index)
    parts = [survival, frame] if position in ("first", "top") else [frame, survival]
    table = pd.concat(parts, axis=1)
    sheet = pd.DataFrame({"class": [*"xy"] * 8}, frame.index).to_csv()
    data = read((table if position in ("first", "last") else table.T).to_csv(), sheet)
    assert data.genes == GENES[genes]
    assert_array_equal(data.values, frame)
    assert pd.DataFrame(data.sheet, frame.index).astype(float).eq(survival).all(axis=None)


def test_unlisted_symbol_beside_an_outcome_is_a_covariate(read):
    symbols = [s for s, *_ in load_approved_symbols("mouse").values() if s.isalpha()]
    frame = make_matrix("counts").set_axis(list(dict.fromkeys(symbols))[:P], axis=1)
    table = frame.assign(**make_survival("Tage", "event"), Class=[*"xy"] * 8)
    assert read(table.to_csv(), label="Class").genes == list(frame)


def test_outcome_titles_are_covariates_but_similar_names_are_genes(read):
    outcomes = ["OS_MONTHS", "DFS (days)", "t.rfs", "futime", "days_to_death", "Overall Survival"]
    likes = ["SURF1", "DFFA", "TTR_HUMAN", "EFS", "FOS", "OSM"]
    names = [*GENES["symbols"][:50], *outcomes, *GENES["symbols"][62:], *likes]
    data = read(make_matrix("logs").set_axis(names, axis=1).to_csv(), orientation="samples-in-rows")
    assert sorted(set(names) - set(data.genes)) == sorted(outcomes)


def test_months_among_logarithms(read):
    frame = make_matrix("logs").assign(Monate=np.linspace(3.3, 140.1, N), Class=[*"xy"] * 8)
    assert read(frame.to_csv(), label="Class").genes == GENES["symbols"]


@pytest.mark.parametrize("kind", ["counts", "logs", "intensities"])
@pytest.mark.parametrize("seed", range(5))
def test_no_sample_or_gene_of_a_clean_table_is_set_aside(read, kind, seed):
    frame = make_matrix(kind, seed, samples=WORDS)
    frame = frame[frame.mean().sort_values().index] if seed % 2 else frame
    frame.iloc[0] *= 50
    for table, orientation in ((frame, "samples-in-rows"), (frame.T, "genes-in-rows")):
        data = read(table.to_csv(), orientation=orientation)
        assert (data.samples, data.genes) == (WORDS, list(frame.columns))


def test_keep_and_ignore_override_inference(read):
    frame = make_matrix("logs").assign(platelets=range(150, 310, 10), Class=[*"xy"] * 8)
    assert "platelets" not in read(frame.to_csv(), label="Class").genes
    data = read(frame.to_csv(), label="Class", keep=["platelets"], ignore=["aaxk", "s3"])
    assert (data.genes, len(data.samples)) == ([*GENES["symbols"][1:], "platelets"], N - 1)
    with pytest.raises(InputError, match="no row or column 'platelet' to ignore; did you mean"):
        read(frame.to_csv(), label="Class", ignore=["platelet"])


def make_statistics(frame):
    rng = np.random.default_rng(2)
    t, p = rng.normal(0, 3, P).round(3), rng.random(P).round(4)
    return {
        "limma": {"logFC": t / 3, "AveExpr": frame.mean(), "t": t, "P.Value": p, "B": t - 2},
        "edgeR": {"logFC": t / 3, "F": t**2, "PValue": np.where(p < 0.1, "<0.001", p)},
        "means": {"Mean ill": frame[:8].mean(), "Mean well": frame[8:].mean(), "SD": frame.std()},
        "unknown": {"Wirkung": t, "Irrtum": p},
        "a length": {"bases": rng.integers(300, 9_000, P)},
    }


@pytest.mark.parametrize("kind", ["counts", "logs", "intensities"])
@pytest.mark.parametrize("extra", make_statistics(make_matrix("logs")))
@pytest.mark.parametrize("position", ["first", "last", "footer"])
@pytest.mark.parametrize("samples", [None, WORDS])
def test_statistics_are_not_samples(read, kind, extra, position, samples):
    frame = make_matrix(kind, genes="accessions", samples=samples)
    others = pd.DataFrame(make_statistics(frame)[extra], frame.columns)
    table = pd.concat([others, frame.T] if position == "first" else [frame.T, others], axis=1)
    data = read((table.T if position == "footer" else table).to_csv())
    assert data.samples == list(frame.index)


@pytest.mark.parametrize("betas", [True, False])
def test_interleaved_p_values_are_not_samples(read, betas):
    rng = np.random.default_rng(0)
    frame = make_matrix("intensities", genes="accessions").T
    frame[:] = rng.beta(0.6, 0.6, frame.shape) if betas else frame
    table = frame.join(frame.add_suffix(".1") * 0 + rng.beta(0.02, 2, frame.shape))
    data = read(table[[c for s in frame for c in (s, f"{s}.1")]].to_csv())
    assert data.samples == list(frame)


@pytest.mark.parametrize("sheet", [None, "id,class\n" + "".join(f"s{i},x\n" for i in range(N))])
def test_quantities_under_any_name_are_not_more_samples(read, sheet):
    raw = make_matrix("counts", genes="accessions").T
    both = raw.add_suffix("_roh").join(raw.add_suffix("_skaliert") / 7.3).to_csv()
    with pytest.raises(InputError, match=r"\('roh', 'skaliert'\).*--values"):
        read(both, sheet)
    assert_array_equal(read(both, sheet, values="roh").values, raw.T)
    assert read(both.replace("_roh", ""), sheet).samples == list(raw)
    eyes = raw.add_suffix("_left").join(
        make_matrix("counts", 1, "accessions").T.add_suffix("_right")
    )
    assert read(eyes.to_csv(), sheet).samples == list(eyes)


def test_outlying_sample_is_kept_for_prediction(read):
    frame = make_matrix("counts").astype(float)
    frame.loc["stranger"] = np.linspace(-2, 2, P)
    assert read(frame.to_csv(), known_genes=GENES["symbols"]).samples[-1] == "stranger"


@pytest.mark.parametrize("corner", ["gene", "SampleID"])
def test_corner_that_was_transposed_with_the_table(read, corner):
    transpose = (lambda frame: frame) if corner == "gene" else (lambda frame: frame.T)
    assert read(
        transpose(make_matrix("logs", genes="accessions")).to_csv(index_label=corner)
    ).genes[0] == ("ENSG00000000000")
    with pytest.raises(InputError, match="--orientation"):
        read(transpose(make_matrix("logs")).to_csv(index_label=corner))


def test_the_class_of_a_lipid_does_not_make_it_a_sample(read):
    table = make_matrix("intensities").T.assign(Class=["PC", "TG"] * (P // 2))
    with pytest.raises(InputError, match="--orientation"):
        read(table.to_csv(index_label="Name"))


@pytest.mark.parametrize(("kind", "code"), [("logs", 999), ("logs", -999), ("counts", -9999)])
def test_sentinel_becomes_nan(read, kind, code):
    frame = make_matrix(kind, genes="accessions")
    frame.iloc[3, 5] = code
    assert np.argwhere(np.isnan(read(frame.to_csv()).values)).tolist() == [[3, 5]]


def test_count_of_999_is_a_count(read):
    frame = make_matrix("counts", genes="accessions").clip(upper=999)
    assert_array_equal(read(frame.to_csv()).values, frame)


def draw_annotation(rng, length):
    """Draw one to three columns of numbers, under random names."""
    generators = [
        lambda: rng.integers(10 ** (digits := rng.integers(1, 8)), 10 ** (digits + 1), length),
        lambda: rng.permutation(length) + 1,
        lambda: rng.integers(0, rng.integers(2, 5), length),
        lambda: rng.uniform(0, 10 ** rng.integers(0, 4), length).round(rng.integers(1, 4)),
        lambda: rng.normal(rng.choice([0, 6, 70]), 2, length).round(3),
    ]
    styles = [str.lower, str.title, "{}_val".format, "my {}".format, "{}7".format]
    return {
        styles[rng.integers(5)]("".join(rng.choice([*"bcdfgkqxz"], 5))): generators[
            rng.integers(5)
        ]()
        for _ in range(rng.integers(1, 4))
    }


@pytest.mark.parametrize("axis", ["samples", "genes", "genes of a frame"])
@pytest.mark.parametrize("kind", ["counts", "logs", "intensities"])
def test_unknown_annotation_gives_the_clean_result_or_a_refusal(read, axis, kind):
    refusal_count = 0
    for seed in range(SEED_COUNT):
        rng = np.random.default_rng(seed)
        clean = make_matrix(kind, seed, rng.choice(list(GENES))).iloc[
            : rng.integers(6, N), : rng.integers(15, P)
        ]
        table = clean.T.copy() if axis == "samples" else clean.copy()
        columns = draw_annotation(rng, len(table))
        for name, cells in columns.items():
            table.insert(int(rng.integers(table.shape[1] + 1)), name, cells)

        def read_table(table=table, **options):
            if axis == "genes of a frame":
                return read_frame_dataset(
                    table, {"label": np.arange(len(table)) % 2}, None, None, **options
                )[0]
            orientation = "genes-in-rows" if axis == "samples" else "samples-in-rows"
            return read(table.to_csv(), orientation=orientation, **options)

        try:
            data = read_table()
        except InputError as error:
            assert "--keep" in str(error) and "--ignore" in str(error)
            refusal_count += 1
            kept = [name for name in clean if repr(name) in str(error)]
            data = read_table(ignore=list(columns), keep=kept)
        assert (data.samples, data.genes) == (list(clean.index), list(clean.columns)), seed
        assert_array_equal(data.values, clean)
    assert refusal_count < SEED_COUNT


def test_ambiguous_column_is_rejected_until_an_option_decides(read):
    frame = make_matrix("counts", genes="accessions")
    frame.insert(40, "Tage", frame.iloc[::-1, 3].to_numpy() + 30)
    with pytest.raises(InputError, match=r"'Tage'.* a feature or a covariate.*--keep.*--ignore"):
        read(frame.to_csv())
    assert "Tage" in read(frame.to_csv(), keep=["tage"]).genes
    assert "Tage" in read(frame.to_csv(), ignore=["Tage"]).sheet
    assert "Tage" in read(frame.to_csv(), covariates=["Tage"]).genes  # the analysis moves it
    with pytest.raises(InputError, match="no row or column 'Tag' to keep"):
        read(frame.to_csv(), keep=["Tag"])


def test_gene_symbol_among_clinical_columns_is_a_covariate(read):
    frame = make_matrix("intensities", genes="accessions")
    clinical = pd.DataFrame({"ER": [0, 1] * 8, "Grade": [1, 2, 3, 2] * 4}, frame.index)
    assert read(clinical.join(frame).to_csv()).genes == list(frame)


def test_repeated_titles_take_the_quantity_that_spans_them(read):
    raw = make_matrix("intensities", genes="accessions").T
    padding = "," * N
    top = (
        f",Normalized abundance{padding}Raw abundance{padding[1:]}\n,ill{padding}ill{padding[1:]}\n"
    )
    data = read(top + pd.concat([raw * 1.1, raw], axis=1).to_csv(index_label="Compound"))
    assert data.samples == list(raw)
    assert_array_equal(data.values, raw.T)


@pytest.mark.parametrize("shuffle", [False, True])
def test_counts_joined_with_betas_are_rejected(read, shuffle):
    counts, rng = make_matrix("counts", genes="accessions"), np.random.default_rng(0)
    betas = pd.DataFrame(rng.beta(0.5, 0.5, (N, 40)), counts.index).add_prefix("site")
    joined = (
        counts.join(betas).sample(frac=1, axis=1, random_state=0) if shuffle else counts.join(betas)
    )
    with pytest.raises(InputError, match="--assay"):
        read(joined.to_csv())


@pytest.mark.parametrize("name", ["<b>TP53</b>", "=1+1", "β-actin", "EGFP", "sp|P0DTC2|SPIKE"])
def test_irregular_gene_id_is_kept(read, name):
    frame = make_matrix("counts", genes="accessions").rename(columns={GENES["accessions"][0]: name})
    assert read(frame.T.to_csv()).genes == read(frame.to_csv()).genes == list(frame)


def test_measurements_within_a_block_of_annotation_are_covariates(read):
    frame = make_matrix("logs", genes="accessions")
    titles = ["IL-6 [ng/L]", "IL-8 [ng/L]", "IL-6/IL-8 ratio"]
    clinical = make_matrix("logs", 1).iloc[:, :3].set_axis(titles, axis=1)
    data = read(frame.assign(Age=range(50, 66)).join(clinical).assign(Sex=[*"fm"] * 8).to_csv())
    assert data.genes == list(frame) and set(titles) < set(data.sheet)


def test_table_of_annotation_alone_is_ambiguous(read):
    with pytest.raises(InputError, match=r"'Mascot score'.* a sample or annotation"):
        read("protein,Mascot score,NoPeptides\nP1,179.9,3\nP2,222.4,5\n")
