"""Schema-Guided Dialogue, on a made-up split in its layout."""

import json
import tarfile

import pytest

import jaxdst


def slot(name, values=()):
    return {"name": name, "description": "", "is_categorical": bool(values), "possible_values": list(values)}


def service(name, slots, required, optional):
    intent = {"name": "Book", "required_slots": required, "optional_slots": dict.fromkeys(optional, "dontcare")}
    return {"service_name": name, "description": "", "slots": slots, "intents": [intent]}


def said(speaker, actions, goal=None, requested=()):
    frame = {
        "actions": [
            {"act": act, "slot": name, "values": [*values[:1]], "canonical_values": [*values[-1:]]}
            for act, name, *values in actions
        ]
    }
    if goal is not None:
        frame["state"] = {"requested_slots": list(requested), "slot_values": goal}
    return {"speaker": speaker, "utterance": "some words", "frames": [frame]}


SCHEMA = [
    service(
        "Ferry_1", [slot("port"), slot("time"), slot("deck", ["1", "2"]), slot("fare")], ["port", "time"], ["deck"]
    ),
    service("Sauna_1", [slot("heat", ["low", "high"])], ["heat"], []),
]
PORT = {"port": ["the old harbour"]}
FERRY = [
    said("USER", [("INFORM_INTENT", "intent", "Book"), ("INFORM", "port", "the old harbour", "Oldport")], PORT),
    said("SYSTEM", [("OFFER", "time", "9 am", "09:00"), ("OFFER", "deck", "2"), ("INFORM_COUNT", "count", "3")]),
    said("USER", [("REQUEST", "fare")], PORT, ["fare"]),
    said("SYSTEM", [("INFORM", "fare", "12")]),
    said("USER", [("SELECT", "")], PORT | {"time": ["9 am"]}),
    said("SYSTEM", [("CONFIRM", "port", "Oldport"), ("CONFIRM", "time", "nine", "09:00")]),
    said("USER", [("SELECT", "deck", "1")], {"port": ["Oldport", "the old harbour"], "deck": ["1"]}),
]
SAUNA = [said("USER", [("INFORM", "heat", "dontcare")], {"heat": ["dontcare"]})]
DIALOGUES = [
    {"dialogue_id": "1_0", "services": ["Ferry_1"], "turns": FERRY},
    {"dialogue_id": "1_1", "services": ["Ferry_1", "Sauna_1"], "turns": SAUNA},
    {"dialogue_id": "1_2", "services": ["Sauna_1"], "turns": SAUNA},
]


@pytest.fixture
def root(tmp_path):
    (tmp_path / "sgd/dev").mkdir(parents=True)
    (tmp_path / "sgd/dev/schema.json").write_text(json.dumps(SCHEMA))
    (tmp_path / "sgd/dev/dialogues_001.json").write_text(json.dumps(DIALOGUES))
    return tmp_path / "sgd"


def test_each_service_is_a_part_with_an_ontology_of_its_own(root):
    corpus = jaxdst.read("sgd_dev", root)
    assert (corpus.ontology, [dialog.id for dialog in corpus]) == (None, ["sgd_dev-1_0", "sgd_dev-1_2"])
    ferry, sauna = corpus.parts()
    assert ferry.ontology.informable == {"port": ("Oldport",), "time": (), "deck": ("1", "2")}
    assert ferry.ontology.requestable == ("port", "time", "deck", "fare")
    assert [dialog.labels[0].goal for dialog in sauna] == [{"heat": ("dontcare",)}]


def test_acts_and_labels_are_canonical(root):
    dialog = next(iter(jaxdst.read("sgd_dev", root)))
    assert [(turn.system, turn.user[0][0]) for turn in dialog.turns] == [
        ("", "inform_intent()|inform(port=Oldport)"),
        ("offer(time=09:00)|inform(deck=2)|inform_count()", "request(fare)"),
        ("inform(fare=12)", "affirm()"),
        ("expl-conf(port=Oldport, time=09:00)", "affirm()|inform(deck=1)"),
    ]
    assert dialog.turns[0].asr == (("some words", 1.0),)
    assert dialog.labels[1].requested == ("fare",)
    assert dialog.labels[2].goal == {"port": ("Oldport",), "time": ("09:00",)}
    assert dialog.labels[3].goal == {"port": ("Oldport",), "deck": ("1",)}


def test_a_dataroot_can_be_the_archive_or_the_folder_above(root):
    with tarfile.open(root.with_name("sgd.tar.xz"), "w:xz") as archive:
        archive.add(root, "sgd")
    expected = list(jaxdst.read("sgd_dev", root))
    assert (
        list(jaxdst.read("sgd_dev", root.parent))
        == list(jaxdst.read("sgd_dev", root.with_name("sgd.tar.xz")))
        == expected
    )


def test_a_missing_split_and_a_damaged_file_are_named(root):
    with pytest.raises(jaxdst.JaxdstError, match=r"no train/schema\.json"):
        jaxdst.read("sgd_train", root)
    (root / "dev/dialogues_002.json").write_text('[{"dialogue_id": 3}]')
    with pytest.raises(jaxdst.JaxdstError, match=r"dialogues_002\.json: .*dialogue_id"):
        jaxdst.read("sgd_dev", root)


def test_the_real_dev_set_has_its_dialogs_and_no_label_outside_its_ontology(reference):
    parts = jaxdst.read("sgd_dev", reference / "data/sgd.tar.xz").parts()
    assert (len(parts), sum(len(list(part)) for part in parts)) == (17, 836)
    assert all(jaxdst.score(part, jaxdst.track(part, "focus")).stray_labels is None for part in parts)
