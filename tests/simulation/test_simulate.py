import hashlib
import os
import subprocess
import sys
from collections import Counter
from itertools import islice, pairwise
from statistics import mean

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from jaxdst.corpora.corpus import Corpus, read
from jaxdst.dialog.acts import fold, parse_acts
from jaxdst.dialog.meaning import interpret, read_utterance
from jaxdst.dialog.ontology import METHODS, Ontology
from jaxdst.errors import JaxdstError
from jaxdst.rules import Focus
from jaxdst.scoring.score import score
from jaxdst.simulation import EXAMPLE_ONTOLOGY, Noise, Style, simulate


def hotels(dialogs=300, **settings):
    return list(simulate(EXAMPLE_ONTOLOGY, dialogs, **settings))


def labelled_turns(dialogs):
    return [pair for dialog in dialogs for pair in zip(dialog.turns, dialog.labels, strict=True)]


def types(texts):
    return {act.type for text in texts for act in parse_acts(text)}


def focus_accuracy(dialogs, ontology=EXAMPLE_ONTOLOGY):
    return score(Corpus.of(dialogs, ontology), Focus(ontology).track(dialogs)).get("goal.joint", "acc")


@pytest.fixture(scope="module")
def default():
    return hotels(600)


def test_a_dialog_depends_only_on_the_seed_and_its_index():
    three = hotels(3, seed=5, varied=True)
    assert three == list(islice(simulate(EXAMPLE_ONTOLOGY, 10**12, 5, varied=True), 3))
    others = hotels(3, seed=6, varied=True)
    assert len({dialog.id for dialog in three + others}) == 6
    assert all(one.turns != other.turns for one, other in zip(three, others, strict=True))


def test_another_process_makes_the_same_dialogs():
    code = (
        "import hashlib, msgspec; from jaxdst.simulation import *;"
        "print(hashlib.sha256(msgspec.json.encode(list(simulate(EXAMPLE_ONTOLOGY, 50, varied=True)))).hexdigest())"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True, env=os.environ | {"PYTHONHASHSEED": "7"})
    assert printed.strip() == hashlib.sha256(msgspec.json.encode(hotels(50, varied=True))).hexdigest()


def test_asr_lists_change_nothing_else_and_hold_the_values_heard(default):
    without = labelled_turns(hotels(50, asr=False))
    assert without == [(msgspec.structs.replace(t, asr=()), label) for t, label in labelled_turns(default[:50])]
    for turn, label in labelled_turns(hotels(30, noise=Noise(error_rate=0))):
        ((words, _),) = turn.asr
        assert all(value in words for _, _, value in read_utterance(label.acts).pairs if value != "dontcare")


def test_both_sides_use_their_whole_repertoire(default):
    turns = labelled_turns(default)
    assert types(turn.system for turn, _ in turns) >= {
        *("request", "expl-conf", "impl-conf", "select", "canthelp", "offer", "inform")
    }
    said = [label.acts for _, label in turns]
    assert types(said) >= {"inform", "affirm", "negate", "deny", "confirm", "request", "reqalts", "bye"}
    assert {"", "inform(this=dontcare)", "inform(room=dontcare)"} <= set(said)


def test_goals_change_after_canthelp_and_unprompted():
    def prompts_before_changes(**style):
        return [
            "canthelp" in turn.system
            for dialog in hotels(100, noise=Noise(error_rate=0), style=Style(**style))
            for turn, (old, new) in zip(dialog.turns[1:], pairwise(dialog.labels), strict=True)
            if not old.goal.items() <= new.goal.items()
        ]

    assert set(prompts_before_changes(change_rate=0)) == {True}
    assert set(prompts_before_changes(canthelp_rate=0, change_rate=0.1)) == {False}
    assert prompts_before_changes(canthelp_rate=0, change_rate=0) == []


def test_labels_follow_what_was_said(default):
    for dialog in default:
        goal, method = {}, "none"
        for turn, label in zip(dialog.turns, dialog.labels, strict=True):
            prompt, acts = parse_acts(turn.system)[-1], parse_acts(label.acts)
            for kind, pairs in acts:
                if kind == "affirm" and prompt.type == "expl-conf":
                    goal |= prompt.pairs
                if kind == "inform":
                    goal |= {prompt.pairs[0][0] if slot == "this" else slot: value for slot, value in pairs}
            for kind, name in (("inform", "byconstraints"), ("bye", "finished"), ("reqalts", "byalternatives")):
                method = name if kind in types([label.acts]) else method
            assert label.goal == {slot: (value,) for slot, value in goal.items()}
            assert label.requested == tuple(pairs[0][0] for kind, pairs in acts if kind == "request")
            assert label.method == method


