"""A look inside a tracker."""

import jaxdst
from jaxdst import Dialog, Turn
from tests.runtime.trackers import bench_of

TURNS = [Turn("", [('inform(size="[red]a\\u001b[2Jb")', 0.7)]), Turn("", [("inform(size=large)", 0.6)])]


def test_inside_prints_each_turns_partitions_with_users_text_made_printable(succeeds):
    jaxdst.write_plain("call.jsonl", [Dialog("call", TURNS)])
    bench_of("lsc", names=False).trained(0).save("lsc.model")
    out = succeeds("show", "--dataset=call.jsonl", "--model=lsc.model", "--inside")
    first, second = (part.split("turn 1")[0] for part in out.split("\ninside\n")[1:])
    assert "size=[red]a" in first and "size=large" not in first and "size=large" in second
    assert "\x1b" not in out and "nothing to show" not in out


def test_a_tracker_with_nothing_inside_says_so_and_a_track_file_is_refused(succeeds, refusal, pizza):
    assert succeeds("show", f"--dataset={pizza}", "--tracker=focus", "--inside").count("nothing to show") == 1
    assert "nothing to show" not in succeeds("show", f"--dataset={pizza}", "--tracker=focus")
    assert "needs a --model" in refusal("show", f"--dataset={pizza}", "--trackfile=t", "--inside")
