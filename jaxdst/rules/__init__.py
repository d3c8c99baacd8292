"""The challenges' rule trackers, in plain Python."""

from jaxdst.rules.baseline import Baseline, Dstc1Baseline
from jaxdst.rules.focus import Focus

__all__ = ["Baseline", "Dstc1Baseline", "Focus"]
