"""The commands that read and write dialogs, track files and scores."""

import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

import jaxdst
from jaxdst.commands.train import with_notes_on_labels
from tests.corpora.samples import act, dstc1_files, dstc2_files, logged, packed, unpacked


def sessions(path):
    return json.loads(Path(path).read_bytes())["sessions"]


def test_track_score_report_and_show(succeeds, pizza):
    data = f"--dataset={pizza}"
    for name in ("focus", "baseline"):
        assert succeeds("track", data, f"--tracker={name}", f"--trackfile={name}.json") == ""
    expected = jaxdst.score(pizza, jaxdst.track(pizza, "focus"))

    table = succeeds("score", data, "--trackfile=focus.json", "--scorefile=focus.csv", "--false_accepts=0.2")
    assert f"{expected.get('joint', 'acc'):.7f}" in table
    assert f"at most 20% of accepted joint goals wrong: threshold {expected.threshold(0.2).confidence:.4f}" in table
    assert f"{expected.get('joint', 'l2'):.7f}" in Path("focus.csv").read_text()

    succeeds("report", data, "--trackfile=baseline.json", "--trackfile=focus.json", "--output=report.html")
    assert "Paired differences from baseline" in Path("report.html").read_text("utf-8")

    shown = succeeds("show", data, "--dialog=sim-0-3", "--tracker=focus")
    assert shown.startswith("Dialog sim-0-3\n")
    assert succeeds("show", data, "--dialog=sim-0-3", "--trackfile=focus.json") == shown
    assert succeeds("show", data, "--tracker=focus").startswith("Dialog sim-0-0\n")


def test_a_failure_late_in_the_work_leaves_the_old_output(succeeds, refusal, pizza):
    succeeds("track", f"--dataset={pizza}", "--tracker=focus", "--trackfile=focus.json")
    Path("cut.jsonl").write_bytes(pizza.read_bytes()[:-20])
    assert "cut.jsonl, line 41" in refusal("track", "--dataset=cut.jsonl", "--tracker=focus", "--trackfile=focus.json")
    scoring = f"--dataset={pizza}", "--trackfile=focus.json", "--scorefile=focus.csv"
    assert "a share from 0 to 1" in refusal("score", *scoring, "--false_accepts=5")


def test_simulate_follows_its_flags(succeeds):
    Path("doors.json").write_text('{"door": ["red", "blue"]}')
    succeeds("simulate", "--ontology=doors.json", "--dialogs=5", "--error_rate=0", "--varied", "--output=doors.jsonl")
    corpus = jaxdst.read("doors.jsonl")
    assert corpus.ontology.informable == {"door": ("red", "blue")}
    assert len(list(corpus)) == 5
    assert all(len(turn.user) == 1 for dialog in corpus for turn in dialog.turns)


def test_a_converted_dataset_tracks_as_the_original(succeeds, tmp_path):
    packed(tmp_path / "one.tar.gz", dstc2_files())
    unpacked(tmp_path / "two", dstc2_files("dstc2_test", None))
    data = "--dataset=dstc2_test", "--dataroot=one.tar.gz", "--dataroot=two/data"
    succeeds("convert", *data, "--output=test.jsonl")
    succeeds("track", *data, "--tracker=focus", "--trackfile=original.json")
    succeeds("track", "--dataset=test.jsonl", "--tracker=focus", "--trackfile=converted.json")
    assert sessions("converted.json") == sessions("original.json")
    assert list(jaxdst.read("test.jsonl").ontology.slots) == ["food", "area"]


def test_dstc1_has_its_own_baseline_and_scorer(succeeds, refusal, tmp_path):
    first, best = [act("inform", ("route", "61c"))], [act("inform", ("route", "28x"))]
    verdicts = [[({"route": "61c"}, True), ({"route": "28x"}, False)]]
    unpacked(tmp_path / "buses", dstc1_files([logged([], (first, 0.2), (best, 0.7))], verdicts))
    data = "--dataset=train3.half1", "--dataroot=buses", "--trackfile=baseline.json"
    succeeds("track", *data, "--tracker=baseline")
    assert sessions("baseline.json")[0]["turns"][0]["route"]["hyps"] == [{"slots": {"route": "61c"}, "score": 0.2}]
    assert "All slots" in succeeds("score", *data, "--rocbins=100")
    assert "rocbins must be" in refusal("score", *data, "--rocbins=1")


