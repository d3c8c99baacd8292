"""Line plots as SVG, for the report and as files of their own."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from jaxdst.files import PathLike, atomic_write
from jaxdst.reports.text import escaped

Point = tuple[float, float]
# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
_DASHES = ("none", "7 3", "2 3")
_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 440, 62, 424, 38, 298
_LEGEND_TOP, _LINE_HEIGHT, _CHARACTER_WIDTH, _LONGEST_NAME = 358, 18, 7, 48
_MOST_MARKERS = 40


class Axis(NamedTuple):
    """`limits` default to round numbers around the data. A log axis leaves out points that are not positive."""

    label: str
    limits: tuple[float, float] | None = None
    log: bool = False


class _Scale:
    """Maps one axis's values to pixels."""

    def __init__(self, axis: Axis, values: list[float], start: int, end: int) -> None:
        self._log, self._start, self._end = axis.log, start, end
        low, high = axis.limits or (min(values, default=1.0), max(values, default=1.0))
        ticks = (
            _log_ticks(low, high)
            if axis.log
            else _linear_ticks(low, high, all(v % 1 == 0 for v in values) and not axis.limits)
        )
        self.low, self.high = (low, high) if axis.limits and low < high else (ticks[0], ticks[-1])
        self.ticks = [tick for tick in ticks if self.low <= tick <= self.high]

    def __call__(self, value: float) -> float:
        at, low, high = (math.log(v) if self._log else v for v in (value, self.low, self.high))
        return round(self._start + (at - low) / (high - low) * (self._end - self._start), 1)


def colour(index: int) -> str:
    """The colour of the series at this place in a plot."""
    return _COLOURS[index % len(_COLOURS)]


def line_plot(series: Mapping[str, Iterable[Point]], title: str, x: Axis, y: Axis, diagonal: bool = False) -> str:
    """One line for each name, through its (x, y) points in the order given. Points with a NaN are left out.

    Args:
        diagonal: Also draw y = x.
    """
    lines = {name: [(a, b) for a, b in points if _fits(a, x) and _fits(b, y)] for name, points in series.items()}
    to_x = _Scale(x, [a for points in lines.values() for a, _ in points], _LEFT, _RIGHT)
    to_y = _Scale(y, [b for points in lines.values() for _, b in points], _BOTTOM, _TOP)
    parts = list(_frame(title, x, y, to_x, to_y))
    if diagonal:
        ends = max(to_x.low, to_y.low), min(to_x.high, to_y.high)
        path = " ".join(f"{to_x(end)},{to_y(end)}" for end in ends)
        parts.append(f'<polyline points="{path}" stroke="#999" stroke-dasharray="4 4"/>')
    left, top = _LEFT, _LEGEND_TOP
    for index, (name, points) in enumerate(lines.items()):
        shown = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
        width = 36 + _CHARACTER_WIDTH * len(shown)
        if left > _LEFT and left + width > _WIDTH:
            left, top = _LEFT, top + _LINE_HEIGHT
        parts += _line([(to_x(a), to_y(b)) for a, b in points], index)
        parts.append(f'<path d="M{left},{top - 4}h18" {_stroke(index)}/>')
        parts.append(f'<text x="{left + 23}" y="{top}">{escaped(shown)}</text>')
        left += width
    height = top + 12
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" width="{_WIDTH}" height="{height}" '
        f'role="img" aria-label="{escaped(title)}" font-family="system-ui, sans-serif" font-size="12" fill="#333">'
        f'<rect width="{_WIDTH}" height="{height}" fill="#fff"/>{"".join(parts)}</svg>'
    )


def write_svg(path: PathLike, svg: str) -> None:
    with atomic_write(path) as file:
        file.write(f"{svg}\n".encode())


def _frame(title: str, x: Axis, y: Axis, to_x: _Scale, to_y: _Scale) -> Iterator[str]:
    yield f'<text x="{_LEFT}" y="22" font-size="14" font-weight="600" fill="#111">{escaped(title)}</text>'
    for tick in to_x.ticks:
        yield f'<path d="M{to_x(tick)},{_TOP}V{_BOTTOM}" stroke="#e8e8e8"/>'
        yield f'<text x="{to_x(tick)}" y="{_BOTTOM + 17}" text-anchor="middle">{_tick_text(tick)}</text>'
    for tick in to_y.ticks:
        yield f'<path d="M{_LEFT},{to_y(tick)}H{_RIGHT}" stroke="#e8e8e8"/>'
        yield f'<text x="{_LEFT - 7}" y="{to_y(tick)}" dy="4" text-anchor="end">{_tick_text(tick)}</text>'
    yield f'<path d="M{_LEFT},{_TOP}V{_BOTTOM}H{_RIGHT}" stroke="#888" fill="none"/>'
    yield f'<text x="{(_LEFT + _RIGHT) // 2}" y="{_BOTTOM + 36}" text-anchor="middle">{escaped(x.label)}</text>'
    upright = f"translate(16,{(_TOP + _BOTTOM) // 2}) rotate(-90)"
    yield f'<text transform="{upright}" text-anchor="middle">{escaped(y.label)}</text>'


def _line(pixels: list[Point], index: int) -> Iterator[str]:
    # An ROC curve has a point for each case; one for each pixel draws the same line.
    drawn = pixels[:1]
    for at, point in enumerate(pixels[1:], 2):
        if at == len(pixels) or math.dist(point, drawn[-1]) >= 1.0:
            drawn.append(point)
    # An inner <svg> clips the line to the axes, and needs no id, which several plots on one page would share.
    box = _LEFT - 4, _TOP - 4, _RIGHT - _LEFT + 8, _BOTTOM - _TOP + 8
    yield '<svg x="{}" y="{}" width="{}" height="{}" viewBox="{} {} {} {}">'.format(*box, *box)
    path = " ".join(f"{a},{b}" for a, b in drawn)
    yield f'<polyline points="{path}" fill="none" stroke-linejoin="round" {_stroke(index)}/>'
    if len(pixels) <= _MOST_MARKERS:
        yield from (f'<circle cx="{a}" cy="{b}" r="2.8" fill="{colour(index)}"/>' for a, b in pixels)
    yield "</svg>"


def _stroke(index: int) -> str:
    dashes = _DASHES[index // len(_COLOURS) % len(_DASHES)]
    return f'stroke="{colour(index)}" stroke-width="2" stroke-dasharray="{dashes}"'


def _fits(value: float, axis: Axis) -> bool:
    return math.isfinite(value) and (value > 0 or not axis.log)


def _linear_ticks(low: float, high: float, whole: bool) -> list[float]:
    """About five round steps that enclose the range."""
    rough = ((high - low) or abs(high) or 1.0) / 6
    power = 10.0 ** math.floor(math.log10(rough))
    step = max(next(m * power for m in (1, 2, 5, 10) if m * power >= rough), 1.0 if whole else 0.0)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [float(f"{n * step:.12g}") for n in range(first, max(last, first + 1) + 1)]


def _log_ticks(low: float, high: float) -> list[float]:
    """Powers of ten that enclose the range, with 2 and 5 between them where it is short."""
    first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
    if last - first > 3:
        stride = math.ceil((last - first) / 7)
        return [10.0**power for power in range(first, last + stride, stride)]
    ticks = [float(f"{m}e{power}") for power in range(first - 1, last + 2) for m in (1, 2, 5)]
    start = max(tick for tick in ticks if tick <= low)
    end = min(tick for tick in ticks if tick >= high and tick > start)
    return [tick for tick in ticks if start <= tick <= end]


def _tick_text(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"
