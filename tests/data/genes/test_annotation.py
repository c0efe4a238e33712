import numpy as np
import pytest

from hdlss.data.genes import match_genes
from hdlss.data.readers import read_annotation
from hdlss.errors import InputError

PROBES = ["1_at", "2_at", "3_at", "4_at", "5_at"]
GENES = ["TP53", "TP53", "MYC", "", ""]
TABLES = {
    "two columns": "1_at,TP53\n2_at,TP53\n3_at,MYC\n4_at,A\n4_at,B\n5_at,\n",
    "genes first": "symbol;probe\nTP53;1_at\nTP53;2_at\nMYC;3_at\nA|B;4_at\nNA;5_at\n",
    "GEO": "^PLATFORM = GPL1\n!Platform_title = an array\n#ID = probe\n#Gene Symbol = \n"
    "!platform_table_begin\nID\tGene Title\tGene Symbol\tENTREZ_GENE_ID\n"
    "1_at\ttumor protein, p53\tTP53\t7157\n2_at\tp53\tTP53\t7157\n3_at\t5' end\tMYC\t4609\n"
    "4_at\tx /// y\tA /// B\t1 /// 2\n5_at\t\t---\t\n!platform_table_end\n",
    "assignments": "ID\tseqname\tgene_assignment\n1_at\tchr17\tNM_1 // TP53 // p53 // 17p // 7157\n"
    "2_at\tchr17\tNM_1 // TP53 // p53 /// NM_2 // TP53 // p53\n3_at\tchr8\tNM_3 // MYC // myc\n"
    "4_at\tchr1\tNM_4 // A // a /// NM_5 // B // b\n5_at\tchr1\t---\n",
}


@pytest.fixture
def read(tmp_path):
    def read(*texts):
        paths = [tmp_path / f"platform{k}.txt" for k in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        return read_annotation(paths)

    return read


@pytest.mark.parametrize("form", TABLES)
def test_map_probes_counts_ambiguous_probes(read, form):
    remarks = []
    assert read("q1,EGFR\nq2,KRAS\n", TABLES[form]).map_probes(PROBES, remarks) == GENES
    assert remarks[0].values == {"mapped_count": 3, "ambiguous_count": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1_at\n2_at\n", "two columns"),
        ("q1,EGFR\nq2,KRAS\n", "does not describe"),
        ("ID,start,end\n" + "".join(f"{p},1,2\n" for p in PROBES), "named for genes"),
        ("ID,symbol\n" + "".join(f"{p},---\n" for p in PROBES), "none of the probes"),
    ],
)
def test_unusable_annotation_is_rejected(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text).map_probes(PROBES, [])


def test_given_probes_are_averaged_under_their_known_gene(read):
    match = match_genes(PROBES, ["MYC", "ENSG00000141510"], annotation=read(TABLES["GEO"]))
    assert match.gather(np.array([[1, 3, 5, 7, 9]])).tolist() == [[5, 2]]


def test_model_of_probes_takes_genes_or_its_own_probes(read):
    annotation = read(TABLES["GEO"])
    match = match_genes(["MYC", "TP53"], PROBES, annotation=annotation)
    assert match.target.tolist() == [2, -1] and match.ambiguous == ["TP53"]
    assert match_genes(PROBES, PROBES, annotation=annotation).found.all()
