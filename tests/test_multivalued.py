"""Slots with several values, from a turn to a score."""

import io
import json
import pickle

import pytest
from rich.console import Console

import jaxdst
from jaxdst import Belief, Corpus, Dialog, JaxdstError, Ontology, Turn
from jaxdst.commands.conversations import Conversations
from jaxdst.corpora.multivalued import split_corpus
from jaxdst.rules import Focus

TOPPINGS = ["Ham", "olive", "onion", "corn"]
LISTS = {"short": TOPPINGS, "long": [*TOPPINGS, *map(str, range(300))], "open": []}
BOTH = "inform(toppings=Ham, toppings=olive)"


def pizza(kind="short"):
    return Ontology({"size": ["small", "large"], "toppings": LISTS[kind]}, ["toppings"], multivalued=["toppings"])


@pytest.fixture(
    scope="module",
    params=[(rules, kind) for rules in ("focus", "baseline") for kind in LISTS] + [(None, "short"), (None, "open")],
    ids=str,
)
def tracker(request):
    return jaxdst.load(request.param[0], pizza(request.param[1]))


def after(tracker, *turns, state=None):
    state = state or tracker.init()
    for turn in turns:
        state, belief = tracker.step(state, Turn(*turn))
    return state, belief


def chosen(belief):
    return set(belief.chosen("toppings")[0])


def test_values_are_added_and_taken_back(tracker):
    turns = [("request(toppings)", [(BOTH, 0.95)]), ("reqmore()", {"toppings": "onion", "size": "large"})]
    turns += [("reqmore()", "deny(toppings=OLIVE)"), ("reqmore()", "inform(toppings=olive)")]
    [beliefs] = tracker.track([Dialog("a", [Turn(*turn) for turn in turns])])
    three = {"Ham", "olive", "onion"}
    assert list(map(chosen, beliefs)) == [{"Ham", "olive"}, three, {"Ham", "onion"}, three]
    assert beliefs[-1].slots["toppings"] == pytest.approx(after(tracker, *turns)[1].slots["toppings"], abs=1e-4)
    assert list(beliefs[-1].slots) == ["size", "toppings"] and beliefs[-1].top("size")[0] == "large"


def test_a_yes_confirms_a_value(tracker):
    belief = after(tracker, ("", [("inform(toppings=corn)", 0.4)]), ("expl-conf(toppings=corn)", "affirm()"))[1]
    assert belief.slots["toppings"]["corn"] > 0.8


@pytest.mark.parametrize(
    ("read_back", "answer", "expected"),
    [
        ("toppings=Ham, toppings=olive", "inform(toppings=ham)", {"Ham"}),
        ("toppings=Ham, toppings=olive", "inform(toppings=ham, toppings=corn)", {"Ham", "corn"}),
        ("toppings=Ham, toppings=olive", "inform(toppings=ham)|deny(toppings=olive)", {"Ham"}),
        ("toppings=Ham", "inform(toppings=ham, toppings=corn)", {"Ham", "olive", "corn"}),
    ],
)
def test_a_no_spares_the_values_that_it_repeats(tracker, read_back, answer, expected):
    belief = after(tracker, ("", [(BOTH, 0.9)]), (f"expl-conf({read_back})", f"negate()|{answer}"))[1]
    assert chosen(belief) == expected and belief.slots["toppings"]["Ham"] > 0.85


@pytest.mark.parametrize("question", ["request(toppings)", "select(toppings=Ham, toppings=corn)"])
def test_a_question_is_no_evidence_for_a_value(tracker, question):
    assert set(after(tracker, (question, []))[1].slots["toppings"]) <= {"dontcare"}
    state, belief = after(tracker, (question, "inform(this=dontcare)"))
    assert chosen(belief) == {"dontcare"}
    belief = after(tracker, (question, "inform(this=Ham, this=olive)"), state=state)[1]
    assert chosen(belief) == {"Ham", "olive"} and belief.unheard.get("toppings", 0) < 0.1


