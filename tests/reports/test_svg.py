import math
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxdst.reports.svg import Axis, line_plot, write_svg


def elements(svg, tag):
    return list(ElementTree.fromstring(svg).iter(f"{{http://www.w3.org/2000/svg}}{tag}"))


def xs(svg):
    return [float(circle.get("cx")) for circle in elements(svg, "circle")]


def test_a_file_is_standalone_xml_whatever_the_names(tmp_path):
    name = '<a href="x">&\x00'
    write_svg(tmp_path / "plot.svg", line_plot({name: [(1, 2), (3, 4)]}, name, Axis(name), Axis(name)))
    texts = [text.text for text in elements((tmp_path / "plot.svg").read_text(), "text")]
    assert texts.count('<a href="x">&\\x00') == 4


@pytest.mark.parametrize(("log", "values"), [(False, [0, 50, 100]), (True, [10, 1000, 100_000])])
def test_equal_steps_are_equally_far_apart(log, values):
    left, middle, right = xs(line_plot({"a": [(x, 1) for x in values]}, "", Axis("", log=log), Axis("")))
    assert middle - left == pytest.approx(right - middle) and right - left > 300


def test_points_that_cannot_be_drawn_are_left_out():
    assert len(xs(line_plot({"a": [(0, 1), (1, math.nan), (2, 1)]}, "", Axis("", log=True), Axis("")))) == 1


def test_a_dense_curve_is_thinned_to_pixels():
    svg = line_plot({"a": [(i, i) for i in range(50_001)]}, "", Axis(""), Axis(""))
    assert 100 < len(elements(svg, "polyline")[0].get("points").split()) < 500


numbers = st.integers(-(10**9), 10**9).map(lambda n: n / 1000)


@given(st.lists(st.tuples(numbers, numbers), max_size=5), st.booleans())
def test_every_point_lies_within_the_axes(points, log):
    svg = line_plot({"a": points}, "", Axis("", log=log), Axis(""))
    assert len(xs(svg)) == sum(x > 0 or not log for x, _ in points)
    assert all(62 <= x <= 424 for x in xs(svg))
