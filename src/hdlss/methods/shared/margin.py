"""What the support vector machine and the margin tree share: hyperplanes between classes."""

from functools import cached_property

import numpy as np

from hdlss.methods.shared.two_class import Dichotomy
from hdlss.solvers.basis import Basis, FeatureBasis, SampleBasis, build_kernel_basis
from hdlss.solvers.hinge import HingeProblem
from hdlss.utils.arrays import Floats


class MarginProblem:
    """The samples of a dichotomy, centred, in no more coordinates than there are samples."""

    def __init__(self, basis: Basis, dichotomy: Dichotomy) -> None:
        self.basis, self.dichotomy = basis, dichotomy
        self._is_tall = isinstance(basis, FeatureBasis) and basis.X.shape[1] < len(dichotomy.rows)
        self._has_all_rows = len(dichotomy.rows) == len(basis.squared_radii)

    def compute_gram(self) -> Floats:
        """Return the samples' inner products, which must not be modified."""
        if self._has_all_rows and isinstance(self.basis, SampleBasis):
            return self.basis.gram.T
        return self.basis.compute_gram_block(self.dichotomy.rows, self.dichotomy.rows)

    @cached_property
    def _local_basis(self) -> Basis:
        rows = self.dichotomy.rows
        if self._is_tall:
            points = self.basis.to_feature_basis().X[rows]
            return FeatureBasis(points - points.mean(axis=0))
        return build_kernel_basis(self.basis.compute_gram_block(rows, rows))[0]

    @cached_property
    def _span(self) -> FeatureBasis:
        return self._local_basis.to_feature_basis()

    @cached_property
    def hinge(self) -> HingeProblem:
        gram = self._local_basis.gram.T if isinstance(self._local_basis, SampleBasis) else None
        return HingeProblem(self._span.X, self.dichotomy.signs, gram)

    def convert_to_theta(self, coefs: Floats) -> Floats:
        """Convert the columns of `coefs` from the hinge problem's coordinates to θ."""
        return coefs if self._is_tall else self.combine_samples(self._span.export(coefs))

    def combine_samples(self, signed_duals: Floats) -> Floats:
        """Return the θ of Σ signed_duals_i x_i over these samples, for each column."""
        weights = np.zeros((len(self.basis.squared_radii), signed_duals.shape[1]))
        weights[self.dichotomy.rows] = signed_duals
        return self.basis.combine_samples(weights)

    def compute_balancing_offset(
        self, duals: Floats, full_decisions: Floats, decisions: Floats, optimism: float = 1.0
    ) -> float:
        """Compute the intercept offset that balances a rule with these `decisions`.

        The rule is the machine with `duals` and `full_decisions`, or a sparser version that retains
        the fraction `optimism` of its self-influence.
        """
        dichotomy = self.dichotomy
        # The optimum fixes only the sum of the duals over duplicates.
        duals = dichotomy.share_among_duplicates(duals)
        # The hinge has curvature only at 1, so smooth it by the inverse distance from the margin.
        strength = duals + 0.01 * dichotomy.weights * duals.sum() / dichotomy.weights.sum()
        curvature = strength / (np.abs(dichotomy.signs * full_decisions - 1) + 0.01)
        signed_duals = optimism * dichotomy.signs * duals
        basis = self.basis if self._has_all_rows else self._local_basis
        return dichotomy.compute_balancing_offset(
            basis, decisions, signed_duals, curvature, ridge=1.0, max_drop=1.0
        )
