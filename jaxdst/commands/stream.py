"""Reads one JSON object a line from standard input, and answers each with one line: the belief, or an error.

{"id": "a", "system": "request(food)", "user": [["inform(food=thai)", 0.7]]}
{"id": "a", "set": {"area": "north"}, "clear": ["food"]}
{"id": "a", "end": true}
"""

import sys
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import BinaryIO

import msgspec

import jaxdst
from jaxdst.commands.common import TRACKER_FLAGS, chosen_model
from jaxdst.commands.conversations import MAX_LINE_BYTES, Conversations
from jaxdst.commands.flags import Flag, Options, UsageError
from jaxdst.deciding.decision import DEFAULT_COST, DEFAULT_TRIES, Policy

FLAGS = [
    *TRACKER_FLAGS,
    Flag("ontology", "text", "A file of slots or a schema. By default, slots come from the turns.", file="input"),
    Flag("slots", "list", "In place of an ontology, the names of the goal slots."),
    Flag("max_conversations", "integer", "How many may be open at once. More are refused.", 10_000),
    Flag("decide", "switch", "Add to each belief what to do next. Any of the next four flags turns this on."),
    Flag("required", "list", "The slots that need a value. By default, the ontology's required slots, or else all."),
    Flag("cost", "number", f"The turns that it is worth to avoid one wrong value. By default, {DEFAULT_COST:g}."),
    Flag("tries", "integer", f"How many turns may ask about one slot. By default, {DEFAULT_TRIES}."),
    Flag("give_up_cost", "number", "The turns that it is worth to avoid giving up. By default, 0."),
]
_POLICY_FLAGS = ("required", "cost", "tries", "give_up_cost")


def run(options: Options) -> None:
    if options.max_conversations < 1:
        raise UsageError("--max_conversations must be at least 1")
    tracker = jaxdst.load(chosen_model(options), options.ontology or None, options.slots or None, options.max_slots)
    given = {name: value for name in _POLICY_FLAGS if (value := getattr(options, name)) is not None}
    policy = Policy(tracker.ontology, **given) if options.decide or given else None
    conversations = Conversations(tracker, options.max_conversations, policy)
    for number, line in _lines(sys.stdin.buffer):
        answer = conversations.answer(line)
        if "error" in answer:
            answer["line"] = number
        sys.stdout.buffer.write(msgspec.json.encode(answer) + b"\n")
        sys.stdout.buffer.flush()


def _lines(source: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Each line that is not blank, with its number. Of one that is too long, only enough is kept to show that."""
    for number, line in enumerate(iter(lambda: source.readline(MAX_LINE_BYTES + 1), b""), 1):
        rest = line
        while rest and not rest.endswith(b"\n") and len(line) > MAX_LINE_BYTES:
            rest = source.readline(MAX_LINE_BYTES)
        if len(line) > MAX_LINE_BYTES or line.removeprefix(BOM_UTF8).strip():
            yield number, line
