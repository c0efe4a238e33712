"""What the name of a row or column says about it."""

import re
from collections.abc import Sequence
from functools import lru_cache

from hdlss.data.readers.text import sample_evenly


def _compile_title_pattern(words: str, qualifiers: str) -> re.Pattern[str]:
    """Compile a pattern for titles made of one or more `words` and any `qualifiers`."""
    word, any_word = ("|".join(text.split()) for text in (words, f"{words} {qualifiers}"))
    return re.compile(f"(?:{any_word}){{0,3}}(?:{word})(?:{any_word}){{0,3}}")


_GENE_ID = _compile_title_pattern(
    """gene symbol hugo hgnc entrez ensembl probe probeset idref transcript tx refseq locus
    feature protein uniprot metabolite compound otu asv cpg ilmnid mirna peak
    lipid peptide analyte genes proteins metabolites compounds features lipids""",
    "id ids name names stable version external official tag accession ncbi",
)
_SAMPLE_ID = _compile_title_pattern(
    "sample specimen patient subject participant barcode", "id ids name names bcr number no code"
)
_ANY_ID = _compile_title_pattern(
    "id ids name names identifier accession rownames file filename", "unique"
)
_INDEX = _compile_title_pattern(r"idx index unnamed0 row rowid indexlevel0", "no nr num number")
_ABOUT_GENES = _compile_title_pattern(
    """description chr chrom chromosome seqnames contig start end stop strand length width position
    biotype gccontent basemean logfc log2fc log2foldchange foldchange logcpm aveexpr lfcse pvalue
    pval padj fdr qvalue mz retentiontime mapinfo annotation rt mass ccs cas kegg hmdb pubchem
    formula adduct""",
    "detection gene transcript exon effective eff adj type name id bp min max med average pep",
)
_ABOUT_SAMPLES = _compile_title_pattern(
    """class classes label labels target outcome response responder condition diagnosis phenotype
    genotype treatment treated disease status type subtype group groups grp cohort category cluster
    batch plate well lane flowcell slide chip site centre center study dataset split fold replicate
    rep order runid runno runnumber injection donor individual pair family age sex gender race
    ethnicity weight height bmi smoker smoking stage grade tissue dose time timepoint day days date
    year years month months visit survival event censored relapse recurrence death dead rin purity
    libsize librarysize sizefactor normfactors iscase casecontrol istumor istumour iscancer""",
    """sample patient cell cancer tumor tumour clinical run id no nr num number code coded name is
    at to of os pfs dfs rfs overall vital binary numeric sequencing extraction processing qc""",
)
_ENDPOINT = "os|dss|pfi|dfi|pfs|dfs|rfs|dmfs|mfs|surv|follow.?up"
_OF_ENDPOINT = r"time|stat(?:us)?|event|ind|days?|months?|years?|cens\w*"
_OUTCOME = re.compile(
    rf"[x_]*(?:[te][._])?(?:{_ENDPOINT})"
    rf"|[x_]*(?:{_ENDPOINT}|efs|ttr|fu)(?:[\W_]*(?:{_OF_ENDPOINT}))+\W*"
    r"|event|status|dead|death|died|relapse|recurrence|censor\w*"
    r"|(?:days|months|years|time)[ ._]to[ ._].*|.*(?:free|overall|specific).survival.*",
    re.IGNORECASE,
)
# A whole word, also within camel case.
_WORD = r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:{})(?![a-z]|(?<=[A-Z])[A-Z])"
_P_VALUE = re.compile(_WORD.format(r"[pq].?val(?:ue)?s?|p.?adj\w*|fdr|adj.?p|anova"))
_EFFECT = re.compile(
    _WORD.format(r"log\d*.?(?:fc|fold.?change)|fold.?change|base.?mean|lfcse|aveexpr|logcpm")
)
_MEASURE = re.compile(
    _WORD.format(
        r"ids?(?![\W_]*\d)|scores?|coverage|peptides?|psms?|mass|pi|mw|kda|weight|rt|m.?z|charge|ppm|length|size"
        "|percent|pct|ratio|max|min|total|sum|rank|sd|cv|rsd|stat|index|number|probability|cas"
    )
    + "|[#%]"
)
_AVERAGE = re.compile(_WORD.format(r"mean|avg|average|median|std?.?(?:dev|err)\w*|variance"))
_STATISTIC = re.compile(r"stat|statistics?|lod|l?loq|uloq|missing(?:data)?freq\w*|(?:log2?)?ratio")
_SHORT_STATISTIC = re.compile(r"[tbfzpqn]|lr|fc|sd|se|sem|std|cv|rsd|var|min|max|score|rank|vip")
_SUMMARY = re.compile(r"(?:grand|row|col|column)?(?:totals?|sums?|means?|average|median)")
_SPECTRA = _compile_title_pattern(
    "metabolite metabolites compound lipid biochemical binbase mz retentiontime retindex inchikey"
    " rt ccs adduct formula peptide analyte",
    "id name average quant row min",
)
_LABEL = re.compile(r"class|label|condition|diagnosis|phenotype|groups?|subtype")
_BATCH = _compile_title_pattern(
    "batch plate lane flowcell site centre center",
    "id no nr num number name sequencing seq extraction library processing",
)
# The rows in which HTSeq and STAR count the reads that no gene got, and NanoString's controls.
_UNASSIGNED = re.compile(
    r"(?:X?__)(?:no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|no_feature|too_low_aQual|not_aligned|alignment_not_unique"
    r"|N_(?:unmapped|multimapping|noFeature|ambiguous)|(?:POS_[A-F]|NEG_[A-H])(?:[(.][\d.]+[).])?"
)
_GENE_ACCESSION = re.compile(
    r"ENS[A-Z]*[GTP]\d{11}|FBgn\d{7}|WBGene\d{8}|A[Tt][1-5][Gg]\d{5}|[NX][MR]_\d{6}|cg\d{8}|ILMN_\d+"
    r"|A_\d\d_P\d+|.+_at$|[kdpcofgs]__|HMDB\d{5}|[OPQ]\d[A-Z\d]{3}\d\b|[a-z]{3}[-.](?:mi[rR]|let)[-.]"
    r"|[A-NR-Z]\d(?:[A-Z][A-Z\d]{2}\d){1,2}\b"
    r"|(?i:ACTB|GAPDH|TP53|EGFR|MYC|B2M|A1BG|A2M|RP[LS]\d+|ZNF\d+|SLC\d+A\d+)$"
)
_SAMPLE_ACCESSION = re.compile(
    r"GSM\d+|[SED]RR\d+|TCGA[-.]|GTEX[-.]|.+\.(?i:bam|cel|rcc|raw|mzml|mzxml|idat)|(?i:sample).?\d"
)
_FEATURE_NAME = re.compile(
    r"[\d.]+$|ERCC|AFFX|SIRV|\w+_(?:HUMAN|MOUSE)$|(?i:(?:nan?|[em]?[gy]fp|tdtomato|mcherry|cre|wpre|y_rna|others?"
    r"|metazoa_srp|un(?:classified|assigned|mapped|integrated|known))$|gene|marker|feature)"
)
_CONTROL_SAMPLE = re.compile(_WORD.format("blank|qc|pool(?:ed)?|ntc|control|ctrl|input|mock"))
# Genes of mammals and flies whose symbols read like annotation.
_GENE_SYMBOLS = frozenset({"GRP", "Grp", "IDS", "Ids", "ids", "rin", "Os"})
_UNIT = re.compile(r"(?<=\w\w) ?[(\[][^\d()\[\]]{1,7}[)\]]$")  # as in 'Age (years)'
_MAX_TITLE_LENGTH = 40


