"""Writing track files, and reading them as people save them."""

import gzip
import json
import math
import subprocess
import sys
import time

import numpy as np
import pytest
from pytest import approx

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.belief import Belief, Goal
from jaxdst.dialog.turns import Dialog, Label, Turn
from jaxdst.errors import JaxdstError
from jaxdst.scoring import trackfile
from jaxdst.scoring.score import score
from jaxdst.scoring.trackfile import TrackFile, write_trackfile
from tests.scoring.examples import DRINKS

TURN = Turn("", "inform(drink=tea, size=small)|request(price)")
LABEL = Label({"drink": ("Café",)}, ("price",), "byconstraints")
CORPUS = Corpus.of([Dialog("1", [TURN] * 2, [LABEL] * 2), Dialog("2", [TURN], [LABEL])], DRINKS, "drinks")
BELIEFS = [
    [
        Belief({"drink": {"Café": 0.625}}, {"price": 0.75}, {"byconstraints": 1.0}, ontology=DRINKS),
        Belief({"drink": {"tea": 0.3}}, unheard={"drink": 0.4}, ontology=DRINKS),
    ],
    [Belief({"drink": {"Café": 0.1}}, partitions=(Goal({"drink": "Café"}, 0.1), Goal({}, 0.9)), ontology=DRINKS)],
]


@pytest.fixture
def path(tmp_path):
    write_trackfile(tmp_path / "my track.json", CORPUS, zip("12", BELIEFS, strict=True))
    return tmp_path / "my track.json"


def rows(tracked):
    return repr(list(score(CORPUS, tracked).rows()))


def first_turn(belief, path):
    write_trackfile(path, CORPUS, [("2", [belief])])
    return json.loads(path.read_bytes())["sessions"][0]["turns"][0]


def edited(change):
    def apply(text):
        document = json.loads(text)
        change(document["sessions"])
        return json.dumps(document)

    return apply


def test_the_file_has_the_official_layout(path):
    document = json.loads(path.read_bytes())
    assert (document["dataset"], [session["session-id"] for session in document["sessions"]]) == ("drinks", ["1", "2"])
    assert document["sessions"][0]["turns"][1] == {
        "goal-labels": {"drink": {"tea": 0.3}},
        "method-label": {},
        "requested-slots": {},
    }
    assert document["wall-time"] > 0


def test_beliefs_score_exactly_as_their_file_does(path, tmp_path):
    write_trackfile(tmp_path / "t.json.gz", CORPUS, zip("12", BELIEFS, strict=True))
    assert json.loads(gzip.decompress((tmp_path / "t.json.gz").read_bytes()))["dataset"] == "drinks"
    assert rows(BELIEFS) == rows(path) == rows(str(tmp_path / "t.json.gz"))
    assert score(CORPUS, path).get("joint", "avgp") == approx((0.625 + 0.1) / 3)


def test_wall_time_covers_the_tracking(path, monkeypatch):
    clock = [100.0]
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])

    def tracked():
        for dialog in zip("12", BELIEFS, strict=True):
            clock[0] += 2.0
            yield dialog

    write_trackfile(path, CORPUS, tracked())
    assert score(CORPUS, path).wall_time == 4.0


def test_rounding_never_breaks_the_checkers_bounds(path):
    third = np.float32(1 / 3) + np.float32(1e-6)
    goals = tuple(Goal({"drink": drink}, third) for drink in DRINKS.informable["drink"])
    slots = {"drink": dict.fromkeys(DRINKS.informable["drink"], third), "size": {"small": 1.0000001, "large": -1e-9}}
    turn = first_turn(Belief(slots, {"price": 1.0000001}, {"none": 1.0000001}, partitions=goals), path)
    assert sum(turn["goal-labels"]["drink"].values()) == approx(1, abs=1e-12)
    assert sum(goal["score"] for goal in turn["goal-labels-joint"]) == approx(1, abs=1e-12)
    assert turn["goal-labels"]["size"] == {"small": 1.0, "large": 0.0}
    assert (turn["requested-slots"], turn["method-label"]) == ({"price": 1.0}, {"none": 1.0})


def test_a_tracker_without_the_ontology_is_written_in_its_names(path):
    slots = {"Drink": {"CAFÉ": 0.5, "beer": 0.1, "dontcare": 0.1}, "colour": {"red": 0.5}}
    goals = (Goal({"Drink": "CAFÉ"}, 0.25), Goal({"Drink": "CAFÉ", "colour": "red"}, 0.25))
    turn = first_turn(Belief(slots, {"PRICE": 0.5, "phone": 0.5}, partitions=goals), path)
    assert turn["goal-labels"] == {"drink": {"Café": 0.5, "dontcare": 0.1}}
    assert turn["requested-slots"] == {"price": 0.5}
    assert turn["goal-labels-joint"] == [{"slots": {"drink": "Café"}, "score": 0.5}]


