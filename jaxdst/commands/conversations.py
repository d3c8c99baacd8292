"""The protocol of `jaxdst stream`: the open conversations, and the answer to one line."""

from typing import Any, NamedTuple

import msgspec

from jaxdst.corpora.decoding import Scalar, decode, decoder_of
from jaxdst.corpora.plain import TURN_KEYS, PlainTurn, check_turn_keys
from jaxdst.deciding.decision import Policy
from jaxdst.deciding.history import History
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.ontology import value_text
from jaxdst.dialog.turns import Turn
from jaxdst.errors import JaxdstError
from jaxdst.tracker import State, Tracker

MAX_LINE_BYTES = 1 << 20
MAX_ID_CHARACTERS = 1_000
_JOINT_GOALS = 3
_ORDERS = ("prior", "set", "clear", "end")
_NO_ORDERS = {"id", "priority"}
"""Keys that are not to be taken for a mistyped order."""


class _Request(PlainTurn):
    prior: dict[str, Any] | None = None
    set: dict[str, Scalar | tuple[Scalar, ...]] | None = None
    clear: str | tuple[str, ...] | None = None
    end: bool | None = None


class _Conversation(NamedTuple):
    state: State
    history: History


_KEYS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_ID: "msgspec.json.Decoder[object]" = msgspec.json.Decoder()
_REQUEST = decoder_of(_Request)
_NO_HISTORY = History()


class Conversations:
    """Keeps at most `most` states. A new conversation past that is refused, so that none is ever lost unseen."""

    def __init__(self, tracker: Tracker[Any], most: int, policy: Policy | None = None) -> None:
        self._tracker, self._most, self._policy = tracker, most, policy
        self._open: dict[str, _Conversation] = {}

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
        """A line's parts apply in this order: `prior`, its turn, `clear`, `set`, `end`."""
        tracker, belief = self._tracker, None
        state, history = self._conversation(name, request)
        has_turn, has_order = not keys.isdisjoint(TURN_KEYS), bool(request.set or request.clear or request.end)
        only_opens = name not in self._open and not has_order and bool(request.prior is not None or self._policy)
        check_turn_keys(keys - _NO_ORDERS, _ORDERS, needs_user=has_turn or not has_order)
        if has_turn:
            turn = request.to_turn(tracker.uses_asr)
            state, belief = tracker.step(state, turn)
            history = history.after(turn, tracker.ontology) if self._policy else history
        elif only_opens:
            _, belief = tracker.step(state, Turn())
        elif not has_order:
            raise JaxdstError('the line has no turn ("system", "user"), and nothing to "set", "clear" or "end"')
        for slot in [request.clear] if isinstance(request.clear, str) else request.clear or ():
            state, belief = tracker.clear(state, slot)
        for slot, value in (request.set or {}).items():
            state, belief = tracker.set(state, slot, value)
        answer = {} if belief is None else _described(belief)
        if self._policy and belief is not None:
            answer["decision"] = self._policy.decide(belief, history)
        if request.end:
            self._open.pop(name, None)
            return answer | {"ended": True}
        self._open[name] = _Conversation(state, history)
        return answer

    def _conversation(self, name: str, request: _Request) -> _Conversation:
        if name in self._open:
            if request.prior is not None:
                raise JaxdstError('a "prior" goes on the first line of a conversation, and this one is open')
            return self._open[name]
        if len(self._open) >= self._most and not request.end:
            raise JaxdstError(f"{self._most:,} conversations are open: end one, or raise --max_conversations")
        return _Conversation(self._tracker.init(request.prior), _NO_HISTORY)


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
