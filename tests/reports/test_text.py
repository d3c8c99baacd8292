"""The featured table and the terminal view."""

import io

import pytest
from rich.console import Console

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.belief import Belief, Goal
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog, Label, Turn
from jaxdst.errors import JaxdstError
from jaxdst.reports.tables import featured_table
from jaxdst.reports.terminal import show_dialog
from jaxdst.scoring.score import score
from jaxdst.scoring.trackfile import TrackFile, write_trackfile
from tests.scoring.examples import dstc1_dialog, graded, label, verdict


def shown(dialog, beliefs):
    output = io.StringIO()
    show_dialog(dialog, beliefs, Console(file=output, width=160, color_system=None))
    return [" ".join(line.replace("━", "").replace("╸", "").split()) for line in output.getvalue().splitlines()]


def test_the_featured_table():
    lines = featured_table(score(*graded([(0.9, True), (0.8, True), (0.6, False), (0.6, True)])), 0.1).splitlines()
    assert lines[0] == "dialogs: 4 dialogs, 4 turns"
    assert lines[3].split() == "Joint goal 4 0.7500000 0.250 to 1.000 0.4850000 0.6666667".split()  # noqa: SIM905
    assert lines[-2].endswith(": 0.3250")
    assert "10% of accepted joint goals wrong: threshold 0.8000, coverage 50.0%" in lines[-1]


def test_the_featured_table_of_dstc1_and_of_nothing():
    assert "\nAll slots " in featured_table(score(dstc1_dialog([verdict({"route": ("54",)})]), [[Belief({})]]))
    text = featured_table(score(Corpus.of([], name="\x1b[2J"), []))
    assert text.startswith("\\x1b[2J: 0 dialogs") and "nan" not in text and "No confidence threshold" in text


def test_a_turn_shows_acts_beliefs_and_label():
    turn = Turn("request(drink)", [("inform(drink=milk)", 0.2), ("inform(drink=tea)|request(price)", 0.7)])
    belief = Belief({"drink": {"milk": 0.1, "Tea": 0.6}}, {"price": 0.7}, unheard={"drink": 0.25})
    lines = shown(Dialog("d1", [turn], [Label({"drink": ("tea", "chai")}, ("price",))]), [belief])
    assert lines[2:] == [
        "system request(drink)",
        "user 0.70 inform(drink=tea) | request(price)",
        "0.20 inform(drink=milk)",
        "belief drink Tea 0.60 *",
        "(not heard) 0.25",
        "milk 0.10",
        "(not said) 0.05",
        "(requested) price 0.70 *",
        "label drink = tea or chai; requested price",
    ]


def test_a_joint_list_alone_is_shown_by_slot():
    belief = Belief({}, partitions=(Goal({"drink": "tea"}, 0.5), Goal({"drink": "tea", "size": "small"}, 0.25)))
    assert "belief drink tea 0.75" in shown(Dialog("d1", [Turn()]), [belief])


def test_users_text_stays_text_in_the_terminal():
    text = "[bold]:smile:\x1b[2J\u202e"
    dialog = Dialog(text, [Turn(f"offer(x={text})", f"inform(x={text})")], [label(**{text: text})])
    output = "\n".join(shown(dialog, [Belief({text: {text: 1.0}}, {text: 1.0})]))
    assert output.count("[bold]:smile:") == 8 and "\x1b" not in output and "\u202e" not in output


def test_beliefs_must_line_up_with_the_turns():
    with pytest.raises(JaxdstError, match="1 turns but 0 beliefs"):
        shown(Dialog("d1", [Turn()]), [])


def test_the_words_are_shown():
    lines = shown(Dialog("d1", [Turn(asr=[("tee", 0.2), ("tea [b]", 0.7), ("t", 0.1)])]), [Belief({})])
    assert lines[3:] == ["words 0.70 tea [b]", "0.20 tee", "belief (nothing said)"]


def test_values_that_the_ontology_lists_apart_are_marked_apart(tmp_path):
    dialog = Dialog("d1", [Turn()], [label(version="1.10")])
    corpus = Corpus.of([dialog], Ontology({"version": ["1.1", "1.10"]}))
    write_trackfile(tmp_path / "t.json", corpus, {"d1": [Belief({"version": {"1.1": 0.75, "1.10": 0.25}})]})
    lines = shown(dialog, TrackFile(tmp_path / "t.json", corpus).beliefs(dialog))
    assert lines[4:6] == ["belief version 1.1 0.75", "1.10 0.25 *"]
