"""Turns from the results of Amazon Lex V2 and Rasa."""

from jaxdst.corpora.converters.lex import from_lex
from jaxdst.corpora.converters.rasa import from_rasa

__all__ = ["from_lex", "from_rasa"]
