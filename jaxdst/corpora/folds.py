"""Fixed splits of a corpus."""

import zlib

from jaxdst.dialog.turns import Dialog


def fold_of(dialog: Dialog, folds: int) -> int:
    """Depends on the dialog's id alone, so a split stays the same whatever else is in the corpus."""
    return zlib.crc32(dialog.id.encode()) % folds