def test_later_commands_find_a_download(succeeds, command, tmp_path, monkeypatch):
    packed(tmp_path / "dstc2_traindev.tar.gz", dstc2_files("dstc2_train") | dstc2_files("dstc2_dev"))
    packed(tmp_path / "dstc2_test.tar.gz", dstc2_files("dstc2_test", None))
    monkeypatch.setenv("JAXDST_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        status, out, _ = command("download", "dstc2", f"--base_url=http://127.0.0.1:{server.server_port}")
        server.shutdown()
    assert status == 0
    assert out.startswith(f"dstc2_train, dstc2_dev: {tmp_path}")
    succeeds("track", "--dataset=dstc2_test", "--tracker=focus", "--trackfile=focus.json")
    assert len(sessions("focus.json")) == 2


def test_focus_gets_its_published_figures_from_the_archive_and_from_a_plain_file(succeeds, reference):
    original = "--dataset=dstc2_dev", f"--dataroot={reference / 'data' / 'dstc2_traindev.tar.gz'}"
    succeeds("convert", *original, "--output=dev.jsonl")
    for data in (original, ["--dataset=dev.jsonl"]):
        succeeds("track", *data, "--tracker=focus", "--trackfile=focus.json")
        table = succeeds("score", *data, "--trackfile=focus.json", "--schedule=2")
        assert "0.6120959" in table
        assert "0.6318690" in table
        assert "Warning" not in table


def write(name, *lines):
    Path(name).write_text("".join(f"{json.dumps(line)}\n" for line in lines))


@pytest.fixture
def score(succeeds):
    """Tracks a new plain file with focus, and gives the command line that scores it."""

    def score(name, *lines):
        write(name, *lines)
        succeeds("track", f"--dataset={name}", "--tracker=focus", "--trackfile=t.json")
        return "score", f"--dataset={name}", "--trackfile=t.json"

    return score


SIZES = {"ontology": {"size": ["small", "large"]}}
LARGE = {"user": "inform(size=large)", "goal": {"size": "large"}}


def test_score_and_report_say_what_they_counted_and_score_needs_a_case(score, succeeds, refusal):
    silent = {"user": [], "goal": {}}
    arguments = score("a.jsonl", {"turns": [silent, {"user": []}, LARGE]})
    for flags, counted in (([], "Schedule 1 counts 2 of 2"), (["--schedule=2"], "Schedule 2 counts 1 of 2")):
        assert f"DSTC2's rules. {counted} labelled turns" in succeeds(*arguments, *flags)
        succeeds("report", *arguments[1:], *flags, "--output=r.html")
        assert f"DSTC2's rules. {counted} labelled turns" in Path("r.html").read_text("utf-8")
    assert "schedule 2 counts none" in refusal(*score("b.jsonl", SIZES, {"turns": [silent]}), "--schedule=2")
    assert "c has no dialogs to score" in refusal(*score("c.jsonl", SIZES))
    assert "d has no turns to score" in refusal(*score("d.jsonl", {"turns": []}))


def test_score_report_and_train_warn_of_stray_labels(score, succeeds, capsys):
    huge = {"user": "inform(size=huge)", "goal": {"size": "huge"}}
    line = "2 turns have a label outside the ontology, which cannot be tracked; the first is the value 'huge' of 'size'"
    arguments = score("a.jsonl", SIZES, {"id": "x", "turns": [LARGE, huge, huge]})
    assert succeeds(*arguments).endswith(f"Warning: {line} in dialog x, turn 1.\n")
    succeeds("report", *arguments[1:], "--output=r.html")
    assert "2 turns have a label outside" in Path("r.html").read_text("utf-8")

    corpus = with_notes_on_labels(jaxdst.read("a.jsonl"))
    assert list(corpus) == list(corpus) == list(jaxdst.read("a.jsonl"))
    assert capsys.readouterr().err == f"Warning: in a, {line} in dialog x, turn 1.\n"


def test_show_takes_a_label_whose_slot_the_ontology_lacks(succeeds):
    write("a.jsonl", SIZES, {"turns": [LARGE | {"goal": {"crust": "thin"}}]})
    assert "crust = thin" in succeeds("show", "--dataset=a.jsonl", "--tracker=focus")


@pytest.mark.parametrize(("named", "warns"), [({}, True), ({"id": 0}, True), ({"id": "x"}, False)])
def test_a_track_file_of_another_dataset_is_noted_if_ids_are_positions(named, warns, score, succeeds):
    assert "Warning" not in succeeds(*score("a.jsonl", {"turns": [LARGE], **named}))
    write("b.jsonl", {"turns": [LARGE], **named})
    for name in ("score", "show"):
        assert ("written for 'a', not 'b'" in succeeds(name, "--dataset=b.jsonl", "--trackfile=t.json")) == warns


def test_a_challenge_s_dataset_needs_its_ontology_except_to_be_converted(succeeds, refusal, tmp_path):
    unpacked(tmp_path / "test", dstc2_files("dstc2_test", None))
    data = "--dataset=dstc2_test", "--dataroot=test"
    write("ontology.json", {"food": ["thai"]})
    succeeds("track", *data, "--ontology=ontology.json", "--tracker=focus", "--trackfile=t.json")
    succeeds("convert", *data, "--output=test.jsonl")
    for line in ("track --tracker=focus --trackfile=u.json", "score --trackfile=t.json", "train --model=m"):
        assert "add the archive that holds it with --dataroot, or give --ontology" in refusal(*line.split(), *data)
