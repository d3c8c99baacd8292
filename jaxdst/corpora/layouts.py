"""The names of the files inside a corpus, packed or not. They use forward slashes."""

import re
from typing import Literal, NamedTuple


class Layout(NamedTuple):
    """Where a challenge keeps its dataset lists and each call's two files."""

    kind: Literal["dstc1", "dstc2"]
    config: str
    list_suffix: str
    calls: str
    log: str
    label: str


DSTC2 = Layout("dstc2", "scripts/config/", ".flist", "data/", "log.json", "label.json")
DSTC1 = Layout("dstc1", "config/", ".sessions", "", "dstc.log.json", "dstc.labels.json")
DSTC1_OFFICIAL = DSTC1._replace(config="install/config/", calls="data/")
LAYOUTS = (DSTC2, DSTC1_OFFICIAL, DSTC1)
"""One whose folder of lists ends like another's comes before it."""

SGD_SPLITS = {"sgd_train": "train", "sgd_dev": "dev", "sgd_test": "test"}
"""The folder of each of Schema-Guided Dialogue's datasets, in which its schema lies beside its dialogs."""
SGD_SCHEMA = "schema.json"


def stays_inside(name: str) -> bool:
    """Whether a relative name, on any system, cannot leave the folder that it is joined to."""
    return not re.search(r"^[/\\]|^\w:|(?:^|[/\\])\.\.(?:[/\\]|$)|\0", name)
