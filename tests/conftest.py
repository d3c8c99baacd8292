import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Workers and subprocesses inherit one cache, which is not the user's, and this Python's commands."""
    if not hasattr(config, "workerinput"):
        cache = tempfile.TemporaryDirectory(prefix="jaxdst-cache-")
        config.add_cleanup(cache.cleanup)
        os.environ["JAXDST_CACHE"] = cache.name
        os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])


@pytest.fixture(scope="session")
def shell():
    """Runs a command that must succeed, and returns what it printed."""

    def run(*command, **options):
        done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    return run


@pytest.fixture(scope="session")
def reference():
    """The folder that holds the corpora (data/*.tar.gz) and the official tools' outputs (golden/)."""
    folder = os.environ.get("JAXDST_REFERENCE")
    if not folder:
        pytest.skip("JAXDST_REFERENCE does not name the folder of corpora and golden files")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def dataroots(reference, tmp_path_factory):
    """Every reference archive, unpacked into a folder of its own."""
    folders = []
    for archive in sorted((reference / "data").glob("*.tar.gz")):
        folders.append(tmp_path_factory.mktemp("corpus"))
        with tarfile.open(archive) as tar:
            tar.extractall(folders[-1], filter="data")
    return folders
