import pytest

from hdlss.data.readers.gene_sets import read_gmt, read_weights
from hdlss.errors import InputError

WEIGHTS = {"ESR1": 0.5, "TP53": -1.25, "KRT5": 2e-3}


def read_signature(tmp_path, text):
    (path := tmp_path / "signature.csv").write_text(text, "utf-8")
    return read_weights(path, lambda ids: len(WEIGHTS.keys() & set(ids)))


@pytest.mark.parametrize(
    "text",
    [
        "ESR1,0.5\nTP53,-1.25\nKRT5,2e-3\n",
        "\ufeffgene;Weight\r\nESR1;0,5\r\nTP53;−1,25\r\nKRT5;0,002\r\n",
        '"","s1"\n"(Intercept)",3\n"ESR1",.5\n"TP53",-1.25\n"MYC",0\n"KRT5",0.002\n',
        "Cox coefficient\tp\tentrez\tsymbol\n0.5\t0.1\t2099\tESR1\n-1.25\t0.2\t7157\tTP53\n"
        "0.002\t0.3\t3852\tKRT5\n",
    ],
)
def test_read_weights_accepts_common_layouts(tmp_path, text):
    assert read_signature(tmp_path, text) == WEIGHTS


@pytest.mark.parametrize(
    "text", ["ESR1\nTP53\n", "ESR1,TP53,KRT5\n", "symbol,entrez\nESR1,2099\nTP53,7157\n"]
)
def test_read_weights_returns_none_for_plain_list(tmp_path, text):
    assert read_signature(tmp_path, text) is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gene,p\nESR1,0.1\nTP53,0.2\n", "name one column `weight`"),
        ("ESR1,1,2\nTP53,3,4\n", "name one column `weight`"),
        ("gene,weight\nESR1,1\nTP53,high\n", "weight of 'TP53' is 'high'"),
        ("gene,weight\nESR1,1\nESR1,2\n", "two different weights"),
    ],
)
def test_read_weights_rejects_ambiguous_file(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_signature(tmp_path, text)


def test_read_gmt_ignores_padding_and_duplicates(tmp_path):
    (path := tmp_path / "sets.gmt").write_bytes(
        b'\xef\xbb\xbf"a, b"\tx\tA\tB \tA\t\t\r\n\r\nc\t\tC\r\n'
    )
    assert read_gmt(path) == {"a, b": ["A", "B"], "c": ["C"]}


@pytest.mark.parametrize(
    ("text", "message"), [("a,x,A,B\n", "line 1"), ("", "no gene set"), ("a\t\tA\na\t\tB", "two")]
)
def test_read_gmt_rejects_invalid_file(tmp_path, text, message):
    (path := tmp_path / "sets.gmt").write_text(text)
    with pytest.raises(InputError, match=message):
        read_gmt(path)
