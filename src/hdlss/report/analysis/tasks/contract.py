"""The interface through which the page of an analysis handles its task."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from hdlss.analysis.state import AnalysisState
from hdlss.analysis.tables import Columns
from hdlss.analysis.verdict import Verdict
from hdlss.utils.arrays import Ints


class SampleGroups(NamedTuple):
    """The groups by which figures colour and sort the samples, such as the classes."""

    title: str
    names: list[str]
    codes: Ints  # the group of each sample


class GeneGroup(NamedTuple):
    """Genes that the page lists under one heading."""

    heading: str
    rows: Ints  # of genes.tsv
    is_listed: bool = True  # False if the genes would be noise


@dataclass(frozen=True)
class TaskView(ABC):
    """A subclass also has a method ``plot_<name>(samples)`` for each of the task's own figures."""

    state: AnalysisState
    verdict: Verdict
    tables: dict[str, Columns]
    source: dict[str, str]  # the names of the input file and its columns

    model_noun: ClassVar[str] = "model"
    metrics: ClassVar[tuple[str, ...]]  # the columns of a table of results

    @property
    def target_columns(self) -> Columns:
        """The target as numbers, by role, where those should replace the sheet's text."""
        return {}

    @property
    @abstractmethod
    def title(self) -> str:
        """The title of the page."""

    @property
    @abstractmethod
    def chance_level(self) -> float:
        """The primary metric of a model without information."""

    @property
    @abstractmethod
    def sample_groups(self) -> SampleGroups:
        """The default colouring of the samples."""

    @property
    @abstractmethod
    def gene_groups(self) -> list[GeneGroup]:
        """The lists of leading genes."""