def test_without_errors_the_list_is_the_truth():
    for turn, label in labelled_turns(hotels(50, noise=Noise(error_rate=0))):
        assert turn.user == ((label.acts, 1.0),)


def test_focus_finds_the_default_noise_about_as_hard_as_real_calls(default):
    quiet, loud = (focus_accuracy(hotels(noise=Noise(error_rate=rate))) for rate in (0.05, 0.4))
    assert loud < 0.6 < focus_accuracy(default) < 0.8 < quiet


def test_a_value_is_mostly_mistaken_for_the_same_one():
    ontology = Ontology({"code": [f"v{index}" for index in range(1000)]})
    turns = labelled_turns(simulate(ontology, 1000, noise=Noise(error_rate=0.4, confusion=1.0), asr=False))
    rivals = Counter(
        value
        for turn, label in turns
        if label.acts == "inform(code=v0)"
        for _, _, value in read_utterance(turn.user[0][0]).pairs
        if value != "v0"
    )
    assert rivals.total() > 20
    assert rivals.most_common(1)[0][1] > 0.3 * rivals.total()


def test_depth_sharpness_and_null_hypotheses_shape_the_lists():
    def lists(**noise):
        return [turn.user for turn, _ in labelled_turns(hotels(60, noise=Noise(**noise), asr=False))]

    assert {len(hypotheses) for hypotheses in lists(depth=1)} == {1}
    flat, plain, sharp = (mean(hypotheses[0][1] for hypotheses in lists(sharpness=power)) for power in (0.3, 1, 4))
    assert flat + 0.05 < plain < sharp - 0.05
    no_null = lists(lists_null=False)
    assert () in no_null
    assert all(text for hypotheses in no_null for text, _ in hypotheses)


@pytest.mark.parametrize(
    ("explicit", "implicit", "expected"), [(1, 0, {"expl-conf", "select"}), (0, 1, {"impl-conf"}), (0, 0, set())]
)
def test_the_style_decides_how_the_system_confirms(explicit, implicit, expected):
    turns = labelled_turns(hotels(100, style=Style(explicit_below=explicit, implicit_below=implicit)))
    assert types(turn.system for turn, _ in turns) & {"expl-conf", "select", "impl-conf"} == expected


def test_varied_dialogs_differ_in_noise_and_length_unless_that_is_given():
    dialogs = hotels(varied=True)
    depths = {max(len(turn.user) for turn in dialog.turns) for dialog in dialogs if len(dialog.turns) > 10}
    assert {1, 10} <= depths
    assert max(len(dialog.turns) for dialog in dialogs) > 40
    assert max(len(dialog.turns) for dialog in hotels(30, varied=True, style=Style(max_turns=2))) == 2


names = st.sampled_from(["name", "Name", "slot", "dontcare", "A  b", 'x="1", (y)|', "é"]) | st.text(min_size=1)
names = names.filter(lambda name: fold(name) not in ("", "this"))
slots = st.tuples(names, st.lists(names, max_size=3))
ontologies = st.builds(
    Ontology,
    st.lists(slots, min_size=1, max_size=4, unique_by=lambda slot: fold(slot[0])).map(dict),
    st.lists(names, max_size=3),
    st.lists(st.sampled_from(METHODS)),
)


@given(ontology=ontologies, seed=st.integers(), noise=st.sampled_from([None, Noise(error_rate=1, confusion=1)]))
def test_any_ontology_gives_sorted_lists_and_labels_from_that_ontology(ontology, seed, noise):
    for turn, label in labelled_turns(simulate(ontology, 5, seed, noise=noise, varied=True)):
        scores = [p for _, p in turn.user]
        assert scores == sorted(scores, reverse=True)
        assert sum(scores) <= 1 + 1e-9
        for slot, (value,) in label.goal.items():
            assert value in ontology.informable[slot] or value == "dontcare" or not ontology.informable[slot]
        assert (label.requested is not None) == bool(ontology.requestable)
        assert set(label.requested or ()) <= set(ontology.requestable)
        assert label.method in (*ontology.methods, None)


