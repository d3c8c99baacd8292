"""Names, labels and acts as people write them mean what the clean forms do."""

import pytest

from jaxdst.dialog.acts import fold
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.meaning import Context, interpret
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.strays import StrayCounter
from jaxdst.dialog.turns import Dialog, Label, Turn
from jaxdst.errors import JaxdstError
from jaxdst.features.vocabulary import OpenOntology


def test_decimals_compare_by_value():
    folded = {"9.50": "9.5", " 2.0 ": "2", "100.00": "100", "-0.250": "-0.25", "-0.0": "0"}
    assert {text: fold(text) for text in folded} == folded
    kept = ["007", "100", "1.10.2", "09.30", "v1.10", "9.50 pm", "10."]
    assert list(map(fold, kept)) == kept


def test_a_belief_finds_a_slot_in_any_spelling():
    belief = Belief({"Size": {"large": 0.5}}, unheard={"Size": 0.375})
    assert belief.ranked(" size") == [("large", 0.5), (None, 0.125)]
    assert (belief.top("SIZE"), belief.unsaid("size")) == (("large", 0.5), 0.125)


def test_an_unknown_slot_is_an_error_only_where_slots_are_fixed():
    slots = {"Size": ["large"]}
    for ontology in (None, OpenOntology(slots)):
        assert Belief({}, ontology=ontology).top("crust") == (None, 1.0)
    fixed = Belief({}, ontology=Ontology(slots))
    assert fixed.top("size") == (None, 1.0)
    for ask in (fixed.top, fixed.ranked, fixed.unsaid):
        with pytest.raises(JaxdstError, match="'crust' is not one of the tracker's slots: Size"):
            ask("crust")


def test_a_label_takes_values_as_a_plain_file_does():
    label = Label({"size": "large", "n": 2, "top": ["ham", 1.0], "a": None, "b": "", "c": ()}, "price")
    assert (label.goal, label.requested) == ({"size": ("large",), "n": ("2",), "top": ("ham", "1")}, ("price",))
    assert Label({"n": (2,)}, []) == Label({"n": ("2",)}, ())


def test_a_dict_stands_for_a_label():
    dialog = Dialog(7, [Turn()] * 4, [{"n": 2}, {"goal": {"n": 2}, "requested": "price"}, {"goal": "fun"}, None])
    assert dialog.id == "7"
    assert dialog.labels == [Label({"n": "2"}), Label({"n": "2"}, ("price",)), Label({"goal": "fun"}), None]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Label("large"), "must map slots to values"),
        (lambda: Label({"size": {"large": 1}}), "the label of size must be"),
        (lambda: Label({}, method=["byname"]), "must be one text"),
        (lambda: Dialog("a", [Turn()], [{"goal": {}, "asked": []}]), "dialog a, turn 0: a label has no field 'asked'"),
        (lambda: Dialog("a", [{"user": "affirm()"}]), "must be a Turn"),
        (lambda: Ontology.from_dict({"size": "large"}), "the values of 'size' must be a list"),
        (lambda: Ontology.from_dict({"informable": {"size": "large"}}), "the values of 'size' must be a list"),
        (lambda: Ontology.from_dict({"size": [], "requestable": ["price"]}), 'under "informable"'),
        (lambda: Ontology.from_dict({"size": [], "method": ["none", "byname"]}), 'under "informable"'),
    ],
)
def test_what_cannot_be_read_is_named(make, cause):
    with pytest.raises(JaxdstError, match=cause):
        make()


def test_a_slot_may_be_called_method():
    assert Ontology.from_dict({"method": ["card", "none"]}).informable == {"method": ("card", "none")}


def test_the_system_s_confirmations_in_other_spellings():
    for written in ("expl_conf(a=b)", "Confirm(a=b)", "EXPL_CONF( a = b )"):
        assert Turn(written).system == "expl-conf(a=b)"
    assert Turn("impl_conf(a=b)|request(c)").system == "impl-conf(a=b)|request(c)"
    for kept in ("canthelp.no_connection", "confirm()", "my_act( a=b )"):
        assert Turn(kept).system == kept
    assert Turn("", "confirm(a=b)").user == (("confirm(a=b)", 1.0),)


def test_a_bare_denial_is_a_negation():
    context = Context("size", ("size", "large"))
    assert interpret("deny()", context) == interpret("negate()", context)
    assert interpret("deny()", context).denies == (("size", "large"),)
    assert interpret("deny(size=small)", context).denies == (("size", "small"),)


@pytest.mark.parametrize(
    ("label", "example"),
    [
        (Label({"SIZE": "Large", "street": "any"}, "Price"), None),
        (Label({"size": "dontcare"}), None),
        (Label({"size": ["big", "large"]}), None),
        (Label({"size": "big"}), "the value 'big' of 'size'"),
        (Label({"crust": "dontcare"}), "the slot 'crust'"),
        (Label({}, "phone"), "the requested slot 'phone'"),
    ],
)
def test_stray_labels(label, example):
    dialog = Dialog("a", [Turn()] * 3, [None, label, label])
    with_ontology, without = StrayCounter(Ontology({"size": ["large"], "street": []}, ["price"])), StrayCounter(None)
    with_ontology.add(dialog)
    without.add(dialog)
    assert (with_ontology.found, without.found) == (example and (2, "a", 1, example), None)
