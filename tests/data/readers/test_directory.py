"""A folder or a glob of files with a sample each."""

import gzip

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from hdlss.data.hashes import compute_sha256
from hdlss.data.readers import read_dataset
from hdlss.errors import InputError

COUNTS = {"a.1": (11, 21), "a.2": (12, 22), "b.1": (13, 23)}
SHEET = "id,class\nb.1,y\na.1,x\na.2,x\n"
HTSEQ = "G1\t{0}\nG2\t{1}\n__no_feature\t99\n"
# The file of each sample, what it holds, and what else the program leaves.
DIRECTORIES = {
    "HTSeq": ("{}.htseq.counts.txt.gz", HTSEQ, ["README.txt", "run.log"]),
    "HTSeq with names": ("{}.txt", "G1\tA\t{0}\nG2\t\t{1}\n__ambiguous\t\t9\n", [".DS_Store"]),
    "a folder each": ("{}/counts.tsv", "gene\tcount\nG1\t{0}\nG2\t{1}\n", ["MANIFEST.txt"]),
    "STAR": (
        "{}_ReadsPerGene.out.tab",
        "N_unmapped\t9\t9\t9\nG1\t{0}\t1\t2\nG2\t{1}\t1\t2\n",
        [f"{sample}_SJ.out.tab" for sample in COUNTS],
    ),
    "salmon": (
        "{}/quant.sf",
        "Name\tLength\tEffectiveLength\tTPM\tNumReads\nG1\t9\t8\t1\t{0}\nG2\t9\t8\t1\t{1}\n",
        ["a.1/cmd_info.json", "a.1/ambig_info.tsv"],
    ),
    "featureCounts": (
        "{}.txt",
        "# Program\nGeneid\tChr\tStart\tLength\tAligned.bam\nG1\t1\t5\t9\t{0}\nG2\tX\t5\t9\t{1}\n",
        [f"{sample}.txt.summary" for sample in COUNTS],
    ),
    "NanoString": (
        "{}.RCC",
        "<Lane_Attributes>\nID,1\nFovCount,555\n</Lane_Attributes>\n\n<Code_Summary>\n"
        "CodeClass,Name,Accession,Count\nPositive,POS_A(128),E1,900\nEndogenous,G1,NM_1,{0}\n"
        "Endogenous,G2,NM_2,{1}\n</Code_Summary>\n\n<Messages>\n</Messages>\n",
        [],
    ),
    "the Data Commons' miRNA": (
        "{}.mirnas.quantification.txt",
        "miRNA_ID\tread_count\treads_per_million_miRNA_mapped\tcross-mapped\n"
        "G1\t{0}\t0.5\tN\nG2\t{1}\t0.5\tY\n",
        [],
    ),
}


def write_sample_files(directory, name, content, others=()):
    for file, text in [
        *((name.format(sample), content.format(*counts)) for sample, counts in COUNTS.items()),
        *((other, "some words\n") for other in others),
    ]:
        (path := directory / file).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((gzip.compress if file.endswith(".gz") else bytes)(text.encode()))
    return directory


@pytest.mark.parametrize("kind", DIRECTORIES)
def test_directory_and_glob_give_same_matrix(tmp_path, write, kind):
    directory = write_sample_files(tmp_path / "run", *DIRECTORIES[kind])
    for matrix in (directory, directory / DIRECTORIES[kind][0].format("?.?")):
        data = read_dataset(matrix)
        assert (data.samples, data.genes) == (list(COUNTS), ["G1", "G2"])
        assert_array_equal(data.values, list(COUNTS.values()))
    assert read_dataset(directory, write("run/sheet.txt", SHEET)).columns["label"] == [*"xxy"]


def test_geo_file_names_match_accessions(tmp_path, write):
    for k in (1, 2, 3):
        write(f"raw/GSM10{k}_patient{k}_counts.txt", HTSEQ.format(k, 5))
    data = read_dataset(
        tmp_path / "raw", write("s.csv", "id,class\nGSM103,y\nGSM101,x\nGSM102,x\n")
    )
    assert (data.columns["label"], data.values[:, 0].tolist()) == ([*"xxy"], [1, 2, 3])


def test_genes_are_joined_by_id(tmp_path, write):
    write("run/a.txt", "G1\t1\nG2\t2\n")
    write("run/b.txt", "G3\t6\nG2\t5\nG1\t4\n")
    assert_array_equal(read_dataset(tmp_path / "run").values, [[1, 2, np.nan], [4, 5, 6]])
    write("run/ages.txt", "a\t50\nb\t61\n")
    with pytest.raises(InputError, match=r"ages\.txt shares no gene"):
        read_dataset(tmp_path / "run")


def test_absent_taxon_is_zero(tmp_path, write):
    top = "#mpa_v30\n#SampleID\tMetaphlan_Analysis\n"
    top += "#clade_name\tNCBI_tax_id\trelative_abundance\tadditional_species\n"
    write("run/a_profile.txt", top + "k__B\t2\t100.0\t\nk__B|p__A\t2|9\t100.0\t\n")
    write("run/b_profile.txt", top + "k__B\t2\t100.0\t\nk__B|p__C\t2|8\t100.0\tk__B|p__D,k__B\n")
    data = read_dataset(tmp_path / "run", write("s.csv", "id,class\na,x\nb,y\n"))
    assert (data.values.tolist(), data.columns["label"]) == (
        [[100, 100, 0], [100, 0, 100]],
        [*"xy"],
    )


def test_plates_with_other_genes_of_the_same_samples(tmp_path, write):
    top = "Well,Sample Name,Target Name,CT\n"
    write("run/1.csv", top + "1,a,G1,20\n2,a,ref,15\n3,b,G1,21\n4,b,ref,16\n")
    write("run/2.csv", top + "1,b,G2,31\n2,b,ref,17\n3,a,G2,Undetermined\n4,a,ref,15\n")
    data = read_dataset(tmp_path / "run")
    assert (data.samples, data.genes) == (["a", "b"], ["G1", "ref", "G2"])
    assert_array_equal(data.values, [[20, 15, np.nan], [21, 16.5, 31]])


def test_multiple_columns_per_file_require_values(tmp_path):
    directory = write_sample_files(
        tmp_path / "run", "{}.csv", "gene,red,green\nG1,1,{0}\nG2,2,{1}\n"
    )
    with pytest.raises(InputError, match="--values"):
        read_dataset(directory)
    assert_array_equal(read_dataset(directory, values="green").values, list(COUNTS.values()))


def test_directory_hash_depends_on_contents_and_names_only(tmp_path):
    directory = write_sample_files(tmp_path / "run", "{}.txt", HTSEQ, ["run.log"])
    before = compute_sha256(directory)
    directory = directory.rename(tmp_path / "moved")
    assert compute_sha256(directory) == before
    assert compute_sha256(directory / "*.txt") == before
    (directory / "b.1.txt").rename(directory / "b.2.txt")
    renamed = compute_sha256(directory)
    (directory / "b.2.txt").write_text(HTSEQ.format(1, 2))
    assert len({before, renamed, compute_sha256(directory)}) == 3
