import datetime
import enum
import json
from decimal import Decimal
from typing import Literal

import pytest
from pydantic import BaseModel, Field

import jaxdst
from jaxdst import JaxdstError, Ontology, SchemaWarning

pytestmark = pytest.mark.filterwarnings("error::jaxdst.SchemaWarning")


class Size(enum.StrEnum):
    """Any size."""

    small = "small"
    large = "large"


class Address(BaseModel):
    street: str = Field(min_length=1)
    note: str | None = None


class Order(BaseModel):
    size: Size = Field(description="How large")
    crust: Literal["thin"] | Literal["thick", "stuffed"] | None
    kind: Literal["pizza"] = "pizza"
    toppings: set[Literal["ham", "olive"]] | None = None
    guests: list[str] = []
    slices: int = Field(gt=2, le=8, multiple_of=2)
    cut: bool = True
    home: Address
    work: Address | None = Field(None, alias="office")


def of(**properties):
    return {"type": "object", "properties": properties}


def test_a_pydantic_model():
    ontology = Ontology.from_dict(Order.model_json_schema())
    assert ontology.informable == {
        "size": ("small", "large"),
        "crust": ("thin", "thick", "stuffed"),
        "kind": ("pizza",),
        "toppings": ("ham", "olive"),
        "guests": (),
        "slices": ("4", "6", "8"),
        "cut": ("true", "false"),
        **dict.fromkeys(["home.street", "home.note", "office.street", "office.note"], ()),
    }
    assert ontology.required == ("size", "slices", "home.street")
    assert ontology.multivalued == ("toppings", "guests")
    assert ontology.descriptions == {"size": "How large"}
    assert jaxdst.load("focus", Order).ontology == ontology == Ontology.from_dict(ontology.to_dict())


@pytest.mark.parametrize(
    "wrap",
    [
        lambda schema: {"type": "function", "function": {"name": "order", "strict": True, "parameters": schema}},
        lambda schema: {"type": "function", "name": "order", "parameters": schema},
        lambda schema: [{"name": "order", "description": "Orders", "input_schema": schema}],
        lambda schema: {"tools": [{"name": "order", "inputSchema": schema}]},
        lambda schema: {"toolSpec": {"name": "order", "inputSchema": {"json": schema}}},
        lambda schema: {"type": "json_schema", "json_schema": {"name": "order", "schema": schema}},
    ],
)
def test_a_tool(wrap, tmp_path):
    (path := tmp_path / "tool.json").write_text(json.dumps(wrap(Order.model_json_schema())))
    assert jaxdst.load("focus", path).ontology == jaxdst.load("focus", f"{path}#order").ontology
    assert jaxdst.load("focus", path).ontology == Ontology.from_dict(Order)


@pytest.mark.parametrize(
    ("schema", "values", "is_required"),
    [
        ({"type": ["string", "null"], "enum": ["a", "b", None]}, ("a", "b"), False),
        ({"type": "STRING", "nullable": True}, (), False),
        ({"oneOf": [{"const": "a", "title": "A"}, {"const": 2.0}, {"const": "a"}]}, ("a", "2"), True),
        ({"allOf": [{"$ref": "#/definitions/a~1b"}], "description": "d"}, ("a", "b"), True),
        ({"$ref": "#/definitions/a~1b", "enum": ["b", "c"]}, ("b",), True),
        ({"type": "string", "enum": None, "minimum": None, "anyOf": None}, (), True),
        ({"enum": [1, 5, 9], "maximum": 5}, ("1", "5"), True),
        ({"anyOf": [{"enum": ["a"]}, {"type": "string"}]}, (), True),
        ({"type": "array", "items": {"enum": ["a", ""]}, "maxItems": 1}, ("a",), True),
    ],
)
def test_one_property(schema, values, is_required):
    ontology = Ontology.from_dict(of(x=schema) | {"required": ["x"], "definitions": {"a/b": {"enum": ["a", "b"]}}})
    assert (ontology.informable, bool(ontology.required), ontology.multivalued) == ({"x": values}, is_required, ())


def test_objects_combine_and_may_use_any_names():
    base = of(type={"enum": ["a", "b"]}, properties={}) | {"required": ["type"]}
    schema = {"allOf": [{"$ref": "#/$defs/Base"}, of(type={"const": "b"}, slots={})], "$defs": {"Base": base}}
    ontology = Ontology.from_dict(schema)
    assert (ontology.informable, ontology.required) == ({"type": ("b",), "properties": (), "slots": ()}, ("type",))
    bare = {"type": ["object"], "properties": ["flat"], "slots": ["am"], "schema": [], "version": ["1"], "anyOf": ["x"]}
    assert list(Ontology.from_dict(bare).informable) == list(bare)


def test_keywords_that_are_not_applied_are_kept_and_named():
    class Booking(BaseModel):
        day: datetime.date | None = None
        people: int = Field(ge=1)
        code: str = Field(pattern="^[A-Z]{3}$")
        tip: Decimal = Decimal(0)
        rooms: list[Literal["a", "b", "c"]] = Field(max_length=2)

    with pytest.warns(
        SchemaWarning, match="'day': format; 'people': type, minimum; 'code': pattern;.*'rooms': maxItems"
    ):
        tracker = jaxdst.load("focus", Booking)
    assert tracker.step(tracker.init(), {"user": "inform(day=2027-03-01)"})[1].top("day") == ("2027-03-01", 1.0)
    assert Ontology.from_dict(tracker.ontology.to_dict()).constraints["people"] == {"type": "integer", "minimum": 1}


class Tree(BaseModel):
    name: str
    parent: "Tree | None" = None