def test_a_name_slot_is_an_ordinary_one_unless_users_can_search_by_it():
    slots = {"name": ["ann", "bob"], "size": ["large", "small"]}
    for methods, low, high in (((), 0.5, 1.0), (METHODS, 0.0, 0.1)):
        dialogs = simulate(Ontology(slots, methods=methods), 200, asr=False)
        assert low < mean("name" in dialog.labels[-1].goal for dialog in dialogs) < high


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Noise(error_rate=float("nan")), "error_rate must be a number from 0.0 to 1.0, not nan"),
        (lambda: Noise(depth=2.5), "depth must be a whole number from 1 to 1,000, not 2.5"),
        (lambda: Style(max_turns=0), "max_turns must be a whole number"),
        (lambda: simulate(EXAMPLE_ONTOLOGY, -1), "the number of dialogs must be"),
    ],
)
def test_settings_out_of_range_are_refused_at_once(make, message):
    with pytest.raises(JaxdstError, match=message):
        make()


def statistics(dialogs):
    """The figures that docs/simulator.md compares."""
    turns = labelled_turns(dialogs)
    said, inserted = [], 0
    for turn, label in turns:
        context = read_utterance(turn.system).context
        truth = interpret(label.acts, context).sets
        heard = {pair for text, _ in turn.user for pair in interpret(text, context).sets.items()}
        said += [pair in heard for pair in truth.items()]
        inserted += sum(slot not in truth for slot, _ in heard)
    return {
        "turns a dialog": len(turns) / len(dialogs),
        "hypotheses a turn": mean(len(turn.user) for turn, _ in turns),
        "best score": mean(max((p for _, p in turn.user), default=0) for turn, _ in turns),
        "values said a turn": len(said) / len(turns),
        "of those, in the list": mean(said),
        "values heard a turn for slots not said": inserted / len(turns),
        "dialogs with a changed goal": mean(
            any(not old.goal.items() <= new.goal.items() for old, new in pairwise(dialog.labels)) for dialog in dialogs
        ),
    }


def test_default_dialogs_resemble_dstc2_train(dataroots):
    corpus = read("dstc2_train", dataroots)
    real, simulated = list(corpus.dialogs(labels=True)), list(simulate(corpus.ontology, 1612, asr=False))
    figures = [statistics(each) | {"focus": focus_accuracy(each, corpus.ontology)} for each in (real, simulated)]
    print(*[f"\n{name:40}{value:6.2f}{figures[1][name]:6.2f}" for name, value in figures[0].items()])
    assert figures[1] == approx(figures[0], rel=0.2)


def test_an_open_vocabulary_recogniser_never_hears_some_values_and_scores_the_rest_soundly():
    noise = Noise(error_rate=0.4, confusion=1.0, lists_null=False, open_vocabulary=True)
    ontology, style = Ontology({"stop": [f"stop {n}" for n in range(500)]}), Style(browsing=0.9, max_turns=100)
    listed, totals, heard_once_in_five = [], [], []
    for dialog in simulate(ontology, 400, noise=noise, style=style):
        tries = {}
        for turn, label in zip(dialog.turns, dialog.labels, strict=True):
            if label.acts.startswith("inform(stop") and "|" not in label.acts:
                tries.setdefault(label.acts, []).append(turn.user)
        for said, lists in tries.items():
            found = [any(said in acts for acts, _ in hypotheses) for hypotheses in lists]
            heard_once_in_five += [any(found)] * (len(found) >= 5)
            if any(found):
                listed += found
                totals += [sum(score for _, score in hypotheses) for hypotheses in lists]
    assert mean(heard_once_in_five) < 0.5
    assert mean(totals) < 0.9
    assert mean(listed) == approx(mean(totals), abs=0.12)


def test_dontcare_is_also_heard_where_it_was_not_said(default):
    heard = ["dontcare" in label.acts for turn, label in labelled_turns(default) if "dontcare" in str(turn.user)]
    assert 0.2 < mean(heard) < 0.8


def test_users_go_back_only_where_the_style_says_so():
    def go_backs(rate):
        style = Style(explicit_below=0.0, implicit_below=1.0, go_back_rate=rate)
        dialogs = simulate(EXAMPLE_ONTOLOGY, 200, noise=Noise(error_rate=0.4, confusion=1.0), style=style)
        return sum(label.acts == "goback()" for dialog in dialogs for label in dialog.labels)

    assert go_backs(0.0) == 0 < go_backs(0.5)
