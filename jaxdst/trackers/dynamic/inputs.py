"""What the dynamic tracker reads, and how training hides parts of it."""

from typing import TYPE_CHECKING, Protocol

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, PRNGKeyArray

from jaxdst.dialog.ontology import Ontology
from jaxdst.features.act_block import ActBlock, ActInputs
from jaxdst.features.answer_block import AnswerBlock, AnswerInputs
from jaxdst.features.encoder import Block
from jaxdst.features.vocabulary import UNKNOWN
from jaxdst.features.words.block import WordBlock, WordInputs
from jaxdst.features.words.matches import exact_matcher
from jaxdst.trackers.components import chosen_components
from jaxdst.trackers.dynamic.settings import DynamicSettings, DynamicVocabulary

if TYPE_CHECKING:
    from jaxdst.features.words.phrases import PhraseFinder
    from jaxdst.features.words.targets import Target


class DynamicInputs(ActInputs, AnswerInputs, WordInputs, Protocol):
    """A model without `use_asr` has no arrays of words."""


def blocks(settings: DynamicSettings, vocabulary: DynamicVocabulary, ontology: Ontology | None) -> list[Block]:
    chosen: list[Block] = [ActBlock(settings, vocabulary), AnswerBlock(settings.answering > 0)]
    if settings.use_asr:
        chosen.append(WordBlock(phrase_finder(settings, vocabulary, ontology), vocabulary.ngrams))
    return chosen


def phrase_finder(
    settings: DynamicSettings, vocabulary: DynamicVocabulary, ontology: Ontology | None
) -> "PhraseFinder[Target]":
    return chosen_components(settings).get("matcher", exact_matcher)(vocabulary, ontology)


def with_dropout(turns: DynamicInputs, key: PRNGKeyArray, settings: DynamicSettings) -> DynamicInputs:
    """Hides names and words of a batch at random, so that the model also learns to do without them."""
    keys = iter(jax.random.split(key, 5))
    rows, rate = len(turns.restart), settings.dropout

    def kept(shape: tuple[int, ...], hidden_share: float) -> Bool[Array, "..."]:
        return ~jax.random.bernoulli(next(keys), hidden_share, shape)

    # A slot's name and size are hidden for a whole row, as they would be for a whole conversation.
    named = kept((rows, 1, 1), rate / 3)
    turns = turns.replace(
        slot_vocab_ids=jnp.where(named, turns.slot_vocab_ids, jnp.minimum(turns.slot_vocab_ids, UNKNOWN)),
        request_vocab_ids=jnp.where(named, turns.request_vocab_ids, jnp.minimum(turns.request_vocab_ids, UNKNOWN)),
        listed_values=turns.listed_values * kept((rows, 1, 1), rate),
        system_acts=turns.system_acts * kept((*turns.restart.shape, 1), rate / 3),
        value_vocab_ids=turns.value_vocab_ids * kept(turns.value_vocab_ids.shape, rate),
    )
    if not settings.use_asr:
        return turns
    has_words = kept((*turns.restart.shape, 1), rate / 6)
    return turns.replace(
        # A value that only the words brought up goes with them, or its mere presence would give it away.
        value_ids=turns.value_ids * (has_words[..., None] | turns.value_features.any(-1)),
        value_evidence=turns.value_evidence * has_words[..., None, None],
        request_evidence=turns.request_evidence * has_words[..., None],
        slots_by_ngrams=turns.slots_by_ngrams * has_words,
        acts_by_ngrams=turns.acts_by_ngrams * has_words,
        speech=turns.speech * has_words,
    )
