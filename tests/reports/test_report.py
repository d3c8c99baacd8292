from html.parser import HTMLParser

import pytest
from msgspec.structs import replace

import jaxdst
from jaxdst.corpora.corpus import Corpus
from jaxdst.dialog.belief import Belief
from jaxdst.dialog.turns import Dialog, Turn
from jaxdst.errors import JaxdstError
from jaxdst.reports.borrowed import borrowed_from_focus
from jaxdst.reports.report import write_report
from jaxdst.scoring.trackfile import write_trackfile
from tests.scoring.examples import DRINKS, dstc1_dialog, graded, label, verdict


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
    assert page.text.index("d1 wrong turns") < page.text.index("d7 wrong turns: old 1 of 1, new 1 of 1")
    assert page.tags.count("details") == 16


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


def test_it_opens_on_a_disagreement_with_its_words_and_kinds_of_error(report):
    def dialog(name, turns):
        return Dialog(name, [Turn("", "inform(drink=tea)", "<b>tea</b> please")] * turns, [label(drink="tea")] * turns)

    tea, milk = (Belief({"drink": {drink: 0.9}}) for drink in ("tea", "milk"))
    corpus = Corpus.of([dialog("hard", 3), dialog("disputed", 1)])
    page = report(corpus, {"a.json": [[milk] * 3, [tea]], "b.json": [[milk] * 3, [Belief({})]]})
    titles = ["Where the trackers disagree", "disputed wrong turns", "Worst dialogs", "hard wrong turns"]
    assert sorted(titles, key=page.text.index) == titles and len(page.values("open")) == 1
    assert {"<b>tea</b> please", "drink: no value", "drink: wrong value"} <= set(page.texts)
    assert "heard, but no value given 0 1 heard, but another value given 3 3 in all 3 4" in page.text
    assert "do not count seeds" in page.text


def test_groups_have_means_and_spreads_and_show_their_median_run(tmp_path):
    corpus, _ = graded([(0.9, True)] * 10)
    for right in (2, 4, 9):
        tracked = {f"d{i}": [Belief({"drink": {"tea" if i < right else "milk": 0.9}})] for i in range(10)}
        write_trackfile(tmp_path / f"{right}.json", corpus, tracked)
    groups = {"rules": "focus", "seeds": [tmp_path / f"{right}.json" for right in (9, 2, 4)]}
    jaxdst.report(tmp_path / "r.html", corpus, groups)
    page = Page(tmp_path / "r.html")
    assert "0.500 ± 0.361" in page.text and "seeds 3 runs" in page.text and "a single run: rules." in page.text
    assert page.tags.count("details") == 6 and "worse" not in page.texts
    with pytest.raises(JaxdstError, match="not Scores"):
        jaxdst.report(tmp_path / "r.html", corpus, {"a": jaxdst.score(corpus, tmp_path / "2.json")})


def test_what_is_borrowed_from_focus_is_marked(tmp_path):
    corpus = Corpus.of(jaxdst.simulate(DRINKS, 40), DRINKS)
    focus, baseline = (dict(jaxdst.track(corpus, name)) for name in ("focus", "baseline"))
    own_method = {name: [replace(belief, method={"none": 1.0}) for belief in own] for name, own in baseline.items()}
    found = [borrowed_from_focus(corpus, lambda d, t=track: t[d.id]) for track in (focus, baseline, own_method)]
    assert found == [set(), {"method", "requested"}, {"requested"}]
    for name, marks in (("focus", 0), ("baseline", 6)):
        jaxdst.report(tmp_path / "r.html", corpus, name)
        page = Page(tmp_path / "r.html")
        assert page.texts.count("†") == marks and ("† Borrowed" in page.text) == bool(marks)
