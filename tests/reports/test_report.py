from html.parser import HTMLParser

import pytest

from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.turns import Dialog, Turn
from jaxdst.errors import JaxdstError
from jaxdst.reports.report import write_report
from jaxdst.scoring.trackfile import write_trackfile
from tests.scoring.examples import dstc1_dialog, graded, label, verdict


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(path.read_text("utf-8"))
        self.text = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def values(self, attribute):
        return [value for name, value in self.attributes if name == attribute]

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def report(tmp_path):
    def write(corpus, tracks):
        for name, beliefs in tracks.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            write_trackfile(tmp_path / name, corpus, zip([dialog.id for dialog in corpus], beliefs, strict=True))
        write_report(tmp_path / "report.html", corpus, [tmp_path / name for name in tracks])
        return Page(tmp_path / "report.html")

    return write


def test_two_trackers_are_compared(report):
    corpus, always_tea = graded([(0.8, i % 2 == 0) for i in range(40)])
    nearly_right = [[Belief({"drink": {"milk" if i % 2 and i != 7 else "tea": 0.9}})] for i in range(40)]
    page = report(corpus, {"old.dialogs.track.json.gz": always_tea, "new.json": nearly_right})
    assert "Paired differences from old " in page.text
    assert "accuracy ↑ +0.475 " in page.text and " better " in page.text.partition("+0.475")[2][:30]
    assert "drink 40 0.500 0.975" in page.text
    assert page.values("aria-label") == ["ROC", "Reliability", "Accuracy by turn"]
    assert len(set(page.values("id"))) == len(page.values("id"))
    assert {link.removeprefix("#") for link in page.values("xlink:href")} <= set(page.values("id"))
    assert page.text.index("d7 wrong turns: old 1 of 1, new 1 of 1") < page.text.index("d1 wrong turns")
    assert page.tags.count("details") == 8


def test_users_text_stays_text_and_nothing_is_fetched(report):
    text = "<script src='x'><img onerror='y'>&amp;"
    acts = f'inform("{text}"="{text}")'
    corpus = Corpus.of([Dialog(text, [Turn(acts, acts)], [label(**{text: f"{text}!"})])], name=text)
    beliefs = [[Belief({text: {text: 0.9}})]]
    page = report(corpus, {f"{text}.json": beliefs, "b.json": beliefs})
    assert not {"script", "img", "link"} & set(page.tags) and not any(map(page.values, ["src", "href", "onerror"]))
    assert f"{text} = {text}!" in page.texts and f"Trackers on {text}" in page.texts


def test_the_same_tracks_give_the_same_page(report, tmp_path):
    corpus, beliefs = graded([(0.8, True), (0.7, False)])
    report(corpus, {"a.json": beliefs})
    first = (tmp_path / "report.html").read_bytes()
    report(corpus, {"a.json": beliefs})
    assert (tmp_path / "report.html").read_bytes() == first


def test_dstc1_has_a_report(report):
    page = report(dstc1_dialog([verdict({"route": ("54",)})]), {"a.json": [[Belief({"route": {"61a": 0.7}})]]})
    assert "All slots" in page.texts and "wrong at 0.70 route 61a 0.70" in page.text
    assert "Paired" not in page.text


@pytest.mark.parametrize("dialogs", [[], [Dialog("d1", [], [])], [Dialog("d1", [Turn()], [label()])]])
def test_a_set_without_cases_has_a_report(report, dialogs):
    beliefs = [[Belief({})] * len(dialog.turns) for dialog in dialogs]
    page = report(Corpus.of(dialogs), {"x/a.json": beliefs, "y/a.json": beliefs})
    assert "No tracker gets a joint goal wrong." in page.texts and "nan" not in page.text.split()
    assert "x/a.json" in page.text and "y/a.json" in page.text


@pytest.mark.parametrize(
    ("names", "message"), [([], "at least one"), (["a.json"] * 2, "given twice"), (["a.json"], "cannot be read")]
)
def test_a_refusal_leaves_no_page(names, message, tmp_path):
    with pytest.raises(JaxdstError, match=message):
        write_report(tmp_path / "report.html", Corpus.of([]), [tmp_path / name for name in names])
    assert list(tmp_path.iterdir()) == []
