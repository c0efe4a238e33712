import pytest

from hdlss.data.genes.noun import select_feature_noun


@pytest.mark.parametrize(
    ("ids", "noun"),
    [
        (["TP53", "Actb", "x"], "gene"),
        (["ENSG00000141510.18", "1007_s_at"], "gene"),
        (["M1", "M2", "citrate", "s__Escherichia_coli"], "feature"),
    ],
)
def test_select_feature_noun(ids, noun):
    assert select_feature_noun(ids, {}) == noun
