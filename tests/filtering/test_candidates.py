"""Which values are a slot's candidates."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jaxdst.features.symbols import DONTCARE_ID, EMPTY
from jaxdst.filtering.candidates import admit
from jaxdst.runtime import xla

CANDIDATES, MENTIONS = 6, 4
compiled = xla.jit(admit)


def row(numbers, width, kind=int):
    return np.array([[*numbers, *[EMPTY] * (width - len(numbers))]], np.int32 if kind is int else np.float32)


@given(
    others=st.permutations(range(2, 12)),
    count=st.integers(0, CANDIDATES - 1),
    belief=st.lists(st.sampled_from([0.0, 0.1, 0.2, 1.0]), min_size=CANDIDATES, max_size=CANDIDATES),
    mentioned=st.lists(st.integers(1, 12), unique=True, max_size=MENTIONS),
)
def test_a_new_value_takes_an_empty_place_or_that_of_the_least_likely_value_not_in_the_turn(
    others, count, belief, mentioned
):
    before = row([DONTCARE_ID, *others[:count]], CANDIDATES)
    admission = compiled(before, row(belief, CANDIDATES, float), row(mentioned, MENTIONS))

    expected = before[0].tolist()
    free = [place for place in range(1, CANDIDATES) if expected[place] not in mentioned]
    free.sort(key=lambda place: -1 if expected[place] == EMPTY else belief[place])
    for place, number in zip(free, [number for number in mentioned if number not in expected], strict=False):
        expected[place] = number
    numbers, mention, fresh = (np.asarray(array)[0].tolist() for array in admission)
    assert numbers == expected
    assert set(mentioned) <= set(numbers)
    assert mention == [mentioned.index(number) + 1 if number in mentioned else 0 for number in expected]
    assert fresh == (before[0] != expected).tolist()
