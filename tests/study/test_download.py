import hashlib
import io
import json
import shutil
import ssl
import subprocess
import time
import zipfile

import numpy as np
import pytest
import yaml
from server_support import make_response, reserve_closed_port, run_server
from support import ROOT, public_data
from workflow_support import pack_like_uci, simulate_uci_files

from hdlss.errors import InputError
from hdlss.study.download import obtain_dataset
from hdlss.study.public import read_public_dataset

FILES = simulate_uci_files()
TAR, ZIP, HASHES = pack_like_uci(FILES)
PAGE = b"<!DOCTYPE html><html>Sorry</html>"
UNUSED = "http://127.0.0.1/never-asked.zip"


def obtain_rnaseq(data, *urls, hashes=HASHES, offline=False):
    return obtain_dataset("rnaseq", data, list(urls), hashes, offline, timeout=0.3)


def read_files(data):
    return {path.name: path.read_bytes() for path in data.rglob("*") if path.is_file()}


RECOVERABLE = {
    "zip": [make_response(ZIP)],
    "tar.gz": [make_response(TAR)],
    "no Content-Length": [make_response(ZIP, length=False)],
    "502 first": [make_response(b"", 502), make_response(ZIP)],
    "cut off first": [make_response(ZIP, cut=True), make_response(ZIP)],
    "zip cut off unannounced": [make_response(ZIP, length=False, cut=True), make_response(ZIP)],
    "tar cut off unannounced": [make_response(TAR, length=False, cut=True), make_response(TAR)],
    "stall first": [make_response(ZIP, stall=True), make_response(ZIP)],
    "page first": [make_response(PAGE), make_response(ZIP)],
}


@pytest.mark.parametrize("case", RECOVERABLE)
def test_download_recovers_from_transient_failure(tmp_path, case):
    with run_server(*RECOVERABLE[case]) as server:
        assert obtain_rnaseq(tmp_path, server.url)["origin"] == server.url
    assert server.requests == len(RECOVERABLE[case])
    assert read_files(tmp_path) == FILES


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (make_response(ZIP, cut=True), "cut off"),
        (make_response(ZIP, length=False, cut=True), "cut off"),
        (make_response(b"", 502), "HTTP 502"),
        (make_response(b"", 404), "HTTP 404"),
        (make_response(ZIP, stall=True), "stalled"),
        (make_response(PAGE), "no zip or tar"),
    ],
)
def test_persistent_failure_is_recorded_and_leaves_no_file(tmp_path, response, cause):
    with run_server(response) as server:
        source = obtain_rnaseq(tmp_path, server.url)
    assert source["origin"] is None
    assert cause in source["cause"]
    assert read_files(tmp_path) == {}


def test_second_url_follows_refused_connection(tmp_path):
    with reserve_closed_port() as (dead, _), run_server(make_response(TAR)) as server:
        assert obtain_rnaseq(tmp_path, dead, server.url)["origin"] == server.url


def test_wrong_hash_raises_unless_another_url_delivers(tmp_path):
    other = pack_like_uci({**FILES, "labels.csv": b"changed"})[1]
    with run_server(make_response(other)) as first, run_server(make_response(ZIP)) as second:
        with pytest.raises(InputError, match=r"wrong hash: labels\.csv"):
            obtain_rnaseq(tmp_path, first.url)
        assert read_files(tmp_path) == {}
        assert obtain_rnaseq(tmp_path, first.url, second.url)["origin"] == second.url
    assert read_files(tmp_path) == FILES


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_is_honoured(tmp_path, status):
    start = time.monotonic()

    def respond(handler):
        if time.monotonic() - start < 2:
            return make_response(b"", status, headers={"Retry-After": "2"})(handler)
        return make_response(ZIP)(handler)

    with run_server(respond) as server:
        assert obtain_rnaseq(tmp_path, server.url)["origin"] == server.url
    assert server.requests == 2


