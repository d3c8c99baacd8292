import copy
import pickle

import pytest

import jaxdst
from jaxdst.commands.conversations import Conversations
from jaxdst.dialog.intake import admit
from jaxdst.dialog.turns import Dialog, Turn
from tests.corpora.samples import logged, refusal, unpacked

WORDS, UNHEARD = Turn("request(size)", asr="large"), Turn("request(size)", [], "large")


@pytest.fixture(params=["focus", "baseline"])
def tracker(request):
    return jaxdst.load(request.param, slots=["size", "area"])


def test_a_turn_remembers_that_it_had_no_slu(tmp_path):
    turns = [WORDS, UNHEARD, Turn("bye()"), Turn(asr=" ")]
    jaxdst.write_plain(tmp_path / "a.jsonl", [Dialog("a", turns)])
    [read] = jaxdst.read(tmp_path / "a.jsonl").dialogs()
    rebuilt = [Turn(turn.system, turn.user, turn.asr) for turn in turns]
    for copies in (turns, read.turns, rebuilt, pickle.loads(pickle.dumps(turns)), copy.deepcopy(turns)):
        assert [(turn.user, turn.words_only) for turn in copies] == [((), True)] + [((), False)] * 3


def test_words_alone_are_refused_by_a_tracker_that_reads_none(tracker):
    for turn in (WORDS, {"asr": ["large", "barge"]}, {"user": None, "asr": "large"}):
        assert "not words" in refusal(lambda: tracker.step(tracker.init(), turn))  # noqa: B023
    assert "not words" in Conversations(tracker, 1).answer(b'{"id": 1, "asr": "large"}')["error"]
    dialog = Dialog("a", [Turn("", "inform(size=large)"), WORDS])
    assert refusal(lambda: list(jaxdst.track([dialog], tracker))).startswith("dialog a, turn 1: the turn has words")
    assert admit(WORDS, None, reads_words=True) is WORDS


def test_an_slu_may_hear_nothing_but_not_throughout_a_dataset(tracker, tmp_path):
    jaxdst.write_plain(tmp_path / "a.jsonl", [Dialog("a", [UNHEARD])])
    log = {"session-id": "a", "turns": [logged([], asr=[("large", -1.0)])]}
    unpacked(tmp_path, {"scripts/config/mine.flist": "a", "data/a/log.json": log})
    for corpus in (jaxdst.read(tmp_path / "a.jsonl"), jaxdst.read("mine", tmp_path)):
        assert "it has words but no" in refusal(lambda: list(jaxdst.track(corpus, tracker)))  # noqa: B023
    tracked = dict(jaxdst.track([Dialog("a", [UNHEARD]), Dialog("b", [Turn("", "inform(size=large)")])], tracker))
    assert [beliefs[0].slots["size"] for beliefs in tracked.values()] == [{}, {"large": 1.0}]


@pytest.mark.parametrize(
    ("user", "cause"),
    [
        ("large", 'words go in "asr"'),
        ("no, large", 'words go in "asr"'),
        (["large", "barge", ""], 'words go in "asr"'),
        ("inform(large)", "needs slot=value"),
        (["null()", "hello()|order(size=large)"], "the values of 'order' mean nothing"),
        ("Hotel-Inform(Area=east)", "name it 'hotel-area'"),
    ],
)
def test_acts_that_cannot_fill_the_slot_they_are_meant_for(tracker, user, cause):
    assert cause in refusal(lambda: tracker.step(tracker.init(), {"user": user}))


@pytest.mark.parametrize(
    "user",
    ["thankyou", "chat()", "chat(topic=rain)", "inform(crust=thin)", "Hotel-Inform(Day=x)", ["large", "ack()"], ""],
)
def test_a_turn_may_say_nothing_of_the_goal(tracker, user):
    assert tracker.step(tracker.init(), Turn("", user))[1].slots == {"size": {}, "area": {}}
