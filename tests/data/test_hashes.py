import hashlib
import os
import time

from hdlss.data import hashes


def test_hash_cache_detects_change_with_same_mtime(tmp_path, monkeypatch):
    monkeypatch.setattr(hashes, "TIMESTAMP_RESOLUTION", 0.02)
    digests, digest = [], hashlib.file_digest
    monkeypatch.setattr(hashlib, "file_digest", lambda *a: digests.append(a) or digest(*a))
    for content in (b"ill,well", b"well,ill"):
        (path := tmp_path / "sheet.csv").write_bytes(content)
        os.utime(path, (1e9, 1e9))
        time.sleep(0.05)
        assert {hashes.compute_sha256(path) for _ in range(3)} == {
            hashlib.sha256(content).hexdigest()
        }
    assert len(digests) == 2
