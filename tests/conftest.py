import os
import tarfile
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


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