def test_set_clear_and_a_prior(tracker):
    state, belief = tracker.set(after(tracker, ("", BOTH))[0], "Toppings", ["onion", "olive"])
    assert belief.slots["toppings"] == {"onion": 1.0, "olive": 1.0}
    assert tracker.set(state, "size", "small")[1].joint(1)[0].probability == 1.0
    assert tracker.set(state, "toppings", "corn")[1].chosen("toppings") == (("corn",), 1.0)
    assert tracker.clear(state, "toppings")[1].unsaid("toppings") == 1.0
    primed = tracker.init({"toppings": {"Ham": 0.9, "corn": 0.8}, "size": "large"})
    state, belief = after(tracker, ("", "inform(toppings=onion)"), state=primed)
    assert chosen(belief) == {"Ham", "corn", "onion"}
    state = tracker.restore_state(tracker.save_state(tracker.set(state, "toppings", [])[0]))
    assert chosen(after(tracker, ("", [], (), True), state=state)[1]) == {"Ham", "corn"}


def test_a_saved_state_goes_on_exactly(tracker):
    state = after(tracker, ("", [(BOTH, 0.7), ("inform(toppings=corn)", 0.2)]))[0]
    turn = ("", [("inform(toppings=corn, toppings=onion)|deny(toppings=ham)", 0.8)])
    restored = tracker.restore_state(tracker.save_state(state))
    assert after(tracker, turn, state=restored)[1] == after(tracker, turn, state=state)[1]


def test_a_state_with_one_value_is_not_taken_for_a_set():
    single = jaxdst.load("focus", pizza().informable)
    saved = single.save_state(after(single, ("", "inform(toppings=corn)"))[0])
    with pytest.raises(JaxdstError, match="'toppings' holds one value"):
        pickle.loads(pickle.dumps(jaxdst.load("focus", pizza()))).restore_state(saved)
    with pytest.raises(JaxdstError, match=r"jaxdst\.load"):
        Focus(pizza())


@pytest.mark.parametrize("kind", ["short", "long"])
def test_an_unlisted_value_is_unheard(kind):
    tracker = jaxdst.load("focus", pizza(kind))
    state, belief = after(tracker, ("", [("inform(toppings=ham, toppings=kiwi)", 0.8)]))
    assert (belief.slots["toppings"], belief.unheard) == ({"Ham": 0.8}, {"toppings": 0.8})
    with pytest.raises(JaxdstError, match="'kiwi' is not one of the values"):
        tracker.set(state, "toppings", ["kiwi"])


def test_spare_slots_keep_the_likeliest_values():
    tracker = jaxdst.load("focus", pizza("open"))
    noise = [("", [({"toppings": f"noise {number}"}, 0.1)]) for number in range(40)]
    state, belief = after(tracker, ("", BOTH), *noise, ("", "inform(toppings=corn)"))
    assert chosen(belief) == {"Ham", "olive", "corn"} and len(belief.slots["toppings"]) == 16
    state, belief = after(tracker, ("", {"toppings": list(range(13))}), state=state)
    assert len(chosen(belief)) == 16
    with pytest.raises(JaxdstError, match="more values than the limit of 16"):
        after(tracker, ("", "inform(toppings=kiwi)"), state=state)


def test_long_lists_make_room_until_the_limit():
    def lists(count):
        slots = {f"s{slot}": list(map(str, range(60))) for slot in range(count)}
        return Ontology(slots, multivalued=slots)

    belief = after(jaxdst.load("focus", lists(8)), ("", {f"s{slot}": [1, 59] for slot in range(8)}))[1]
    assert all(values == {"1": 1.0, "59": 1.0} for values in belief.slots.values())
    with pytest.raises(JaxdstError, match="limit of 256"):
        jaxdst.load("focus", lists(16))


