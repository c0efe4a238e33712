"""Classes as the target of the statistical tests."""

from itertools import compress

import numpy as np

from hdlss.analysis.confounding.columns import Column
from hdlss.analysis.linear_models import encode_one_hot
from hdlss.analysis.targets.contract import Target, Wording
from hdlss.tasks.classification import Classification
from hdlss.utils.arrays import Ints, Mask
from hdlss.utils.text_format import format_quoted_list, quote_text

MIN_REDUNDANT_RECALL = 0.9  # the mean recall from a column alone, if it nearly restates the class


class ClassTarget(Target):
    task: Classification

    wording = Wording(
        noun="class",
        values="labels",
        subject="the classes are",
        association="the classes differ in",
        claim="the classes differ",
        signal="the difference between the classes",
        remedy="samples of different classes",
        model="classifier",
        result="error",
        statistic="AUC",
    )

    @property
    def levels(self) -> Ints:
        return self.y

    @property
    def level_names(self) -> list[str]:
        return [quote_text(name) for name in self.task.classes]

    def find_equivalent(self, codes: Ints) -> Mask:
        """Find the permutations that give the same partition, whatever its labels."""
        first_of_class = np.unique(self.y, return_index=True)[1][self.y]
        return (codes == codes[:, first_of_class]).all(axis=1)

    def is_separated_by(self, column: Column) -> bool:
        return bool(column.find_isolated_levels(self.y).any())

    def describe_separation(self, column: Column, value_name: str) -> tuple[str, list[str]]:
        classes = list(compress(self.task.classes, column.find_isolated_levels(self.y)))
        if classes == self.task.classes:
            return f"No two classes share {value_name}.", classes
        return f"No other class shares {value_name} with {format_quoted_list(classes)}.", classes

    def is_restated_by(self, column: Column) -> bool:
        return self.is_separated_by(column) or column.is_determined_by(self.y)

    def is_nearly_restated_by(self, column: Column) -> bool:
        fractions = encode_one_hot(column.levels).T @ (self.contrasts / np.bincount(self.y))
        return bool(fractions.max(axis=1).sum() / fractions.shape[1] >= MIN_REDUNDANT_RECALL)


TARGET = ClassTarget
