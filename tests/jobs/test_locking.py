import errno
import fcntl
import os
import time

import pytest

from hdlss.errors import InputError
from hdlss.jobs import locking
from hdlss.jobs.locking import LEASE_SECONDS, STATE_DIRECTORY, acquire_lock


def assert_locked(directory):
    with pytest.raises(InputError, match="another run holds the lock"), acquire_lock(directory):
        pass


def test_lock_excludes_this_host_until_it_is_released(tmp_path):
    with acquire_lock(tmp_path):
        assert_locked(tmp_path)
    with acquire_lock(tmp_path):
        assert_locked(tmp_path)


def test_lock_excludes_another_host_where_flock_is_local(tmp_path, monkeypatch):
    monkeypatch.setattr(fcntl, "flock", lambda *_: None)
    with acquire_lock(tmp_path):
        monkeypatch.setattr("socket.gethostname", lambda: "other")
        assert_locked(tmp_path)


def test_lock_excludes_this_host_where_flock_is_unsupported(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", fail)
    with acquire_lock(tmp_path):
        monkeypatch.setattr("threading.get_native_id", lambda: 1)
        assert_locked(tmp_path)


def test_lease_of_a_killed_run_on_another_host_expires(tmp_path):
    (lease := tmp_path / STATE_DIRECTORY / "other.lease").parent.mkdir(parents=True)
    lease.touch()
    assert_locked(tmp_path)
    os.utime(lease, (0, time.time() - LEASE_SECONDS - 1))
    with acquire_lock(tmp_path):
        assert_locked(tmp_path)


def test_lease_is_renewed_while_it_is_held(tmp_path, monkeypatch):
    monkeypatch.setattr(locking, "RENEWAL_SECONDS", 0.01)
    with acquire_lock(tmp_path):
        [lease] = (tmp_path / STATE_DIRECTORY).glob("*.lease")
        os.utime(lease, (0, 0))
        time.sleep(0.3)
        assert lease.stat().st_mtime > 0
