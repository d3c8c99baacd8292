"""The plain format: JSON Lines, one dialog a line, after an optional line that holds the ontology."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

from jaxdst.corpora.decoding import (
    Scalar,
    check_size,
    check_turn_count,
    convert,
    decode,
    decoder_of,
    each_turn,
    located,
)
from jaxdst.dialog.ontology import Ontology, value_text
from jaxdst.dialog.turns import Dialog, Label, Turn
from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike, atomic_write
from jaxdst.limits import MAX_DIALOG_BYTES

TURN_KEYS = frozenset({"system", "user", "asr", "restart", "binding_offers"})
_LABEL_KEYS = (*Label.__struct_fields__, "goals", "goal-labels", "goal_labels")
_ESSENTIAL_KEYS = ("user", "system", "goal")
_OTHER_NAMES = {"sys": "system", "bot": "system", "goal-labels": "goal"}
_Hypotheses = str | tuple[str | tuple[str, float | None], ...]
_Slots = dict[str, Any]
_SluHypotheses = str | _Slots | tuple[str | _Slots | tuple[str | _Slots, float | None], ...]


class PlainTurn(Struct, omit_defaults=True, gc=False):
    """One turn as it is written. It has a label if it has a `goal`."""

    system: str | None = None
    user: _SluHypotheses | None = None
    asr: _Hypotheses | None = None
    restart: bool | None = None
    binding_offers: bool | None = None
    goal: dict[str, Scalar | tuple[Scalar, ...] | None] | None = None
    requested: str | tuple[str, ...] | None = None
    method: str | None = None
    acts: str | None = None
    judged: tuple[str, ...] | None = None
    mentioned: tuple[str, ...] | None = None

    def to_turn(self, asr: bool = True) -> Turn:
        """Words with no SLU beside them are read even without `asr`, so that a tracker can say why it heard nothing."""
        words = self.asr if self.asr and (asr or not self.user) else ()
        user = None if self.user is None else self.user or ()
        return Turn(self.system or "", user, words, bool(self.restart), self.binding_offers is not False)

    def to_label(self) -> Label | None:
        if self.goal is None:
            if self.requested or self.method:
                raise JaxdstError('it has "requested" or "method" but no "goal"; write "goal": {} if no slot is said')
            return None
        return Label(
            self.goal,
            self.requested,
            self.method or None,
            self.acts,
            None if self.judged is None else frozenset(self.judged),
            None if self.mentioned is None else frozenset(self.mentioned),
        )


class _Outline(Struct):
    """A line's keys. It is read first, so that an error in a turn can name the dialog."""

    id: str | int | float | None = None
    turns: list[Raw] | None = None
    ontology: dict[str, Any] | None = None


class _Line(Struct):
    turns: list[PlainTurn]


# The keys of each turn, and any key of a label that is on the dialog instead.
_Keys = msgspec.defstruct(
    "_Keys",
    [
        ("turns", list[dict[str, Raw]]),
        *[(f"label_{index}", Any, msgspec.field(default=None, name=key)) for index, key in enumerate(_LABEL_KEYS)],
    ],
)

_OUTLINE, _LINE, _KEYS = decoder_of(_Outline), decoder_of(_Line), decoder_of(_Keys)
_KNOWN_KEYS = frozenset(PlainTurn.__struct_fields__)


def read_header(path: PathLike) -> Ontology | None:
    """The ontology on the file's first line, if there is one."""
    for _, _, outline in _lines(path):
        try:
            return None if outline.ontology is None else Ontology.from_dict(outline.ontology)
        except JaxdstError as error:
            raise JaxdstError(f"{path}: {error}") from error
    return None


def read_plain(path: PathLike, labels: bool, asr: bool) -> Iterator[Dialog]:
    """Reads one line at a time. A dialog without an id gets its position, from 1."""
    count, header = 0, None
    id_hashes: set[int] = set()  # The ids themselves may be long.
    for index, (number, line, outline) in enumerate(_lines(path)):
        if index == 0:
            header = outline.ontology
        if outline.ontology not in (None, header):  # Files that were joined end to end repeat their first line.
            raise JaxdstError(f"{path}, line {number}: a file has one ontology, on its first line")
        if outline.turns is None:
            if outline.ontology is None:
                raise JaxdstError(f'{path}, line {number}: a line must hold a dialog\'s "turns", or the "ontology"')
            continue
        count += 1
        dialog_id = _dialog_id(outline, count)
        try:
            if hash(dialog_id) in id_hashes and (first := _first_line_of(path, dialog_id)) < number:
                raise JaxdstError(f"line {first} has the same id; give each dialog its own")
            id_hashes.add(hash(dialog_id))
            check_turn_count(len(outline.turns))
            dialog = _dialog(dialog_id, line, labels, asr)
        except JaxdstError as error:
            raise located(f"{path}, line {number}", dialog_id, error) from error
        yield dialog