def test_lookalikes_stay_apart():
    ontology = Ontology({"units": ["m2", "m²", "1.1", "1.10"]}, multivalued=["units"])
    corpus = Corpus.of([Dialog("a", [Turn(user={"units": ["m²", "1.10"]})], [{"units": ["m²", "1.10"]}])], ontology)
    [(_, [belief])] = tracked = list(jaxdst.track(corpus, "focus"))
    assert belief.slots == {"units": {"m²": 1.0, "1.10": 1.0}}
    assert jaxdst.score(corpus, tracked).get("joint", "acc") == 1.0


def test_what_a_belief_gives():
    belief = Belief({"size": {"large": 0.9}, "toppings": {"Ham": 0.8, "olive": 0.9, "corn": 0.25}}, ontology=pizza())
    assert belief.top("TOPPINGS") == ("olive", 0.9)
    assert belief.chosen("toppings") == (("Ham", "olive"), pytest.approx(0.54))
    assert belief.chosen("size") == (("large",), 0.9)
    assert belief.ranked("toppings")[-1] == (None, pytest.approx(0.015))
    assert [goal.slots["toppings"] for goal in belief.joint(2)] == [("Ham", "olive"), ("Ham", "olive", "corn")]
    assert sum(goal.probability for goal in belief.joint(100)) == pytest.approx(1.0)
    assert "olive 0.90, Ham 0.80, corn 0.25" in str(belief)
    doubtful = Belief({"toppings": {"Ham": 0.45, "olive": 0.45}}, ontology=pizza())
    assert doubtful.top("toppings") == (None, pytest.approx(0.3025))


@pytest.mark.parametrize("kind", LISTS)
def test_scores_judge_the_whole_set(kind, tmp_path):
    turns = [Turn("", [(BOTH, 0.8)]), Turn("", [("inform(toppings=corn)", 0.6)]), Turn("", "inform(toppings=dontcare)")]
    labels = [{"toppings": ["ham", "olive"]}, {"toppings": ["ham", "olive", "onion"]}, None]
    anything = Dialog("b", turns[2:], [{"toppings": "dontcare"}])
    corpus = Corpus.of([Dialog("a", turns, labels), anything], pizza(kind))
    jaxdst.write_trackfile(path := tmp_path / "track.json", corpus, jaxdst.track(corpus, "focus"))
    assert json.loads(path.read_text())["sessions"][0]["turns"][0]["goal-labels"]["toppings"] == {
        "Ham": 0.8,
        "olive": 0.8,
    }
    scores = jaxdst.score(corpus, path)
    assert list(scores.slots) == ["size", "toppings"]
    for component in ("joint", "goal.toppings"):
        assert scores.outcomes(component)["correct"].tolist() == [True, False, True]
        assert scores.outcomes(component)["confidence"].tolist() == pytest.approx([0.64, 0.64 * 0.6, 1.0])
    l2 = [0.36**2 + 2 * 0.16**2 + 0.04**2, 1 + 0.68 * 0.68 * 0.52, 0]
    assert scores.get("goal.toppings", "l2") == pytest.approx(sum(l2) / 3)
    assert {error[2:] for error in scores.errors()} == {
        ("toppings", "never_heard", None, ("onion",)),
        ("toppings", "spurious", "corn", ()),
    }
    of_values = {
        row.component for row in scores.rows() if row.component.startswith(("goal.toppings=", "goal.toppings#"))
    }
    assert of_values == {f"goal.toppings={value}" for value in TOPPINGS if kind == "short"}


def test_a_dataset_needs_the_ontology_and_its_values():
    dialogs = [Dialog("a", [Turn("", BOTH)], [{"toppings": ["ham", "olive", "kiwi"]}])]
    tracked = list(jaxdst.track(dialogs, jaxdst.load("focus", pizza())))
    with pytest.raises(JaxdstError, match="give the dataset the tracker's ontology"):
        jaxdst.score(dialogs, tracked)
    scores = jaxdst.score(Corpus.of(dialogs, pizza()), tracked)
    assert scores.get("joint", "acc") == 0.0 and "'kiwi'" in str(scores.stray_labels)


