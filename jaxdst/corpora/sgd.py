"""Schema-Guided Dialogue (Rastogi et al. 2020, CC BY-SA 4.0): its single-service dialogs, with their true acts."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.json import Decoder

from jaxdst.corpora.decoding import check_turn_count, decode, decoder_of, located
from jaxdst.corpora.layouts import SGD_SCHEMA, SGD_SPLITS
from jaxdst.corpora.roots import Root, open_roots
from jaxdst.dialog.acts import Act, format_acts
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.schemas.sgd import service_document
from jaxdst.dialog.turns import Dialog, Label, Turn
from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike

T = TypeVar("T")
_is_date_or_time = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d|dontcare").fullmatch
_ACT_TYPES = {
    "CONFIRM": "expl-conf",
    "REQ_MORE": "reqmore",
    "GOODBYE": "bye",
    "THANK_YOU": "thankyou",
    "REQUEST_ALTS": "reqalts",
    "SELECT": "affirm",
    "AFFIRM_INTENT": "affirm",
    "NEGATE_INTENT": "negate",
}
_WITH_VALUES = ("INFORM", "CONFIRM", "OFFER", "SELECT")


class _Action(Struct, gc=False):
    act: str
    slot: str
    values: tuple[str, ...]
    canonical_values: tuple[str, ...]


class _State(Struct, gc=False):
    requested_slots: tuple[str, ...]
    slot_values: dict[str, tuple[str, ...]]


class _Frame(Struct, gc=False):
    actions: list[_Action]
    state: _State | None = None


class _Utterance(Struct, gc=False):
    speaker: str
    utterance: str
    frames: list[_Frame]


class _Dialogue(Struct, gc=False):
    dialogue_id: str
    services: list[str]
    turns: list[_Utterance]


_SCHEMA, _DIALOGUES = decoder_of(list[dict[str, Any]]), decoder_of(list[_Dialogue])


def read_services(name: str, dataroots: Sequence[PathLike]) -> Iterator[tuple[str, Ontology, list[Dialog]]]:
    """Each service that has dialogs, with its ontology. The values that it lists come from all of them."""
    folder = f"{SGD_SPLITS[name]}/"
    root = next((root for root in open_roots(dataroots) if SGD_SCHEMA in root.names(folder)), None)
    if root is None:
        where = ", ".join(map(str, dataroots)) or "the download cache"
        raise JaxdstError(f"there is no {folder}{SGD_SCHEMA} in {where}: give your copy of SGD as a dataroot")
    by_service: dict[str, list[_Dialogue]] = defaultdict(list)
    for file in root.names(folder):
        if re.fullmatch(r"dialogues_.*\.json", file):
            for dialogue in _read(root, folder + file, _DIALOGUES):
                if len(dialogue.services) == 1:
                    by_service[dialogue.services[0]].append(dialogue)
    services = {service.get("service_name"): service for service in _read(root, folder + SGD_SCHEMA, _SCHEMA)}
    for service_name, dialogues in by_service.items():
        if service_name not in services:
            raise JaxdstError(f"{root.path / folder / SGD_SCHEMA}: it has no service {service_name!r:.60}")
        service = services[service_name]
        ontology = _ontology(service, dialogues)
        required = {slot for intent in service["intents"] for slot in intent.get("required_slots", ())}
        yield service_name, ontology, [*map(partial(_dialog, name, required), dialogues)]


def _read(root: Root, name: str, decoder: Decoder[list[T]]) -> list[T]:
    try:
        return decode(root.read(name) or b"", decoder)
    except JaxdstError as error:
        raise JaxdstError(f"{root.path / name}: {error}") from error


def _actions(dialogue: _Dialogue) -> Iterator[_Action]:
    return (action for turn in dialogue.turns for frame in turn.frames for action in frame.actions)


def _ontology(service: Mapping[str, Any], dialogues: list[_Dialogue]) -> Ontology:
    """A slot that is not categorical lists the values that these dialogs use, unless they are dates or times."""
    used: dict[str, dict[str, None]] = defaultdict(dict)
    for dialogue in dialogues:
        for action in _actions(dialogue):
            used[action.slot] |= dict.fromkeys(action.canonical_values)
    listed = {slot: values for slot, values in used.items() if not all(map(_is_date_or_time, values))}
    return Ontology.from_dict(service_document(service, listed))


def _dialog(dataset: str, required: set[str], dialogue: _Dialogue) -> Dialog:
    canonical = {
        (action.slot, value): meant
        for action in _actions(dialogue)
        for value, meant in zip(action.values, action.canonical_values, strict=False)
    }
    turns, labels, prompt = [], [], ""
    try:
        check_turn_count(len(dialogue.turns))
        for turn in dialogue.turns:
            acts = _act_string([action for frame in turn.frames for action in frame.actions], required)
            if turn.speaker == "SYSTEM":
                prompt = acts
                continue
            turns.append(Turn(prompt, acts, turn.utterance))
            state = next((frame.state for frame in turn.frames if frame.state), None)
            labels.append(Label(_goal(state, canonical), state.requested_slots, acts=acts) if state else None)
    except JaxdstError as error:
        raise located(dataset, dialogue.dialogue_id, error) from error
    # The splits number their dialogs alike.
    return Dialog(f"{dataset}-{dialogue.dialogue_id}", turns, labels)


def _goal(state: _State, canonical: dict[tuple[str, str], str]) -> dict[str, tuple[str, ...]]:
    goal = {}
    for slot, values in state.slot_values.items():
        known = [canonical[slot, value] for value in values if (slot, value) in canonical]
        goal[slot] = tuple(dict.fromkeys(known or values))
    return goal


def _act_string(actions: list[_Action], required: set[str]) -> str:
    """An offer binds only a slot that some intent requires; of any other it is information."""
    pairs: dict[str, list[tuple[str, str | None]]] = defaultdict(list)
    for action in actions:
        act_type = _ACT_TYPES.get(action.act, action.act.lower())
        if action.act == "OFFER" and action.slot not in required:
            act_type = "inform"
        of_type = pairs[act_type]
        if action.act == "REQUEST":
            of_type.append((action.slot, None))
        elif action.act in _WITH_VALUES and action.canonical_values:
            told = pairs["inform"] if action.act == "SELECT" else of_type
            told += [(action.slot, value) for value in action.canonical_values]
    return format_acts([Act(act_type, tuple(of_type)) for act_type, of_type in pairs.items()])
