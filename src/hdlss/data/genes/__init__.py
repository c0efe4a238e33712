"""Matching the genes of two files, whatever ids each uses.

`spelling` normalises rewritten ids, `tables` loads the ids of human and mouse genes, and `matching`
pairs two lists with both. `annotation` maps an array's probes to genes.
"""

from hdlss.data.genes.annotation import Annotation
from hdlss.data.genes.matching import GeneMatch, average_duplicates, match_genes

__all__ = ["Annotation", "GeneMatch", "average_duplicates", "match_genes"]
