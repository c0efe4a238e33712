"""Mutual exclusion of runs in one directory, also between hosts.

`flock` excludes processes on one host, and ends with its process. On some network file systems it
does not reach other hosts, so each run also keeps a lease: a file whose timestamp it renews.
"""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hdlss.errors import InputError

STATE_DIRECTORY = Path(".snakemake", "hdlss")
LEASE_SECONDS, RENEWAL_SECONDS = 90, 10  # an NFS client may cache a timestamp for 60 s


@contextmanager
def acquire_lock(directory: Path) -> Iterator[None]:
    """Hold `directory` during the block. Raise `InputError` if another run holds it."""
    (state_directory := directory.absolute() / STATE_DIRECTORY).mkdir(parents=True, exist_ok=True)
    with _lock_on_host(state_directory / "lock") as is_locked:
        lease = state_directory / f"{socket.gethostname()}.lease"
        if not is_locked:  # so leases must exclude the processes of this host too
            lease = lease.with_stem(f"{lease.stem}-{threading.get_native_id()}")
        with _hold_lease(lease):
            yield


@contextmanager
def _lock_on_host(path: Path) -> Iterator[bool]:
    """Yield whether the file system supports `flock`."""
    import fcntl  # Windows lacks it, and needs no lock to inspect or predict

    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_locked = True
        except BlockingIOError:
            raise InputError(
                f"another run holds the lock {path}; wait for it or use another directory"
            ) from None
        except OSError:
            is_locked = False
        yield is_locked


@contextmanager
def _hold_lease(lease: Path) -> Iterator[None]:
    """Create `lease` before looking for others, so that two runs never both proceed."""
    is_released = threading.Event()

    def renew_lease() -> None:
        while not is_released.wait(RENEWAL_SECONDS):
            with suppress(OSError):
                lease.touch()

    lease.touch()
    renewal = threading.Thread(target=renew_lease, daemon=True)
    renewal.start()
    try:
        now = lease.stat().st_mtime  # the file server's clock, which all hosts share
        for other in set(lease.parent.glob("*.lease")) - {lease}:
            with suppress(FileNotFoundError):
                if now - other.stat().st_mtime < LEASE_SECONDS:
                    raise InputError(
                        f"another run holds the lock {other}; if that run was killed, the lock "
                        f"expires within {LEASE_SECONDS} seconds"
                    )
        yield
    finally:
        is_released.set()
        renewal.join()
        lease.unlink(missing_ok=True)
