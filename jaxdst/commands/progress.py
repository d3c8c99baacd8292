"""Training progress on standard error: a live bar in a terminal, and plain lines anywhere else."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jaxdst.training.loop import Progress

_SECONDS_BETWEEN_LINES = 5.0


@contextmanager
def showing_progress() -> Iterator[Callable[["Progress"], None]]:
    """Yields what `train` takes as `progress`."""
    captions = _Captions()
    if not sys.stderr.isatty():
        yield captions.print_if_due
        return
    from rich import progress as bars
    from rich.console import Console

    columns = bars.BarColumn(20), bars.TextColumn("{task.description}", markup=False)
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("reading and compiling", total=None)
        yield lambda now: bar.update(task, description=captions.of(now), completed=now.done, total=now.total)


class _Captions:
    def __init__(self) -> None:
        self._stage: str | None = None
        self._stage_began, self._stage_first_pass = 0.0, 0
        self._printed_at = -math.inf

    def of(self, now: "Progress") -> str:
        """The time left goes by the present stage's pace after its first pass, which includes compilation."""
        if now.stage != self._stage:
            self._stage, self._stage_began, self._stage_first_pass = now.stage, time.monotonic(), now.done
        parts = [f"pass {now.done}/{now.total}", f"stage {now.stage}", f"loss {now.loss:.4f}"]
        if now.dev_accuracy is not None:
            parts.append(f"dev accuracy {now.dev_accuracy:.3f}")
        if self._stage_first_pass < now.done < now.total:
            pace = (time.monotonic() - self._stage_began) / (now.done - self._stage_first_pass)
            parts.append(f"{timedelta(seconds=round(pace * (now.total - now.done)))} left")
        return ", ".join(parts)

    def print_if_due(self, now: "Progress") -> None:
        notable = now.stage != self._stage or now.done == now.total
        caption = self.of(now)
        if notable or time.monotonic() - self._printed_at >= _SECONDS_BETWEEN_LINES:
            print(caption, file=sys.stderr, flush=True)
            self._printed_at = time.monotonic()
