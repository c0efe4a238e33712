"""A method with its preprocessing steps, grid and options. A Snakefile may import this: it loads
no NumPy.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from hdlss import methods

if TYPE_CHECKING:
    from hdlss.methods.contract import Model, Training

BEST = "best"  # the reserved name of the blend or the selected panel
PANEL = "panel"  # the reserved name of the pipeline that selects panels
CUSTOM = "custom"  # the method of a user's own classifier, which cannot be saved without pickle
Steps = list[tuple[str, dict[str, Any]]]  # each step's name and options, in order


@dataclass(frozen=True)
class PipelineSpec:
    """An unfitted pipeline. ``PipelineSpec(**vars(spec))`` survives a round trip through JSON."""

    name: str
    method: str
    grid: list[Any]  # [None] if there is nothing to tune
    units: str = "absolute"  # or "relative" to the method's unit, or "reciprocal"
    options: dict[str, Any] = field(default_factory=dict)
    steps: Steps = field(default_factory=lambda: [("standardize", {})])
    panel: int | str | None = None  # if the grid is of panel sizes: that of BEST, or "auto"

    @property
    def standardize(self) -> bool:
        """Whether the genes are scaled to unit SD."""
        return dict(self.steps)["standardize"].get("unit_sd", True)

    @property
    def uses_inner_products(self) -> bool:
        """Whether span coordinates can replace the genes."""
        linear = self.options.get("kernel", "linear") == "linear"
        return linear and methods.load_method(self.method).INNER_PRODUCTS

    def resolve_grid(self, training: Training) -> list[Any]:
        """Convert the grid from `units` to absolute values for `training`."""
        if self.units == "relative":
            unit = methods.load_method(self.method).unit(training, **self.options)
            return [unit * value for value in self.grid]
        return [1 / value for value in self.grid] if self.units == "reciprocal" else self.grid

    def fit(self, training: Training) -> list[Model]:
        """Fit a model for each grid value on `training`, to which the steps have been applied."""
        return methods.load_method(self.method).fit(
            training, self.resolve_grid(training), **self.options
        )