def normalize_name(name: str) -> str:
    """Return `name` without letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


@lru_cache(maxsize=1)  # a name is tested against several patterns in a row
def _normalize_title(name: str) -> str:
    return normalize_name(_UNIT.sub("", name)) if len(name) <= _MAX_TITLE_LENGTH else ""


def _matches_title(pattern: re.Pattern[str], name: str) -> bool:
    return pattern.fullmatch(_normalize_title(name)) is not None


def is_gene_id_title(name: str) -> bool:
    return _matches_title(_GENE_ID, name)


def is_sample_id_title(name: str) -> bool:
    return _matches_title(_SAMPLE_ID, name)


def is_id_title(name: str) -> bool:
    return is_gene_id_title(name) or is_sample_id_title(name) or _matches_title(_ANY_ID, name)


def is_index_title(name: str) -> bool:
    """Check whether `name` titles row names or row numbers, as in R, pandas or readr."""
    return name in ("", "X", "...1", "#", "No", "No.", "Nr", "Nr.") or _matches_title(_INDEX, name)


def is_label_title(name: str) -> bool:
    return _matches_title(_LABEL, name)


def is_batch_title(name: str) -> bool:
    return _matches_title(_BATCH, name)


def is_design_title(name: str) -> bool:
    return is_id_title(name) or normalize_name(name) in ("batch", "split", "replicate")


def is_gene_metadata_title(name: str) -> bool:
    return is_gene_id_title(name) or _matches_title(_ABOUT_GENES, name)


def is_sample_metadata_title(name: str) -> bool:
    return is_sample_id_title(name) or _matches_title(_ABOUT_SAMPLES, name)


def is_non_sample_title(name: str) -> bool:
    patterns = (_ANY_ID, _INDEX, _SUMMARY, _STATISTIC)
    return is_gene_metadata_title(name) or any(
        _matches_title(pattern, name) for pattern in patterns
    )


def is_statistic(name: str) -> bool:
    has_word = any(pattern.search(name) for pattern in (_P_VALUE, _EFFECT, _AVERAGE))
    return has_word or _matches_title(_STATISTIC, name)


def suggests_annotation(name: str) -> bool:
    """Check for a word such as 'score', or a name such as 't' or 'SD', which a sample may have."""
    return bool(_MEASURE.search(name)) or _matches_title(_SHORT_STATISTIC, name)


def find_statistics(ids: dict[int, str]) -> set[int]:
    """Find names such as 'w1_pval' and 'Mean of controls', unless most `ids` are averages."""
    tests = {k for k, name in ids.items() if _P_VALUE.search(name) or _EFFECT.search(name)}
    averages = {k for k, name in ids.items() if _AVERAGE.search(name)} - tests
    is_data = 2 * len(averages) + len(tests) > len(ids) and len(averages) > 3
    return tests if is_data else tests | averages


def has_test_results(titles: Sequence[str]) -> bool:
    """Check whether `titles` include both an effect size and a p value."""
    return all(any(map(pattern.search, titles)) for pattern in (_EFFECT, _P_VALUE))


def is_spectra_title(name: str) -> bool:
    """Check whether `name` titles the ids of a table of peaks."""
    return _matches_title(_SPECTRA, name)


def is_outcome_title(name: str) -> bool:
    return _OUTCOME.fullmatch(name) is not None


def is_unassigned(name: str) -> bool:
    return _UNASSIGNED.fullmatch(name) is not None


def is_total(name: str) -> bool:
    return not name[-1:].isdigit() and (is_unassigned(name) or _matches_title(_SUMMARY, name))


def is_non_gene_title(name: str) -> bool:
    if name[-1:].isdigit() and name[-2:] not in (" 0", ".0"):  # most genes, at no cost
        return False
    patterns = (_ABOUT_SAMPLES, _SAMPLE_ID, _ANY_ID, _INDEX, _SUMMARY)
    return name not in _GENE_SYMBOLS and (
        is_unassigned(name)
        or is_outcome_title(name)
        or any(_matches_title(p, name) for p in patterns)
    )


def is_feature_name(name: str) -> bool:
    """Check for a familiar accession, a mass, a reporter gene or a remainder of taxa."""
    return bool(_GENE_ACCESSION.match(name) or _FEATURE_NAME.match(name))


def is_sample_like(name: str) -> bool:
    return bool(_SAMPLE_ACCESSION.match(name) or _CONTROL_SAMPLE.search(name))


def are_gene_accessions(ids: Sequence[str]) -> bool:
    probe = sample_evenly(ids, 2_000)
    return sum(1 for i in probe if _GENE_ACCESSION.match(i)) > len(probe) / 100


def are_sample_accessions(ids: Sequence[str]) -> bool:
    probe = sample_evenly(ids, 100)
    return sum(1 for i in probe if _SAMPLE_ACCESSION.match(i)) > len(probe) / 2


def is_series_member(name: str, others: Sequence[str]) -> bool:
    """Check whether one of `others` differs from `name` only in digits, as M7 and M8 do."""
    return any(
        mask_digits(other) == mask_digits(name)
        for other in sample_evenly(others, 200)
        if other != name
    )


def mask_digits(name: str) -> str:
    """Replace each run of digits with 0, so that the names of a series become equal."""
    return re.sub(r"\d+", "0", name)


def find_name_indices(query: str, names: Sequence[str]) -> list[int]:
    """Find `query` in `names`: exactly, or else ignoring case, or else punctuation too."""
    if query in names:
        return [k for k, name in enumerate(names) if name == query]
    target = normalize_name(query)
    ends_in_digit = target[-1:].isdigit()
    candidates = [k for k, name in enumerate(names) if name[-1:].isdigit() <= ends_in_digit]
    candidates = [k for k in candidates if target and normalize_name(names[k]) == target]
    return [k for k in candidates if names[k].casefold() == query.strip().casefold()] or candidates
