import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import pytest

from jaxdst.corpora import download as module
from jaxdst.corpora.corpus import read
from jaxdst.corpora.download import download
from tests.corpora.samples import dstc2_files, packed, refusal

TRAINDEV = dstc2_files("dstc2_train", calls=["day0/call-c"]) | dstc2_files("dstc2_dev")
LOG = "data/day1/call-a/log.json"


@pytest.fixture
def site(tmp_path):
    site = tmp_path / "site"
    site.mkdir()
    packed(site / "dstc2_traindev.tar.gz", TRAINDEV)
    packed(site / "dstc2_test.tar.gz", dstc2_files("dstc2_test", None))
    packed(
        site / "dstc3_seed.tar.gz", dstc2_files("dstc3_seed", None) | {"scripts/config/ontology_dstc3.json": {"a": []}}
    )
    packed(site / "dstc3_test.tar.gz", dstc2_files("dstc3_test", None))
    return site


@pytest.fixture
def mishaps():
    """What goes wrong with each next request: a status, "silence", or a body that is "cut" short."""
    return []


@pytest.fixture
def url(site, mishaps, tmp_path, monkeypatch):
    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            mishap = mishaps.pop(0) if mishaps else None
            if mishap is None:
                super().do_GET()
            elif mishap == "silence":
                self.rfile.read()  # Until the client hangs up.
            elif mishap == "cut":
                self.send_response(200)
                self.send_header("Content-Length", "100000")
                self.end_headers()
                self.wfile.write(b"x" * 5000)
            else:
                self.send_error(mishap)

    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    monkeypatch.setenv("JAXDST_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def cached(tmp_path):
    return sorted(path.name for path in (tmp_path / "cache" / "corpora").iterdir())


def test_downloads_are_what_later_reads_use(url, site):
    folders = download("dstc2", url) + download("dstc3", url)
    assert [folder.name for folder in folders] == ["dstc2_traindev", "dstc2_test", "dstc3_seed", "dstc3_test"]
    assert list(read("dstc2_dev")) == list(read("dstc2_dev", site))
    assert list(read("dstc2_test").ontology.slots) == ["food", "area"]
    assert list(read("dstc3_test").ontology.slots) == ["a"]
    assert b"\n" not in (folders[0] / LOG).read_bytes()


def test_a_second_run_fetches_only_what_is_missing(url, site, tmp_path):
    (site / "dstc2_test.tar.gz").rename(site / "aside")
    assert "dstc2_test.tar.gz: cannot be downloaded: 404" in refusal(lambda: download("dstc2", url))
    assert cached(tmp_path) == ["dstc2_traindev"]
    (site / "aside").rename(site / "dstc2_test.tar.gz")
    (site / "dstc2_traindev.tar.gz").unlink()
    download("dstc2", url)
    assert cached(tmp_path) == ["dstc2_test", "dstc2_traindev"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({name: content for name, content in TRAINDEV.items() if name != LOG}, f"{LOG} is absent"),
        (TRAINDEV | {LOG: '{"turns": ['}, f"{LOG}: not valid"),
        (dstc2_files("dstc2_dev"), "it lists no calls of dstc2_train"),
        (TRAINDEV | {"../escaped.json": {}}, "the member '../escaped.json' reaches outside"),
        (TRAINDEV | {"scripts/config/dstc2_dev.flist": "../../a"}, "scripts/config/dstc2_dev.flist: line 1"),
    ],
)
def test_a_wrong_archive_leaves_nothing(url, site, tmp_path, files, cause):
    packed(site / "dstc2_traindev.tar.gz", files)
    assert refusal(lambda: download("dstc2", url)).startswith(f"{url}dstc2_traindev.tar.gz: {cause}")
    assert cached(tmp_path) == []


def test_a_truncated_or_oversized_download_leaves_nothing(url, site, tmp_path, monkeypatch):
    archive = site / "dstc2_traindev.tar.gz"
    archive.write_bytes(archive.read_bytes()[:400])
    assert "truncated" in refusal(lambda: download("dstc2", url))
    monkeypatch.setattr(module, "MAX_ARCHIVE_BYTES", 100)
    assert "over the limit" in refusal(lambda: download("dstc2", url))
    assert cached(tmp_path) == []


def test_an_unknown_corpus_and_an_unusable_cache(url, tmp_path):
    assert "choose dstc2 or dstc3" in refusal(lambda: download("dstc1", url))
    (tmp_path / "cache").write_text("a file")
    assert "JAXDST_CACHE" in refusal(lambda: download("dstc2", url))


@pytest.mark.parametrize("mishap", [503, 429, "cut", "silence"])
def test_a_passing_failure_is_tried_again(url, site, mishaps, mishap, monkeypatch):
    monkeypatch.setattr(module, "TIMEOUT_SECONDS", 1)
    mishaps.append(mishap)
    download("dstc2", url)
    assert list(read("dstc2_dev")) == list(read("dstc2_dev", site))


@pytest.mark.parametrize(("status", "tries"), [(503, 1 + module.RETRIES), (404, 1)])
def test_a_lasting_failure_is_reported(url, mishaps, status, tries, tmp_path):
    mishaps += [status] * 10
    assert f"cannot be downloaded: {status}" in refusal(lambda: download("dstc2", url))
    assert (10 - len(mishaps), cached(tmp_path)) == (tries, [])
