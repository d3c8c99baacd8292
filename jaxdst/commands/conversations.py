"""The protocol of `jaxdst stream`: the open conversations, and the answer to one line."""

from typing import Any

import msgspec

from jaxdst.corpora.decoding import Scalar, decode, decoder_of
from jaxdst.corpora.plain import TURN_KEYS, PlainTurn, check_turn_keys
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.ontology import value_text
from jaxdst.errors import JaxdstError
from jaxdst.tracker import State, Tracker

MAX_LINE_BYTES = 1 << 20
MAX_ID_CHARACTERS = 1_000
_JOINT_GOALS = 3
_ORDERS = ("set", "clear", "end")


class _Request(PlainTurn):
    set: dict[str, Scalar] | None = None
    clear: str | tuple[str, ...] | None = None
    end: bool | None = None


_KEYS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_ID: "msgspec.json.Decoder[object]" = msgspec.json.Decoder()
_REQUEST = decoder_of(_Request)


class Conversations:
    """Keeps at most `most` states. A new conversation past that is refused, so that none is ever lost unseen."""

    def __init__(self, tracker: Tracker[Any], most: int) -> None:
        self._tracker, self._most = tracker, most
        self._states: dict[str, State] = {}

    def answer(self, line: bytes) -> dict[str, Any]:
        """The belief after a line, or an `error`, in which case the line has changed nothing."""
        given_id = None
        try:
            if len(line) > MAX_LINE_BYTES:
                raise JaxdstError(f"the line is over the limit of {MAX_LINE_BYTES:,} bytes")
            keys = decode(line, _KEYS)
            given_id = _conversation_id(keys)
            return {"id": given_id, **self._apply(value_text(given_id), decode(line, _REQUEST), set(keys))}
        except JaxdstError as error:
            return {"id": given_id, "error": str(error)}

    def _apply(self, name: str, request: _Request, keys: set[str]) -> dict[str, Any]:
        """A line's parts apply in this order: its turn, `clear`, `set`, `end`."""
        if name not in self._states and len(self._states) >= self._most and not request.end:
            raise JaxdstError(f"{self._most:,} conversations are open: end one, or raise --max_conversations")
        tracker, belief = self._tracker, None
        state = self._states.get(name) or tracker.init()
        has_turn, has_order = not keys.isdisjoint(TURN_KEYS), bool(request.set or request.clear or request.end)
        check_turn_keys(keys - {"id"}, _ORDERS, needs_user=has_turn or not has_order)
        if has_turn:
            state, belief = tracker.step(state, request.to_turn(tracker.uses_asr))
        elif not has_order:
            raise JaxdstError('the line has no turn ("system", "user"), and nothing to "set", "clear" or "end"')
        for slot in [request.clear] if isinstance(request.clear, str) else request.clear or ():
            state, belief = tracker.clear(state, slot)
        for slot, value in (request.set or {}).items():
            state, belief = tracker.set(state, slot, value_text(value))
        answer = {} if belief is None else _described(belief)
        if request.end:
            self._states.pop(name, None)
            return answer | {"ended": True}
        self._states[name] = state
        return answer


def _conversation_id(keys: dict[str, msgspec.Raw]) -> str | int:
    given = decode(bytes(keys.get("id", b"null")), _ID)
    if isinstance(given, bool) or not isinstance(given, str | int) or len(str(given)) > MAX_ID_CHARACTERS:
        raise JaxdstError(f'a line needs an "id": a whole number, or a text of up to {MAX_ID_CHARACTERS:,} characters')
    return given


def _described(belief: Belief) -> dict[str, Any]:
    return {
        "joint": [goal._asdict() for goal in belief.joint(_JOINT_GOALS)],
        "slots": belief.slots,
        "unheard": belief.unheard,
        "requested": belief.requested,
        "method": belief.method,
    }