def doubling(combine):
    levels = {f"d{level}": combine({"$ref": f"#/$defs/d{level + 1}"}) for level in range(14)}
    return of(x={"$ref": "#/$defs/d0"}) | {"$defs": levels | {"d14": {"type": "string"}}}


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (Tree, "'parent' holds itself"),
        (doubling(lambda part: of(a=part, b=part)), "limit of 256"),
        (doubling(lambda part: {"anyOf": [part] * 9}), "limit of 100,000 parts"),
        (json.loads('{"properties": {"x": ' * 40 + "{}" + "}}" * 40), "nested more deeply"),
        (of(x={"$ref": "other.json#/x"}), "only parts of the same schema"),
        (of(x={"$ref": "#/$defs/X"}), "which the schema lacks"),
        (of(x={"not": {"const": "a"}}), "'x' has \"not\""),
        (of(x={"type": "array", "items": of(y={})}), "list of objects"),
        (of(x={"anyOf": [of(a={}), of(b={})]}), "choice between objects"),
        (of(x={"type": "object", "additionalProperties": {"type": "string"}}), 'without "properties"'),
        (of(x={"type": "str"}), "has the type 'str'"),
        (of(x="string"), "must be a schema"),
        (of(x={"enum": "a"}), "list of texts or numbers"),
        (of(x={"enum": []}), "allows no value"),
        (of(x={"required": True}), "not a list of names"),
        (of(x={"type": "integer", "minimum": 3, "maximum": 2}), "allows no value"),
        (of(x={"type": "integer", "multipleOf": 0}), "needs a number"),
        (of(x={}) | {"required": ["y"]}, "requires 'y'"),
        ({"type": "string"}, "must be an object"),
        ({"size": {"enum": ["small"]}}, 'a JSON Schema, as in {"type"'),
        (["size"], "expected an ontology, not list: an ontology is"),
        ({"version": "3.1", "intents": ["greet"]}, 'has no "slots"'),
        ({"slots": {"size": ["small"]}}, "needs a type"),
        ({"slots": {"size": {"type": "categorial"}}}, "'categorial' is not one of text"),
    ],
)
def test_a_refusal(document, cause):
    with pytest.raises(JaxdstError, match=cause):
        Ontology.from_dict(document)


def test_sgd_services(tmp_path):
    def slot(name, *values):
        return {"name": name, "description": f"The {name}", "is_categorical": bool(values), "possible_values": values}

    intents = [
        {"name": "Find", "required_slots": ["city"], "optional_slots": {}},
        {"name": "Book", "required_slots": ["time", "city"], "optional_slots": {"seats": "2"}},
    ]
    slots = [slot("city"), slot("phone"), slot("seats", "1", "2"), slot("time")]
    services = [{"service_name": name, "slots": slots, "intents": intents[:n]} for n, name in [(1, "A_1"), (2, "B_1")]]
    (path := tmp_path / "schema.json").write_text(json.dumps(services))
    ontology = jaxdst.load("focus", f"{path}#B_1").ontology
    assert ontology == Ontology.from_dict(services[1])
    assert ontology.informable == {"city": (), "seats": ("1", "2"), "time": ()}
    assert (ontology.required, ontology.requestable) == (("city",), ("city", "phone", "seats", "time"))
    assert ontology.descriptions["seats"] == "The seats"
    for written in (path, f"{path}#C_1"):
        with pytest.raises(JaxdstError, match="pick one of 'A_1, B_1' as FILE#NAME"):
            jaxdst.load("focus", written)


DOMAIN = """
version: "3.1"
intents: [greet, {inform: {use_entities: true}}]
slots:
  requested_slot: {type: text}
  answer: &choice
    type: categorical
    values: [yes, no, 12:30, 007, 1.10, 2027-01-01, __other__]
    mappings: [{type: from_entity, entity: answer}]
  again: {<<: *choice, values: [a]}
  outside: {type: bool}
  people: {type: float, min_value: 0, max_value: 1}
  extras: {type: List}
  own: {type: addons.slots.Party}
forms:
  book:
    required_slots: [people, answer]
  old:
    outside: [{type: from_text}]
"""


def test_a_rasa_domain(tmp_path):
    (path := tmp_path / "domain.yml").write_text(DOMAIN)
    ontology = jaxdst.load("focus", f"{path}#book").ontology
    assert ontology.informable == {
        "answer": ("yes", "no", "12:30", "007", "1.10", "2027-01-01"),
        "again": ("a",),
        "outside": ("true", "false"),
        "people": (),
        "extras": (),
        "own": (),
    }
    assert (ontology.required, ontology.multivalued) == (("people", "answer"), ("extras",))
    assert jaxdst.load("focus", f"{path}#old").ontology.required == ("outside",)
    assert jaxdst.load("focus", path).ontology.required == ()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("size: [a\nday: b: c", "not valid YAML: .* line 2"),
        ("size: !!python/name:len ''", "not valid YAML"),
        ("size: [!!int x]", "not valid YAML"),
        ("", "expected an ontology"),
        ("size: &a [*a]", "holds itself"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "aliases written out"),
    ],
)
def test_bad_yaml(text, cause, tmp_path):
    (path := tmp_path / "domain.yaml").write_text(text)
    with pytest.raises(JaxdstError, match=cause):
        jaxdst.load("focus", path)


def test_a_plain_file_keeps_its_schema(tmp_path):
    (path := tmp_path / "calls.jsonl").write_text(json.dumps({"ontology": Order.model_json_schema()}))
    jaxdst.write_plain(tmp_path / "copy.jsonl", jaxdst.read(path))
    assert jaxdst.read(tmp_path / "copy.jsonl").ontology == Ontology.from_dict(Order)
