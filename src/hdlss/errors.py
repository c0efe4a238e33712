"""The exceptions and warnings of hdlss."""

from collections.abc import Iterable


class InputError(ValueError):
    """Invalid input that the user can correct. The command prints it without a traceback."""


class ConfigError(InputError):
    """An invalid value at `path` in a config. A command reports `problem` under the flag's name."""

    def __init__(self, path: Iterable[object], problem: str) -> None:
        self.path, self.problem = list(map(str, path)), problem
        super().__init__(f"config{' at ' if self.path else ''}{'.'.join(self.path)}: {problem}")


class ConvergenceWarning(UserWarning):
    """A solver stopped short of its stated accuracy. In a workflow job this is an error."""


class SmallClassWarning(UserWarning):
    """Cross-validation shows that a classifier almost never predicts one class."""
