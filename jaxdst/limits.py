"""Sizes past which input is refused. All sit far above real use; docs/limits.md lists them."""

from jaxdst.errors import JaxdstError

MAX_ACT_CHARACTERS = 10_000
MAX_HYPOTHESES = 1_000
MAX_TURNS = 100_000
MAX_SLOTS = 256
MAX_VALUES_AT_ONCE = 16
MAX_DIALOG_BYTES = 64 << 20
MAX_YAML_BYTES = 4 << 20
MAX_SCHEMA_PARTS = 100_000
MAX_SCHEMA_DEPTH = 32
MAX_MODEL_BYTES = 256 << 20
MAX_TRACK_FILE_BYTES = 4 << 30
MAX_ARCHIVE_BYTES = 4 << 30
MAX_ARCHIVE_MEMBERS = 500_000


def check_range(name: str, value: float, low: float, high: float) -> None:
    """Whole-number bounds call for a whole number."""
    whole = isinstance(low, int)
    if not isinstance(value, int if whole else int | float) or not low <= value <= high:
        raise JaxdstError(f"{name} must be a {'whole ' * whole}number from {low:,} to {high:,}, not {value!r:.40}")
