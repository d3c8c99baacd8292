"""Simple ASR lists: the SLU hypotheses put into English words."""

from random import Random

from jaxdst.dialog.acts import DONTCARE, THIS, Act
from jaxdst.dialog.turns import NBest
from jaxdst.simulation.recogniser import Hypothesis

_PHRASES = {
    "inform": ("{value}", "{value} please", "i would like {value}", "{slot} {value}"),
    "confirm": ("is it {value}", "is that {value}", "is the {slot} {value}", "so it is {value}"),
    "deny": ("not {value}", "i don't want {value}", "anything but {value}", "it is not {value}"),
    "request": ("{slot}", "what is the {slot}", "can i have the {slot}", "and the {slot}"),
    "affirm": ("yes", "yeah", "that's right", "correct"),
    "negate": ("no", "no", "nope", "that's wrong"),
    "reqalts": ("anything else", "another one", "how about", "what else is there"),
    "thankyou": ("thank you", "thanks", "thank you", "great thanks"),
    "bye": ("goodbye", "bye", "good bye", "that's all"),
    "hello": ("hello", "hi", "hello", "hey"),
    "ack": ("okay", "right", "i see", "okay"),
    "repeat": ("again", "say that again", "sorry", "repeat that"),
    "goback": ("go back", "no go back", "back", "go back please"),
    DONTCARE: ("any {slot}", "any {slot} is fine", "i don't care about the {slot}", "whatever {slot}"),
    THIS: ("any", "it doesn't matter", "i don't care", "anything"),
}
_MUMBLES = ("uh", "um", "the", "and")


def asr_list(heard: list[tuple[Hypothesis, float]], said: list[Act], rng: Random) -> NBest:
    """The words behind an N-best list. Where the SLU missed the truth, the words sometimes still have it."""
    wording = rng.randrange(len(_MUMBLES))
    texts = [_words(hypothesis, wording) for hypothesis, _ in heard]
    truth = _words(tuple(said), wording)
    if texts and truth not in texts and rng.random() < 0.3:
        texts[rng.randrange(len(texts))] = truth
    scores: dict[str, float] = {}
    for text, (_, score) in zip(texts, heard, strict=True):
        scores[text] = scores.get(text, 0.0) + score
    return sorted(scores.items(), key=lambda entry: -entry[1])


def _words(hypothesis: Hypothesis, wording: int) -> str:
    phrases = []
    for kind, pairs in hypothesis:
        slot, value = pairs[0] if pairs else ("", None)
        if kind == "inform" and value == DONTCARE:
            kind = THIS if slot == THIS else DONTCARE
        phrases.append(_PHRASES[kind][wording].format(slot=slot, value=value))
    return " ".join(phrases).lower() or _MUMBLES[wording]