def write_plain(path: PathLike, dialogs: Iterable[Dialog], ontology: Ontology | None = None) -> None:
    """Writes one dialog at a time. The file appears only when it is whole."""
    with atomic_write(path) as file:
        if ontology is not None:
            file.write(msgspec.json.encode({"ontology": ontology.to_dict()}) + b"\n")
        for dialog in dialogs:
            turns = list(map(_written, dialog.turns, dialog.labels or [None] * len(dialog.turns)))
            file.write(msgspec.json.encode({"id": dialog.id, "turns": turns}) + b"\n")


def turn_from_plain(turn: Mapping[str, Any], asr: bool) -> Turn:
    """One turn of a plain file, as a dict. The recogniser's words are read with `asr`, or if there is no SLU."""
    try:
        written = convert(turn, PlainTurn)
        check_turn_keys(turn)
    except (msgspec.ValidationError, TypeError, RecursionError, JaxdstError) as error:
        raise JaxdstError(f"not a plain turn: {error}") from error
    return written.to_turn(asr)


def check_turn_keys(keys: Iterable[str], more: tuple[str, ...] = (), needs_user: bool = True) -> None:
    """Unknown keys are ignored, unless one may stand for an essential key that the turn lacks, or one of `more`."""
    given = set(keys)
    unknown = given - _KNOWN_KEYS
    if more:
        unknown.difference_update(more)
    if not unknown:
        return
    from difflib import get_close_matches

    essential = _ESSENTIAL_KEYS + more
    for key in sorted(unknown):
        name = key[:40].strip().lower()
        name = _OTHER_NAMES.get(name.replace("_", "-"), name)
        for meant in [name] if name in _KNOWN_KEYS else get_close_matches(name, essential, cutoff=0.75):
            if meant not in given:
                raise JaxdstError(f'it has the key {key!r:.40} but no "{meant}"; rename it, or add "{meant}": null')
    if needs_user and "user" not in given:
        raise JaxdstError(f'it has the key {min(unknown)!r:.40} but no "user"; write "user": [] if nothing was heard')


def _lines(path: PathLike) -> Iterator[tuple[int, bytes, _Outline]]:
    number = 0
    try:
        with Path(path).open("rb") as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_DIALOG_BYTES + 1), b""), 1):
                check_size(len(line))
                if line.removeprefix(BOM_UTF8).strip():
                    yield number, line, decode(line, _OUTLINE)
    except OSError as error:
        raise JaxdstError(f"{path}: cannot be read: {error.strerror}") from error
    except JaxdstError as error:
        raise JaxdstError(f"{path}, line {number}: {error} (each line must be one whole JSON object)") from error


def _dialog_id(outline: _Outline, position: int) -> str:
    return value_text(position if outline.id is None else outline.id)


def _first_line_of(path: PathLike, dialog_id: str) -> int:
    dialogs = ((number, outline) for number, _, outline in _lines(path) if outline.turns is not None)
    return next(number for count, (number, outline) in enumerate(dialogs, 1) if _dialog_id(outline, count) == dialog_id)


def _dialog(dialog_id: str, line: bytes, labels: bool, asr: bool) -> Dialog:
    written = decode(line, _LINE).turns
    turn_keys, *misplaced = msgspec.structs.astuple(decode(line, _KEYS))
    for key, value in zip(_LABEL_KEYS, misplaced, strict=True):
        if value is not None:
            raise JaxdstError(f'"{key}" is on the dialog; move it into the turn that it labels, such as the last')
    each_turn(check_turn_keys, turn_keys)
    turns = each_turn(lambda turn: turn.to_turn(asr), written)
    truth = each_turn(PlainTurn.to_label, written) if labels else None
    return Dialog(dialog_id, turns, None if truth and not any(truth) else truth)


def _written(turn: Turn, label: Label | None) -> PlainTurn:
    user = None if turn.words_only else tuple(turn.user)
    written = PlainTurn(turn.system, user, tuple(turn.asr) or None, turn.restart or None)
    written.binding_offers = None if turn.binding_offers else False
    if label is not None:
        written.goal = {slot: values[0] if len(values) == 1 else values for slot, values in label.goal.items()}
        written.requested, written.method, written.acts = label.requested, label.method, label.acts
        written.judged = None if label.judged is None else tuple(sorted(label.judged))
        written.mentioned = None if label.mentioned is None else tuple(sorted(label.mentioned))
    return written
