import pytest

import jaxdst
from jaxdst.dialog.acts import fold
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.spelling import Spelling, keyed_dialog
from jaxdst.dialog.turns import Dialog, Turn
from tests.corpora.samples import refusal

ONTOLOGY = Ontology({"Version": ["1.10", "1.1", "2.0"], "price": ["1.1", "9.5"], "unit": ["m²", "m2", "M2"]}, ["Phone"])


def wide(text):
    return "".join(chr(ord(char) + 0xFEE0) for char in text)


def test_compatibility_forms_match():
    pairs = {
        wide("Large"): "large",
        wide("9.50"): "9.5",
        "\ufb01sh": "fish",
        "\uff8b\uff9f\uff7b\uff9e": "ピザ",
        "㎒": "mhz",
    }
    assert {text: fold(text) for text in pairs} == pairs


def test_the_ontology_s_spelling_else_as_held_else_as_first_written():
    spelling, turn = Spelling(ONTOLOGY), Turn("", ["inform(Crust=THIN)", "inform(crust=Thin)"])
    assert (spelling.slot("VERSION", ["version"]), spelling.request("phone")) == ("Version", "Phone")
    assert [spelling.value("version", value) for value in ("1.10", "1.1", "2")] == ["1.10", "1.1", "2.0"]
    assert spelling.value("crust", "thin", ["tHin"], turn) == "tHin"
    assert (spelling.slot("crust", (), turn), spelling.value("crust", "thin", (), turn)) == ("Crust", "THIN")
    assert spelling.value("crust", " Deep  Pan") == "Deep Pan"


def test_an_ontology_keeps_values_that_fold_alike():
    assert ONTOLOGY.informable == {"Version": ("1.10", "1.1", "2.0"), "price": ("1.1", "9.5"), "unit": ("m²", "m2")}
    assert Ontology.from_dict(ONTOLOGY.to_dict()).values == ONTOLOGY.values
    assert "in quotes" in refusal(lambda: Ontology.from_dict({"version": [1.1, 1.10]}))


@pytest.mark.parametrize("name", ["focus", "baseline"])
@pytest.mark.parametrize(
    ("turn", "slot", "value"),
    [
        (Turn("", "inform(version=1.10)"), "Version", "1.10"),
        (Turn("", "inform(version=1.1)"), "Version", "1.1"),
        (Turn("request(version)", "inform(this=1.10)"), "Version", "1.10"),
        (Turn("expl-conf(version=1.10)", "affirm()"), "Version", "1.10"),
        (Turn("", "inform(version=2)"), "Version", "2.0"),
        (Turn("", "inform(price=1.10)"), "price", "1.1"),
        (Turn("", f"inform(price={wide('9.50')})"), "price", "9.5"),
        (Turn("", "inform(unit=M²)"), "unit", "m²"),
    ],
)
def test_they_are_tracked_apart(name, turn, slot, value):
    tracker = jaxdst.load(name, ONTOLOGY)
    [[tracked]] = tracker.track([Dialog("a", [turn])])
    for belief in (tracked, tracker.step(tracker.init(), turn)[1], tracker.set(tracker.init(), slot, value)[1]):
        assert belief.slots[slot] == {value: 1.0}


def test_labels_are_keyed_as_turns_are_and_only_once():
    dialog = keyed_dialog(Dialog("a", [Turn()] * 2, [{"version": ["1.10", "1.1"]}, None]), ONTOLOGY)
    assert [ONTOLOGY.values["version"][fold(value)] for value in dialog.labels[0].goal["version"]] == ["1.10", "1.1"]
    assert keyed_dialog(dialog, ONTOLOGY) == dialog
