import pytest

from jaxdst.dialog.ontology import Ontology
from jaxdst.errors import JaxdstError
from jaxdst.limits import MAX_SLOTS


def test_names_map_to_the_ontologys_first_spelling():
    ontology = Ontology({"Food": ["Thai", "thai", "Crêpes"], "note": []}, ["Phone"])
    assert ontology.slots == {"food": "Food", "note": "note"}
    assert ontology.values["food"] == {"thai": "Thai", "crêpes": "Crêpes"}
    assert ontology.requests == {"phone": "Phone"}
    allowed = [
        ontology.allows(*pair) for pair in [("food", "thai"), ("food", "dontcare"), ("note", "x"), ("food", "x")]
    ]
    assert allowed == [True, True, True, False]


def test_both_written_forms():
    bare = Ontology.from_dict({"seats": [1, 2.0, 2.5, True]})
    assert bare.informable == {"seats": ("1", "2", "2.5", "true")}
    full = Ontology({"seats": ["1"]}, ["price"], ["none"])
    assert Ontology.from_dict(full.to_dict()) == full != bare


@pytest.mark.parametrize(
    ("informable", "cause"),
    [
        ({}, "no informable slot"),
        ({"food": "thai"}, "must be a list"),
        ({"food": [" "]}, "is empty"),
        ({"food": ["thai"], "Food": ["greek"]}, "differ only in case"),
        ({f"slot{index}": [] for index in range(MAX_SLOTS + 1)}, "limit"),
    ],
)
def test_a_bad_ontology(informable, cause):
    with pytest.raises(JaxdstError, match=cause):
        Ontology(informable)


def test_details_are_kept_in_the_slots_own_spelling():
    ontology = Ontology(
        {"Size": ["small"], "Toppings": ["ham"], "Day": []},
        required=["day", "SIZE"],
        multivalued=["toppings"],
        descriptions={"size": "How large"},
        constraints={"day": {"format": "date"}},
    )
    again = Ontology.from_dict(ontology.to_dict())
    assert again == ontology != Ontology(ontology.informable)
    assert (again.required, again.multivalued) == (("Day", "Size"), ("Toppings",))
    assert (again.descriptions, again.constraints) == ({"Size": "How large"}, {"Day": {"format": "date"}})


def test_details_name_slots_and_go_beside_informable():
    with pytest.raises(JaxdstError, match="'sise' is among the ontology's required slots"):
        Ontology({"size": []}, required=["sise"])
    with pytest.raises(JaxdstError, match='has "required" among its slots'):
        Ontology.from_dict({"size": ["small"], "required": ["size"]})
    assert Ontology.from_dict({"required": ["yes", "no"]}).informable == {"required": ("yes", "no")}
