import json

import pytest

import jaxdst
from jaxdst.commands.conversations import MAX_LINE_BYTES

LARGE = {"id": "a", "system": "request(size)", "user": [["inform(size=large)", 0.6], ["inform(size=small)", 0.3]]}
SILENCE = {"id": "a", "user": []}


@pytest.fixture
def stream(succeeds):
    def stream(*lines, flags=("--tracker=focus",)):
        stdin = b"\n".join(line if isinstance(line, bytes) else json.dumps(line).encode() for line in lines)
        return [json.loads(line) for line in succeeds("stream", *flags, stdin=stdin).splitlines()]

    return stream


def test_interleaved_conversations_get_the_beliefs_of_the_library(stream, pizza):
    dialogs = list(jaxdst.read(pizza))[:3]
    order = [(dialog, index) for index in range(30) for dialog in dialogs if index < len(dialog.turns)]
    lines = [{"id": d.id, "system": d.turns[index].system, "user": d.turns[index].user} for d, index in order]
    expected = dict(jaxdst.track(dialogs, "focus"))
    for (dialog, index), answer in zip(order, stream(*lines), strict=True):
        belief = expected[dialog.id][index]
        assert (answer["id"], answer["slots"], answer["requested"]) == (dialog.id, belief.slots, belief.requested)
        assert answer["joint"][0] == belief.joint(1)[0]._asdict()


def test_set_clear_and_end(stream):
    _, told, cleared, ended, fresh = stream(
        LARGE,
        {"id": "a", "set": {"guests": 2}, "time": "12:00"},
        {"id": "a", "clear": "size"},
        {"id": "a", "end": True},
        SILENCE,
    )
    assert told["slots"] == {"size": {"large": 0.6, "small": 0.3}, "guests": {"2": 1.0}}
    assert cleared["slots"] == {"guests": {"2": 1.0}}
    assert ended == {"id": "a", "ended": True}
    assert fresh["slots"] == {}


def test_the_application_has_the_last_word_within_a_line(stream):
    [answer] = stream(LARGE | {"set": {"size": "small"}, "clear": ["size"], "end": True})
    assert (answer["slots"], answer["ended"]) == ({"size": {"small": 1.0}}, True)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"id": "a", "user": [', "not valid UTF-8 JSON"),
        (b'{"id": "a", "user": "\xff"}', "not valid UTF-8 JSON"),
        (b"[1]", "Expected `object`"),
        (b'{"id": "a", "x": ' + b"[" * 100_000, "nested"),
        (b'{"id": "a", "user": [["affirm()", NaN]]}', "NaN"),
        (b" " * (3 * MAX_LINE_BYTES) + b"{}", "over the limit"),
        ({"user": []}, 'needs an "id"'),
        ({"id": "a" * 1001, "user": []}, 'needs an "id"'),
        ({"id": "a"}, "nothing to"),
        ({"id": "a", "usr": "inform(size=small)", "system": ""}, 'no "user"'),
        ({"id": "a", "usr": "inform(size=small)", "end": True}, 'no "user"'),
        ({"id": "a", "user": [["inform(size=small)", 2.5]]}, "over 1"),
        ({"id": "a", "user": [], "sett": {"size": "small"}}, 'no "set"'),
        ({"id": "a", "clera": "size", "end": True}, 'no "clear"'),
        ({"id": "a", "set": {"size": "small"}, "ende": True}, 'no "end"'),
        ({"id": "a", "user": [], "End": True}, 'no "end"'),
        ({"id": "a", "nbest": [["affirm()", 1]], "asr": "yes"}, 'no "user"'),
        ({"id": "a", "user": "inform(size="}, "cannot read the acts"),
        ({"id": "a", "user": "inform(size=small)", "set": {"colour": "red"}, "end": True}, "not one of the tracker's"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_gets_an_error_and_changes_nothing(line, cause, stream):
    before, error, after = stream(LARGE, line, SILENCE, flags=["--tracker=focus", "--slots=size"])
    assert cause in error["error"]
    assert error["line"] == 2
    assert after == before


def test_a_conversation_past_the_bound_is_refused_and_none_is_dropped(stream):
    other = LARGE | {"id": 7}
    first, refused, kept, _, admitted = stream(
        LARGE, other, SILENCE, {"id": "a", "end": True}, other, flags=["--tracker=focus", "--max_conversations=1"]
    )
    assert (refused["id"], "--max_conversations" in refused["error"]) == (7, True)
    assert kept["slots"] == admitted["slots"] == first["slots"]


def test_a_byte_order_mark_crlf_and_blank_lines_change_nothing(stream):
    line = json.dumps(LARGE).encode()
    assert stream(b"\xef\xbb\xbf" + line + b"\r", b"\r", b"", line) == stream(line, line)


def test_a_score_may_be_in_quotes(stream):
    [answer] = stream({"id": "a", "user": [["inform(size=large)", "0.7"]]})
    assert answer["slots"] == {"size": {"large": 0.7}}


def test_a_whole_booking_follows_the_decisions(stream):
    def said(system, user):
        return {"id": "a", "system": system, "user": user}

    answers = stream(
        {"id": "a"},
        said("request(size)", [["inform(size=large)", 0.7]]),
        said("expl-conf(size=large)", "negate()"),
        {"id": "b"},
        said("request(size)", [["inform(size=large)", 0.6], ["inform(size=small)", 0.4]]),
        said("expl-conf(size=small)", "affirm()"),
        flags=["--tracker=focus", "--slots=size,note", "--required=size"],
    )
    acts = ["request(size)", "expl-conf(size=large)", "request(size)", "request(size)", "expl-conf(size=small)", ""]
    assert [answer["decision"]["act"] for answer in answers] == acts
    accepted = {"kind": "accept", "act": "", "slot": None, "values": {"size": "small"}, "options": []}
    assert answers[-1]["decision"] == accepted


@pytest.mark.parametrize(
    ("flags", "kind"),
    [
        ("--decide", "choose"),
        ("--cost=2", "accept"),
        ("--tries=1", "give_up"),
        ("--tries=1 --give_up_cost=9", "accept"),
    ],
)
def test_each_flag_of_the_decision_counts(flags, kind, stream):
    [answer] = stream(LARGE, flags=["--tracker=focus", "--slots=size", *flags.split()])
    assert answer["decision"]["kind"] == kind
    assert "decision" not in stream(LARGE)[0]


def test_a_prior_opens_a_conversation(stream):
    prior = {"id": "a", "prior": {"size": {"small": 0.7}}}
    opened, late, kept, bad, ranked = stream(
        prior, prior, SILENCE, {"id": "b", "prior": {"size": {"small": 7}}}, SILENCE | {"priority": 1}
    )
    assert opened["slots"] == kept["slots"] == ranked["slots"] == prior["prior"]
    assert "first line" in late["error"]
    assert "size" in bad["error"]