def test_every_value_is_shown(tmp_path):
    dialog = Dialog("a", [Turn("", [({"toppings": TOPPINGS}, 0.9)])], [{"toppings": TOPPINGS[:3]}])
    corpus = Corpus.of([dialog], pizza())
    jaxdst.write_trackfile(path := tmp_path / "track.json", corpus, jaxdst.track(corpus, "focus"))
    console = Console(file=io.StringIO(), width=120)
    jaxdst.show_dialog(dialog, jaxdst.TrackFile(path, corpus).beliefs(dialog), console)
    shown = console.file.getvalue()
    assert (shown.count("0.90 *"), shown.count("0.90"), "Ham and olive and onion" in shown) == (3, 5, True)
    jaxdst.report(tmp_path / "report.html", corpus, {"file": path, "baseline": "baseline"})
    page = (tmp_path / "report.html").read_text()
    assert "Ham and olive and onion" in page and page.count("<span>corn</span>") == 2


def test_a_stream_and_a_lex_list():
    conversations = Conversations(jaxdst.load("focus", pizza()), 1)
    answer = conversations.answer(b'{"id": 1, "user": {"toppings": "corn"}, "set": {"toppings": ["ham", "olive"]}}')
    assert answer["joint"][0]["slots"] == {"toppings": ("Ham", "olive")}
    slot = {"shape": "List", "values": [{"value": {"interpretedValue": value}} for value in ("Ham", "olive")]}
    response = {"interpretations": [{"intent": {"name": "Order", "slots": {"toppings": slot}}}]}
    turn = jaxdst.from_lex(response, "request(toppings)", {"Order": "inform"})
    for ontology, p in [(pizza(), 1.0), (pizza().informable, 0.5)]:
        tracker = jaxdst.load("focus", ontology)
        assert tracker.step(tracker.init(), turn)[1].slots["toppings"] == {"Ham": p, "olive": p}


@pytest.mark.parametrize("kind", ["short", "open"])
def test_simulated_labels_add_values_up(kind):
    grown = 0
    for dialog in jaxdst.simulate(pizza(kind), 40):
        held = set()
        for label in dialog.labels:
            now = set(label.goal.get("toppings", ()))
            assert held - now <= {"dontcare"} or "deny" in label.acts or "negate" in label.acts
            grown, held = grown + (len(now) > 1), now
    assert grown


def test_training_sees_one_value_a_slot():
    turns = [Turn("", "inform(size=small)"), Turn("request(toppings)", BOTH)]
    [dialog] = split_corpus(Corpus.of([Dialog("a", turns, [{}, {"toppings": ["ham", "olive"]}])], pizza("open")))
    assert dialog.turns[0] == turns[0]
    assert dialog.turns[1].user[0][0] == 'inform(toppings#1=Ham, toppings#2=olive, toppings="(some)")'
    assert dialog.labels[1].goal == {"toppings#1": ("ham",), "toppings#2": ("olive",), "toppings": ("(some)",)}


def test_a_trained_model_keeps_its_ontology(tmp_path):
    dev, records = jaxdst.simulate(pizza(), 10, seed=1), tmp_path / "records.jsonl"
    model = jaxdst.train(jaxdst.simulate(pizza(), 150), "c", dev=dev, records=records).model
    [recorded] = json.loads(records.read_text().splitlines()[-1])["dev_scores"].values()
    assert recorded["joint_l2"] == pytest.approx(
        jaxdst.score(dev, jaxdst.track(dev, model)).get("joint", "l2"), abs=1e-3
    )
    turns, _ = jaxdst.pure.load(model)[1](dev)
    assert turns.slot_vocab_ids.shape[-1] == 2 + len(TOPPINGS)
    with pytest.raises(JaxdstError, match="holds several"):
        jaxdst.pure.ArrayTracker(pizza())
    model.save(tmp_path / "model.safetensors")
    tracker = jaxdst.load(tmp_path / "model.safetensors")
    assert tracker.ontology == pizza()
    assert chosen(after(tracker, ("request(toppings)", BOTH))[1]) == {"Ham", "olive"}