@pytest.mark.parametrize("p", [math.nan, math.inf, -2.3])
@pytest.mark.parametrize(
    "belief",
    [
        lambda p: Belief({"drink": {"tea": p}}),
        lambda p: Belief({}, requested={"price": p}),
        lambda p: Belief({}, method={"none": p}),
        lambda p: Belief({}, partitions=(Goal({"drink": "tea"}, p),)),
    ],
)
def test_a_broken_belief_leaves_the_old_file(belief, p, path):
    before = path.read_bytes()
    with pytest.raises(JaxdstError, match="dialog 2, turn 0: the tracker gave"):
        first_turn(belief(p), path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n\r\n").rstrip(),
        lambda text: json.dumps(json.loads(text), indent=4, sort_keys=True).replace("Caf\\u00e9", "CAFE\\u0301"),
        lambda text: text.replace('"session-id":"2"', '"note":[NaN],"session-id":2'),
        lambda text: text.replace('"goal-labels":', '"debug":{"x":1},"goal-labels":').replace('"drink"', '"Drink "'),
        lambda text: text.replace(',"method-label":{},"requested-slots":{}', "").replace("1.0", "1"),
        edited(lambda sessions: sessions.reverse()),
    ],
)
def test_an_ordinary_file_gives_the_same_scores(resave, path):
    text = path.read_text("utf-8")
    assert resave(text) != text
    path.write_bytes(resave(text).encode())
    assert rows(path) == rows(BELIEFS)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "not a track file: .*truncated"),
        (lambda text: "", "not a track file"),
        (lambda text: "[]", "not a track file"),
        (lambda text: '{"x":' + "[" * 100_000, "nested"),
        (lambda text: text.replace("0.625", "NaN"), "dialog 1, turn 0: .*NaN or infinite"),
        (lambda text: text.replace("0.3", "-Infinity"), "dialog 1, turn 1: .*NaN or infinite"),
        (lambda text: text.replace("0.75", "-0.29"), "dialog 1, turn 0: a score is negative; .* not log scores"),
        (lambda text: text.replace("0.625", "62.5"), "dialog 1, turn 0: a score is over 1"),
        (lambda text: text.replace("0.625", '"high"'), "dialog 1, turn 0: Expected `float`"),
        (lambda text: text.replace('"drink"', '"food"'), "dialog 1, turn 0: 'food' is not a goal slot"),
        (lambda text: text.replace('"slots":{"drink"', '"slots":{"food"'), "dialog 2, turn 0: 'food' is not a goal"),
        (lambda text: text.replace('"price"', '"cost"'), "dialog 1, turn 0: 'cost' is not a requestable slot"),
        (lambda text: text.replace('"goal-labels"', '"goals"'), "dialog 1, turn 0: .*missing .*goal-labels"),
        (edited(lambda sessions: sessions.pop()), "dialog 2: it is in drinks but not in the track file"),
        (edited(lambda sessions: sessions.append(sessions[0])), "dialog 1: it is in the track file twice"),
        (edited(lambda sessions: sessions.append({"session-id": "3\n", "turns": []})), "drinks has no such dialog"),
        (edited(lambda sessions: sessions[0]["turns"].pop()), "dialog 1: 1 turns are tracked, but it has 2"),
        (edited(lambda sessions: sessions[1]["turns"].append({"goal-labels": {}})), "dialog 2: 2 turns are tracked"),
    ],
)
def test_a_bad_file_gets_one_line(damage, message, path):
    path.write_bytes(damage(path.read_text("utf-8")).encode())
    with pytest.raises(JaxdstError, match=message) as refusal:
        score(CORPUS, path)
    assert str(refusal.value).startswith(f"{path}: ") and "\n" not in str(refusal.value)


def test_an_unreadable_file_gets_one_line(path, tmp_path):
    (tmp_path / "cut.json.gz").write_bytes(gzip.compress(path.read_bytes())[:-20])
    (tmp_path / "plain.json.gz").write_bytes(path.read_bytes())
    for name in ("cut.json.gz", "plain.json.gz", "absent.json", "."):
        with pytest.raises(JaxdstError, match="cannot be read"):
            score(CORPUS, tmp_path / name)


def test_the_size_limit_holds_for_unpacked_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(trackfile, "MAX_TRACK_FILE_BYTES", 1000)
    (tmp_path / "t.json.gz").write_bytes(gzip.compress(b" " * 100_000))
    with pytest.raises(JaxdstError, match="over the limit of 1,000 bytes"):
        score(CORPUS, tmp_path / "t.json.gz")


@pytest.mark.parametrize(
    ("beliefs", "message"),
    [(BELIEFS[:1], "end before dialog 2"), (BELIEFS * 2, "more dialogs"), (BELIEFS[::-1], "dialog 1: 1 turns")],
)
def test_beliefs_that_do_not_line_up_are_refused(beliefs, message):
    with pytest.raises(JaxdstError, match=message):
        score(CORPUS, beliefs)


def test_a_dialogs_beliefs_can_be_read_back(path):
    first, second = ([*TrackFile(path, CORPUS).beliefs(dialog)] for dialog in CORPUS)
    assert (first[0].top("drink"), first[0].requested) == (("Café", 0.625), {"price": 0.75})
    assert second[0].joint() == BELIEFS[1][0].joint()


@pytest.mark.parametrize(
    ("module", "unwanted"), [("scoring.trackfile", {"numpy", "rich", "jax"}), ("reports.report", {"rich", "jax"})]
)
def test_slow_imports_are_avoided(module, unwanted):
    program = f"import sys, jaxdst.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert not unwanted & set(loaded.split())


@pytest.mark.parametrize("kind", ["dstc1", "dstc2"])
def test_a_challenge_call_without_labels_is_not_skipped(kind):
    corpus = Corpus("calls", kind, None, lambda labels, asr: iter([Dialog("1", [TURN])]))
    with pytest.raises(JaxdstError, match="calls: dialog 1: it has no label file"):
        score(corpus, [[Belief({})]])
