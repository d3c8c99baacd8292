import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxdst.corpora.corpus import read
from jaxdst.corpora.dstc1_values import group_of, join_group, split_group
from jaxdst.dialog.turns import Turn
from jaxdst.rules import Focus
from tests.corpora.samples import act, dstc1_files, logged, packed, refusal, unpacked


@pytest.fixture
def call(tmp_path):
    def only_dialog(turns, verdicts=None, dataset="train3.half1"):
        (dialog,) = read(dataset, unpacked(tmp_path, dstc1_files(turns, verdicts, dataset)))
        return dialog

    return only_dialog


def test_a_compound_value_ignores_order_and_number_type():
    joined = ("time", "hour:7 minute:0 ampm:pm")
    assert join_group({"time.ampm": "pm", "time.minute": 0, "time.hour": "7"}) == joined
    assert join_group([("time.hour", 7), ("time.minute", "0"), ("time.ampm", "pm")]) == joined
    assert split_group(*joined) == {"time.hour": 7, "time.minute": 0, "time.ampm": "pm"}
    assert split_group(*join_group({"route": 61})) == {"route": "61"}


@given(st.dictionaries(st.sampled_from(["time", "time.hour", "time.ampm", "time.odd: one"]), st.text(), min_size=1))
def test_any_compound_value_comes_back(pairs):
    assert {slot: str(value) for slot, value in split_group(*join_group(pairs)).items()} == pairs


@pytest.mark.parametrize("pairs", [{}, {"from.stop": "a"}, {"time.hour": 1, "date.day": "today"}])
def test_pairs_of_no_one_group(pairs):
    assert "one DSTC1 group" in refusal(lambda: join_group(pairs))


def test_groups():
    slots = ["to.desc", "date.day", "time", "from.time.hour", "result.route", "act"]
    assert [group_of(slot) for slot in slots] == ["to.desc", "date", "time", None, None, None]


def test_acts_keep_only_tracked_slots_and_lists_keep_their_order(call):
    system = [
        act("impl-conf", ("act", "repeat")),
        act("schedule", ("result.route", "61c")),
        act("request", ("to", None)),
    ]
    mixed = [act("inform", ("time.ampm", "pm"), ("date.day", "today"), ("time.hour", 7), ("route", "61C"))]
    turn = logged(
        system, ([act("affirm")], 0.1), (mixed, 0.5), ([act("affirm")], 0.2), asr=[("yes", 0.1)], restart=True
    )
    assert call([turn]).turns == (
        Turn(
            "impl-conf()|schedule()|request(to.desc)",
            [("affirm()", 0.1), ("inform(route=61C, time=hour:7 ampm:pm, date=day:today)", 0.5), ("affirm()", 0.2)],
            [("yes", 0.1)],
            restart=True,
        ),
    )


@pytest.mark.parametrize(
    ("dataset", "group"), [("train3.half1", "to.desc"), ("test3", "to.desc"), ("test1", "to.neighborhood")]
)
def test_one_system_files_neighborhoods_under_desc(call, dataset, group):
    dialog = call([logged([act("request", ("to.neighborhood", None))])], dataset=dataset)
    assert (dialog.turns[0].system, dialog.labels[0].mentioned) == (f"request({group})", {group})


def test_mentions_come_from_the_raw_log(call):
    unmentioned = logged([act("request", ("from", None)), act("schedule", ("result.route", "1"))])
    mentioned = logged([act("example", ("route", "1")), act("request", ("date", None))])
    mentioned["input"]["batch"] = {"slu-hyps": [{"slu-hyp": [act("inform", ("time.hour", 1))], "score": -40.0}]}
    dialog = call([unmentioned, mentioned, logged([], ([act("inform", ("to.monument", "zoo"))], 0.0))])
    assert [label.mentioned for label in dialog.labels] == [set(), {"route", "date", "time"}, {"to.monument"}]
    assert dialog.turns[1].user == ()


def test_verdicts_add_up_until_a_restart(call):
    verdicts = [
        [({"route": "61c"}, False), ({"date.day": "today"}, None)],
        [({"route": "61c"}, True), ({"route": "61C"}, True), ({"date.day": "today"}, True)],
        [({"route": "61c"}, False), ({"route": "61C"}, True)],
        [({"time.hour": 7}, True)],
    ]
    labels = call([logged([])] * 3 + [logged([], restart=True)], verdicts).labels
    both = {"route": ("61c", "61C")}
    assert [label.goal for label in labels] == [{}, both, both, {"time": ("hour:7",)}]
    assert [label.judged for label in labels] == [{"route", "date"}] * 3 + [{"time"}]


def test_a_verdict_on_two_groups_is_refused(call):
    message = refusal(lambda: call([logged([])], [[({"route": "1", "to.desc": "zoo"}, True)]]))
    assert "dstc.labels.json: dialog call, turn 0: " in message


@pytest.mark.parametrize(
    ("system", "goal"),
    [
        ([act("expl-conf", ("route", "61c"))] * 2, {"route": "61c"}),
        ([act("expl-conf", ("from.stop", "forbes"))], {"from.desc": "forbes"}),
        ([act("expl-conf", ("to.stop", "forbes"))] * 2, {"to.desc": "forbes"}),
        ([act("expl-conf", ("to.stop", "forbes"), ("to.monument", "zoo"))], {"to.monument": "zoo"}),
        ([act("schedule", ("to.stop", "forbes"))], {}),
    ],
)
def test_a_yes_reaches_what_was_confirmed(call, system, goal):
    [[belief]] = Focus().track([call([logged(system, ([act("affirm")], 1.0))], dataset="test4")])
    assert belief.slots == {slot: {value: 1.0} for slot, value in goal.items()}


@pytest.mark.parametrize("dataroot", ["dstc", "dstc/data", "dstc/install", ".", "flat.tar.gz", "nested.tar.gz"])
def test_the_official_layout(tmp_path, dataroot):
    files = dstc1_files([logged([act("request", ("route", None))])])
    files = {("install/" if name.startswith("config") else "data/") + name: data for name, data in files.items()}
    unpacked(tmp_path / "dstc", files)
    packed(tmp_path / "flat.tar.gz", files)
    packed(tmp_path / "nested.tar.gz", {f"dstc/{name}": data for name, data in files.items()})
    corpus = read("train3.half1", tmp_path / dataroot)
    assert (corpus.kind, [dialog.turns for dialog in corpus]) == ("dstc1", [(Turn("request(route)"),)])
