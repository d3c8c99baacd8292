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

FLAGS = [
    *TRACKER_FLAGS,
    Flag("ontology", "text", "A JSON file of slots and values. By default, slots come from the turns.", file="input"),
    Flag("slots", "list", "In place of an ontology, the names of the goal slots."),
    Flag("max_conversations", "integer", "How many may be open at once. More are refused.", 10_000),
]


def run(options: Options) -> None:
    if options.max_conversations < 1:
        raise UsageError("--max_conversations must be at least 1")
    tracker = jaxdst.load(chosen_model(options), options.ontology or None, options.slots or None, options.max_slots)
    conversations = Conversations(tracker, options.max_conversations)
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
