"""Files that earlier releases wrote keep opening, and keep giving the same beliefs. Never regenerate them."""

import json
from pathlib import Path

import pytest

import jaxdst
from jaxdst.learned.model_file import MODEL_FORMAT
from jaxdst.tracker import STATE_FORMAT

HERE = Path(__file__).parent
TURNS = [
    jaxdst.Turn("request(drink)", [("inform(drink=tea)", 0.6), ("inform(drink=chai)", 0.3)], [("tea please", 0.8)]),
    jaxdst.Turn("expl-conf(drink=tea)", [("negate()|inform(drink=cocoa, size=large)", 0.7), ("affirm()", 0.2)]),
    jaxdst.Turn("impl-conf(size=large)|request(seat)", [("inform(this=dontcare)", 0.5), ("request(wifi)", 0.4)]),
]
"""Each saved state is from after the first two turns, and each belief from after the third."""


def probabilities(belief):
    found = {f"{slot}={value}": p for slot, values in belief.slots.items() for value, p in values.items()}
    return found | {f"requested {slot}": p for slot, p in belief.requested.items()} | dict(belief.method)


@pytest.mark.parametrize(
    "state", sorted(HERE.glob("format*/*.state.json")), ids=lambda path: str(path.relative_to(HERE))
)
def test_a_stored_model_and_state_give_the_stored_beliefs(state):
    name = state.name.partition(".")[0]
    tracker = jaxdst.load(
        name if name in ("focus", "baseline") else state.with_name(f"{name}.safetensors"), max_slots=3
    )
    expected = pytest.approx(json.loads(state.with_name(f"{name}.belief.json").read_text()), abs=1e-4)
    assert probabilities(tracker.step(tracker.restore_state(state.read_bytes()), TURNS[-1])[1]) == expected

    fresh = tracker.init()
    for turn in TURNS:
        fresh, belief = tracker.step(fresh, turn)
    assert probabilities(belief) == expected


def test_every_format_has_its_files():
    for version in range(1, max(MODEL_FORMAT, STATE_FORMAT) + 1):
        assert len(list(HERE.glob(f"format{version}/*.state.json"))) >= 5