def test_interrupted_transfer_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr("hdlss.study.download.CHUNK_SIZE", 100)
    offsets = []

    def send_range(handler):
        offsets.append(int(handler.headers["Range"].removeprefix("bytes=").rstrip("-")))
        make_response(ZIP[offsets[-1] :], 206)(handler)

    with run_server(make_response(ZIP, cut=True), send_range) as server:
        obtain_rnaseq(tmp_path, server.url)
    assert offsets == [pytest.approx(len(ZIP) // 2, abs=100)]
    assert read_files(tmp_path) == FILES


@pytest.mark.parametrize(
    "body", [b"Service unavailable", b"\xef\xbb\xbf" + PAGE, b"1,M,2", b""], ids=repr
)
def test_bad_bare_file_falls_back(tmp_path, body):
    content = b"1,M,2.5\n"
    hashes = {"wdbc.data": hashlib.sha256(content).hexdigest()}
    with (
        run_server(make_response(body, length=False)) as first,
        run_server(make_response(content)) as second,
    ):
        urls = [server.url.replace("archive.zip", "wdbc.data") for server in (first, second)]
        failed = obtain_dataset("breast_cancer", tmp_path, urls[:1], hashes, False, 5)
        delivered = obtain_dataset("breast_cancer", tmp_path, urls, hashes, False, 5)
    assert (failed["origin"], delivered["origin"]) == (None, urls[1])


def test_only_named_members_are_extracted(tmp_path):
    archive = pack_like_uci({**FILES, "notes.txt": b"x", "../outside.txt": b"x"})[1]
    with run_server(make_response(archive)) as server:
        obtain_rnaseq(tmp_path / "data", server.url)
    assert read_files(tmp_path) == FILES


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_untrusted_certificate_is_refused(tmp_path):
    pem = tmp_path / "self-signed.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=127.0.0.1"
    subprocess.run([*make.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    with run_server(make_response(ZIP), tls=tls) as server:
        assert "certificate" in obtain_rnaseq(tmp_path / "data", server.url)["cause"]
    assert server.requests == 0


@pytest.mark.parametrize(
    ("name", "archive"),
    [
        ("gene+expression+cancer+rna+seq.zip", ZIP),
        ("gene expression cancer rna seq (1).zip", ZIP),
        ("TCGA-PANCAN-HiSeq-801x20531.tar.gz", TAR),
    ],
    ids=["zip", "renamed zip", "tar.gz"],
)
def test_supplied_archive_is_used_and_kept(tmp_path, name, archive):
    (tmp_path / name).write_bytes(archive)
    with run_server(make_response(ZIP)) as server:
        assert name in obtain_rnaseq(tmp_path, server.url)["origin"]
    assert server.requests == 0
    assert read_files(tmp_path) == {**FILES, name: archive}


@pytest.mark.parametrize(
    ("archive", "message"),
    [(ZIP[:-500], "cut off"), (pack_like_uci(simulate_uci_files(seed=1))[1], "wrong hash")],
    ids=["damaged", "other data"],
)
def test_bad_supplied_archive_raises_and_is_kept(tmp_path, archive, message):
    name = "gene+expression+cancer+rna+seq.zip"
    (tmp_path / name).write_bytes(archive)
    with pytest.raises(InputError, match=message):
        obtain_rnaseq(tmp_path, UNUSED, offline=True)
    assert read_files(tmp_path) == {name: archive}


def test_offline_sends_no_request(tmp_path):
    with run_server(make_response(ZIP)) as server:
        assert obtain_rnaseq(tmp_path, server.url, offline=True)["origin"] is None
    assert server.requests == 0


@pytest.mark.parametrize("zipped", [True, False])
def test_sklearn_breast_cancer_equals_pinned_file(tmp_path, zipped):
    body = public_data("wdbc", "wdbc.data").read_bytes()
    if zipped:
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            archive.writestr("wdbc.data", body)
        body = buffer.getvalue()
    config = yaml.safe_load((ROOT / "config" / "config.yaml").read_text())
    pinned = config["downloads"]["breast_cancer"]["sha256"]
    record, read = tmp_path / "breast_cancer" / "source.json", {}
    with run_server(make_response(body)) as server:
        url = server.url if zipped else server.url.replace("archive.zip", "wdbc.data")
        for offline in (True, False):
            source = obtain_dataset("breast_cancer", tmp_path, [url], pinned, offline, timeout=5)
            record.write_text(json.dumps(source))
            read[source["origin"]] = read_public_dataset("breast_cancer", record)
    copy, original = read[None], read[url]
    np.testing.assert_array_equal(copy.values, original.values)
    assert copy.columns == original.columns
