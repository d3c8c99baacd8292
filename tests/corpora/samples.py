"""Small made-up corpora in each challenge's layout."""

import io
import json
import tarfile

import pytest

from jaxdst.errors import JaxdstError

ONTOLOGY = {
    "informable": {"food": ["thai", "crêpes"], "area": ["north", "south"]},
    "requestable": ["phone", "food"],
    "method": ["none", "byconstraints"],
}
CALLS = ("day1/call-b", "day1/call-a")


def act(name, *pairs):
    return {"act": name, "slots": [list(pair) for pair in pairs]}


def logged(system, *hypotheses, asr=(), **more):
    live = {
        "slu-hyps": [{"slu-hyp": acts, "score": score} for acts, score in hypotheses],
        "asr-hyps": [{"asr-hyp": words, "score": score} for words, score in asr],
    }
    return {"output": {"dialog-acts": system}, "input": {"live": live}, **more}


def dstc2_log(call="call-b"):
    thai = [act("inform", ("food", "thai"))]
    turns = [
        logged(
            [act("request", ("slot", "food"))], ([], 0.2), (thai, 0.5), (thai, 0.3), asr=[("tie", -2.0), ("", -3.0)]
        ),
        logged([act("inform", ("count", 3))], ([act("affirm"), act("request", ("slot", "phone"))], 1)),
    ]
    return {"session-id": call, "turns": [{**turn, "turn-index": index} for index, turn in enumerate(turns)]}


def dstc2_label(call="call-b"):
    turn = {"goal-labels": {"food": "thai"}, "method-label": "byconstraints"}
    first = {**turn, "turn-index": 0, "requested-slots": [], "semantics": {"json": [act("inform", ("food", "thai"))]}}
    return {"session-id": call, "turns": [first, {**turn, "turn-index": 1, "requested-slots": ["phone"]}]}


def dstc2_files(dataset="dstc2_dev", ontology="ontology_dstc2.json", calls=CALLS):
    """The calls come before their list, and in another order, as in the official archives."""
    files = {}
    for call in sorted(calls):
        files[f"data/{call}/log.json"] = dstc2_log(call.split("/")[-1])
        files[f"data/{call}/label.json"] = dstc2_label(call.split("/")[-1])
    files[f"scripts/config/{dataset}.flist"] = "".join(f"{call}\n" for call in calls)
    if ontology:
        files[f"scripts/config/{ontology}"] = ONTOLOGY
    return files


def dstc1_files(turns, verdicts=None, dataset="train3.half1"):
    """One call. `verdicts` holds each turn's (slots, label) pairs."""
    labels = [{"slu-labels": [{"slots": s, "label": v} for s, v in turn]} for turn in verdicts or [[]] * len(turns)]
    return {
        f"config/{dataset}.sessions": "set/call\n",
        "set/call/dstc.log.json": {"session-id": "call", "turns": turns},
        "set/call/dstc.labels.json": {"session-id": "call", "turns": labels},
    }


def as_bytes(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content, indent=2, ensure_ascii=False)).encode()


def unpacked(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    return folder


def packed(path, files, *members):
    with tarfile.open(path, "w:gz") as tar:
        for name, content in files.items():
            member, data = tarfile.TarInfo(name), as_bytes(content)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
        for member in members:
            tar.addfile(member)
    return path


def refusal(action):
    """The message that `action` fails with, which must be one line."""
    with pytest.raises(JaxdstError) as caught:
        action()
    message = str(caught.value)
    assert len(message.splitlines()) == 1
    return message
