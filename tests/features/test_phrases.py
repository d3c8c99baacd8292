"""The words of a hypothesis, and the values that they spell out."""

import pytest

from jaxdst.features.words.phrases import PhraseFinder, sentences_of, words_of


def test_sentences_are_merged_ranked_and_scaled():
    given = sentences_of([("tea", 0.1), ("Green  tea!", 0.8), ("green_tea", 0.8), ("sea", 0.0)])
    assert given == [
        (pytest.approx(16 / 17), pytest.approx(2 / 3), ("green", "tea")),
        (pytest.approx(1 / 17), pytest.approx(1 / 3), ("tea",)),
    ]


def test_a_doubtful_sentence_stays_doubtful():
    assert sentences_of([("tea", 0.05)]) == [(pytest.approx(0.05), pytest.approx(0.05), ("tea",))]


@pytest.mark.parametrize("asr", [[], [("", 1.0)], [("...", 0.5), (" ", 0.5)], [("tea", 0.0)]])
def test_a_list_without_a_word_is_no_list(asr):
    assert sentences_of(asr) == []


def test_a_value_inside_a_longer_one_is_told_apart():
    finder = PhraseFinder([("short", "tea"), ("long", "green tea"), ("absent", "team")])
    assert finder.find(words_of("a green tea")) == [("long", False), ("short", True)]
    assert finder.find(words_of("tea")) == [("short", False)]
    assert finder.find(words_of("tea, green tea")) == [("long", False), ("short", False), ("short", True)]
    assert PhraseFinder([("long", "tea cake"), ("short", "tea")]).find(("tea", "cake")) == [
        ("long", False),
        ("short", True),
    ]


@pytest.mark.parametrize(
    ("value", "rival", "sentence"),
    [
        ("绿茶", "红茶", "我要一杯绿茶。"),
        ("コーヒー", "ココア", "コーヒーをください"),
        ("ชาเย็น", "ชาร้อน", "ขอชาเย็นหน่อย"),
        ("दिल्ली", "दाल", "मुझे दिल्ली जाना है"),
        ("c++", "c", "I write C++, mostly"),
        ("c#", "c++", "C# please"),
        ("joe's", "joe", "at Joe\N{RIGHT SINGLE QUOTATION MARK}s"),
        ("Wendy's", "wendy", "to wendys"),
        ("St. John's", "john", "st johns"),
        ("U.S.A.", "us", "the usa"),
        ("wifi", "wife", "is there wi-fi"),
        ("gastro pub", "gastro", "a gastropub"),
        ("1.5", "15", "1.5 litres"),
        ("large", "m", "I'm after a large one"),
        ("café", "cafeteria", "the CAFE\N{COMBINING ACUTE ACCENT}!"),
    ],
)
def test_a_value_is_found_as_it_is_written_in_any_script(value, rival, sentence):
    assert PhraseFinder([(value, value), (rival, rival)]).find(words_of(sentence)) == [(value, False)]
