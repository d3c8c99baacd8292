"""Henderson, Thomson and Young's features, window and network, against values worked out from the paper."""

import math
from collections import Counter

import jax
import numpy as np
import pytest

from jaxdst.dialog.meaning import interpret, read_utterance
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog, Turn
from jaxdst.features.turn import capacity_of
from jaxdst.runtime import xla
from tests.samples import CAFE, Bench, distance, random_dialogs, slot_beliefs, tiny_settings

ROOMY = {"candidates": 12, "mentions": 8}

# Each turn, functions 1 to 6 and 9 of drink=tea, and functions 10 to 12 of the slot.
WORKED_EXAMPLE = [
    (
        Turn("request(drink)", [("inform(drink=chai)", 0.5), ("inform(drink=tea)", 0.2), ("inform(this=tea)", 0.1)]),
        [0.3, 1 / 2, 0, 0, 0, 0, 0],
        [0, 1, 0],
    ),
    (
        Turn("expl-conf(drink=tea)", [("affirm()", 0.6), ("negate()", 0.25), ("goback()", 0.1)]),
        [0, 0, 0.6, 0.25, 0.1, 0, 0],
        [1, 0, 0],
    ),
    (
        Turn(
            "impl-conf(drink=tea)|request(size)",
            [("inform(size=huge)", 0.4), ("inform(drink=cola)", 0.2), ("goback()", 0.1), ("deny(drink=tea)", 0.05)],
        ),
        [0, 0, 0, 0, 0.1, 0.65, 0],
        [1, 0, 0],
    ),
    (Turn("canthelp(drink=tea)", [("inform(drink=tea)", 0.9)]), [0.9, 1, 0, 0, 0, 0, 1], [0, 0, 0]),
    (Turn("inform(drink=cola)|inform(price=3)", [("affirm()", 0.7), ("goback()", 0.3)]), [0] * 7, [0, 0, 1]),
]


def test_the_twelve_functions_slide_through_the_window_into_its_sum():
    bench = Bench(tiny_settings("dnn", window=2, **ROOMY))
    turns, _, (names,) = bench.encode([Dialog("example", [turn for turn, _, _ in WORKED_EXAMPLE])])
    turns, params = jax.tree.map(lambda array: array[0], turns), bench.params()

    def advance(state, turn):
        return (bench.model.step(params, state, turn)[0],) * 2

    states = jax.device_get(xla.jit(lambda: jax.lax.scan(advance, bench.model.init(capacity_of(turns)), turns)[1])())
    place = [names[-1].values.get(number) for number in states.value_ids[-1, 0]].index("tea")
    user_acts, system_acts = bench.vocabulary.user_acts, bench.vocabulary.system_acts
    act_types = [
        ({"inform": 0.8}, {"request": 1}),
        ({"affirm": 0.6, "negate": 0.25, "goback": 0.1}, {"expl-conf": 1}),
        ({"inform": 0.6, "goback": 0.1, "deny": 0.05}, {"impl-conf": 1, "request": 1}),
        ({"inform": 0.9}, {"canthelp": 1}),
        ({"affirm": 0.7, "goback": 0.3}, {"inform": 2}),
    ]
    of_value = np.array([functions for _, functions, _ in WORKED_EXAMPLE])
    of_slot = np.array(
        [
            [*functions, *(user.get(name, 0) for name in user_acts), *(system.get(name, 0) for name in system_acts)]
            for (_, _, functions), (user, system) in zip(WORKED_EXAMPLE, act_types, strict=True)
        ]
    )
    for now in range(len(WORKED_EXAMPLE)):
        for window, functions in (
            (states.value_window[now, 0, place], of_value),
            (states.slot_window[now, 0], of_slot),
        ):
            np.testing.assert_allclose(window, window_of(functions[: now + 1], 2), atol=1e-6)


def window_of(functions, size):
    """Section 3: the last `size` turns' functions, latest first and 0 before the dialog, then the older ones' sum."""
    latest_first = np.vstack([functions[::-1], np.zeros((size, len(functions[0])))])
    return np.vstack([latest_first[:size], latest_first[size:].sum(0)])


