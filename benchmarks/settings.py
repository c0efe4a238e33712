"""The command line's options."""

from dataclasses import dataclass


@dataclass
class Settings:
    threads: int = 1
    timeout: float = 10.0  # seconds for one call of a peer
    verbose: bool = False

    @property
    def cpu_clock(self) -> bool:
        """Whether to measure CPU time, which on one thread equals the wall time of an idle
        machine.
        """
        return self.threads == 1


SETTINGS = Settings()
