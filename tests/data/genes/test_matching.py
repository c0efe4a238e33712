import numpy as np
import pytest

from hdlss.data.genes import match_genes, matching
from hdlss.data.genes.tables import load_approved_symbols


def match_pairs(given, known, *aliases):
    match = match_genes(given, known, *aliases)
    return {i: known[j] for i, j in zip(given, match.target, strict=True) if j >= 0}


@pytest.mark.parametrize(
    ("given", "known"),
    [
        ("HLA.A", "HLA-A"),
        ("X1007_s_at", "1007_s_at"),
        ("ENSG00000141510.18", "ENSG00000141510.3"),
        ("ENSG00000141510.18|TP53", "ENSG00000141510"),
        ("NEW1_ENSG00000999999", "NEW1"),
        ("NEW1|99999999", "NEW1"),
        ("TP53 (7157)", "ENSG00000141510"),
        ("7157", "TP53"),
        ("7157.0", "ENSG00000141510.18"),
        ("SEPT2", "SEPTIN2"),
        ("NEDD5", "SEPT2"),
        ("C1ORF43", "C1orf43"),
        ("hla_a", "HLA-A"),
        ("2-Sep", "SEPT2"),
        ("2021-09-02", "ENSG00000168385"),
        ("ENSMUSG00000059552.13", "Trp53"),
        ("Sept2", "Septin2"),
    ],
)
def test_two_ids_of_one_gene_match_both_ways(given, known):
    assert match_pairs([given, "OTHER1"][: 2 - given.islower()], ["MYC", known]) == {given: known}
    assert match_pairs(["MYC", known], [given]) == {known: given}


@pytest.mark.parametrize(
    ("given", "known"),
    [("Actb", "ACTB"), ("TP53", "TP63"), ("ENSG00000141510", "MYC"), ("k|a", "k|b"), ("", "")],
)
def test_other_genes_do_not_match(given, known):
    assert match_pairs([given], [known]) == {}


def test_row_numbers_are_not_entrez_ids():
    symbols = sorted({genes[0] for genes in load_approved_symbols("human").values()})[:3000]
    assert match_pairs([str(k) for k in range(1, 3000)], symbols) == {}
    assert match_pairs([str(k) for k in range(1, 3000, 2)], symbols) == {}
    assert match_pairs(["1", "2", "3"], ["a", "b"], {}, {"entrez": ["1", "2"]}) == {}


def test_approved_symbol_is_not_taken_for_a_gene_that_once_had_it():
    assert match_pairs(["LOR", "MARS"], ["LORICRIN", "MARS1"]) == {
        "LOR": "LORICRIN",
        "MARS": "MARS1",
    }
    assert load_approved_symbols("human")["HTT"] == ("HTT",)  # once a name of SLC6A4


def test_other_columns_of_ids_count_on_both_sides():
    assert match_pairs(["NEW1", "b"], ["e1", "e2"], {}, {"symbol": ["NEW1", ""]}) == {"NEW1": "e1"}
    assert match_pairs(["p1"], ["ENSG00000141510"], {"symbol": ["TP53"]}) == {
        "p1": "ENSG00000141510"
    }


def test_column_of_chromosomes_matches_nothing():
    chromosomes = {"chr": ["chr1"] * 20 + ["chrY"]}
    given, known = ([f"{side}{k}" for k in range(21)] for side in "ab")
    match = match_genes(given, known, chromosomes, chromosomes)
    assert not match.found.any() and not match.ambiguous


@pytest.mark.parametrize(
    ("given", "known", "ambiguous"),
    [
        (["DIFF6"], ["SEPTIN1", "SEPTIN2"], ["DIFF6"]),
        (["SEPT2", "NEDD5"], ["SEPTIN2"], ["NEDD5", "SEPT2"]),
        (["2-Mar"], ["MARCH2", "MARC2"], ["2-Mar"]),
        (["2-Mar", "2-Mar"], ["2-Mar"], ["2-Mar"]),
        (["DIFF6"], ["SEPTIN2"], ["DIFF6"]),
    ],
)
def test_ambiguous_ids_are_left_out_and_counted(given, known, ambiguous):
    match = match_genes(given, known)
    assert match.ambiguous == ambiguous and not match.found.any()
    assert (match.remarks[-1].kind, match.remarks[-1].values) == (
        "ambiguous_genes",
        {"count": len(ambiguous)},
    )


def test_gather_reorders_and_averages_duplicates():
    match = match_genes(["b", "x", "a", "b"], ["a", "b", "c"])
    gathered = match.gather(np.array([[1, 9, 5, 3], [np.nan, 9, 6, 4]]))
    np.testing.assert_array_equal(gathered, [[5, 2, np.nan], [6, 4, np.nan]])
    assert match.unmatched_count == 1


@pytest.mark.parametrize("given", ["ENSG00000002586", "CD99"])
@pytest.mark.parametrize("row", [[8, 0], [0, 8]])
def test_y_copy_is_not_averaged_with_its_gene(given, row):
    match = match_genes([given, given], ["ENSG00000002586.20", "ENSG00000002586.20_PAR_Y"])
    assert match.gather(np.array([row])).tolist() == [[8, 0]] and match.found.all()


def test_y_copy_is_not_averaged_without_known_copy():
    match = match_genes(["ENSG00000002586"] * 2, ["CD99"])
    assert match.gather(np.array([[8, 0], [0, 6]])).tolist() == [[8], [6]]


def test_gene_tables_are_loaded_lazily(monkeypatch):
    monkeypatch.setattr(matching, "load_approved_symbols", None)
    assert len(match_pairs(["TP53", "HLA.A", "extra"], ["TP53", "HLA-A"])) == 2
    assert len(match_pairs(["TP53"], ["TP53", "MYC"])) == 1


def test_the_order_of_the_ids_changes_no_match():
    rng = np.random.default_rng(0)
    names = [name for name in load_approved_symbols("human") if not name.isdecimal()][:3000]
    given, known = (rng.choice(names, 700, replace=False).tolist() for _ in range(2))
    matched = match_pairs(given, known)
    assert matched == match_pairs(given[::-1], known[::-1])
    assert len(set(matched.values())) == len(matched) > len(set(given) & set(known))