def functions_of(turn, slot, value, vocabulary):
    """Section 3.1, by the paper's numbers."""
    system = read_utterance(turn.system)
    said = [(interpret(acts, system.context), score) for acts, score in turn.user]
    user_types, informed, denied = Counter(), Counter(), 0.0
    for meaning, score in said:
        user_types.update(dict.fromkeys(meaning.utterance.types, score))
        if slot in meaning.sets and "affirm" not in meaning.utterance.types:
            informed[meaning.sets[slot]] += score
        denied += score * (("deny", slot, value) in meaning.utterance.pairs)
    did = {act for act, *pair in system.pairs if pair == [slot, value]}
    did_to_slot = {act for act, name, _ in system.pairs if name == slot}
    against = informed.total() - informed[value] + denied + user_types["negate"] + user_types["goback"]
    return {
        1: [informed[value]],
        2: [1 / (1 + sorted(informed.values(), reverse=True).index(informed[value])) if informed[value] else 0],
        3: [user_types["affirm"] * ("expl-conf" in did)],
        4: [user_types["negate"] * ("expl-conf" in did)],
        5: [user_types["goback"] * bool(did & {"expl-conf", "impl-conf"})],
        6: [max(0.0, 1 - against) * ("impl-conf" in did)],
        7: [user_types[name] for name in vocabulary.user_acts],
        8: [system.types.count(name) for name in vocabulary.system_acts],
        9: ["canthelp" in did],
        10: [bool(did_to_slot & {"expl-conf", "impl-conf"})],
        11: [slot in system.requests],
        12: ["inform" in did_to_slot],
    }


def plain_beliefs(bench, weights, turns, slot):
    """The distribution over the values heard so far and "other" after the last of `turns`."""
    settings, last = bench.settings, {"F1": 1, "F2": 6, "F3": 8, "F4": 12}[bench.settings.features]

    def window(functions, numbers):
        rows = [[x for number in numbers if number <= last for x in turn[number]] for turn in functions]
        return window_of(np.array(rows, float), settings.window)

    odds = {(slot, None): math.exp(weights["other"])}
    heard = [interpret(acts, read_utterance(turn.system).context).sets for turn in turns for acts, _ in turn.user]
    for value in {sets[slot] for sets in heard if slot in sets}:
        functions = [functions_of(turn, slot, value, bench.vocabulary) for turn in turns]
        layer = window(functions, [1, 2, 3, 4, 5, 6, 9]).ravel() @ weights["of_value"]["kernel"]
        layer += weights["of_value"]["bias"]
        if last >= 7:
            layer += window(functions, [10, 11, 12, 7, 8]).T.ravel() @ weights["of_slot"]["kernel"]
        for index in range(len(settings.hidden)):
            layer = np.tanh(layer) @ weights[f"Dense_{index}"]["kernel"] + weights[f"Dense_{index}"]["bias"]
        odds[slot, value] = math.exp(layer.item())
    return {key: each / sum(odds.values()) for key, each in odds.items()}


@pytest.mark.parametrize(
    ("features", "window", "hidden", "initialisation"),
    [("F1", 1, (), "single"), ("F2", 3, (3,), "separate"), ("F3", 2, (), "shared"), ("F4", 3, (4, 3, 2), "shared")],
)
def test_beliefs_are_those_of_a_plain_network(features, window, hidden, initialisation):
    chosen = {"features": features, "window": window, "hidden": hidden, "initialisation": initialisation}
    bench = Bench(tiny_settings("dnn", **chosen, **ROOMY))
    # The slot `cup` is not one that the model has met.
    bench.ontology = Ontology(CAFE.informable | {"cup": ["mug", "glass"]}, CAFE.requestable)
    params, dialogs = bench.params(dtype=np.float64), random_dialogs(6, 7, ontology=bench.ontology)

    def weights_for(slot):
        if initialisation == "single":
            return params["shared"]
        rows = [bench.vocabulary.slots.index(name) for name in (CAFE.slots if slot == "cup" else [slot])]
        return jax.tree.map(lambda shared, own: shared + own[rows].mean(0), params["shared"], params["own"])

    for dialog, reports in zip(dialogs, bench.reports(params, dialogs), strict=True):
        for count, (report, names) in enumerate(reports, 1):
            expected = {}
            for slot in names.slot_rows:
                expected |= plain_beliefs(bench, weights_for(slot), dialog.turns[:count], slot)
            assert distance(slot_beliefs(report, names), expected) < 1e-10
