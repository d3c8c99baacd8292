"""A model of five weights. It compiles at once, so the trainer can be run many times."""

from unittest.mock import patch

import jax
import jax.numpy as jnp

from jaxdst.corpora.corpus import Corpus
from jaxdst.features.acts import ValueFeature
from jaxdst.filtering.model import Model
from jaxdst.filtering.posterior import Posterior
from jaxdst.settings import Stage
from jaxdst.trackers.henderson.spec import Henderson
from jaxdst.trackers.registry import SPECS
from jaxdst.training import objective
from jaxdst.training.devices import SeedGroup
from jaxdst.training.train import fit
from tests.samples import CAFE, random_dialogs, tiny_settings

SETTINGS = tiny_settings("dnn", batch_rows=2, regularisation=1e-3)
TRAIN = Corpus.of(random_dialogs(24, 6, "train"), CAFE, "train")
DEV = Corpus.of(random_dialogs(8, 6, "dev"), CAFE, "dev")
ADAM = Stage("adam", "adam", 3, 0.05)
LBFGS = Stage("lbfgs", "lbfgs", 4, 0.0)


class Toy(Model):
    """Learns whether each slot has been said. `broken_seed` starts from NaN, and `rough` makes the loss jump."""

    def __init__(self, stages, broken_seed=-1, rough=False, dropout=0.0):
        self._stages, self._broken_seed, self._rough, self._dropout = stages, broken_seed, rough, dropout

    @property
    def settings(self):
        """The trainer asks them for nothing but the stages."""
        return self

    def init_params(self, key, turn):
        broken = (jax.random.key_data(key) == jax.random.key_data(jax.random.key(self._broken_seed))).all()
        weights = jnp.where(broken, jnp.nan, jax.random.uniform(key, (5,), minval=-1.0))
        return {"memory": weights[:3], "output": weights[3:]}

    def init(self, capacity):
        return jnp.zeros(capacity.slots)

    def step(self, params, state, turn):
        (keep, take, bias), (scale, offset) = params["memory"], params["output"]
        informed = turn.value_features[..., ValueFeature.INFORMED].sum(-1)
        state = jnp.tanh(jax.nn.sigmoid(keep) * state + take * informed + bias)
        jump = jax.lax.stop_gradient(jnp.floor(7 * take) % 2) if self._rough else 0.0
        said = jax.nn.sigmoid(scale * state + offset + jump)[:, None]
        return state, Posterior(value_ids=turn.value_ids[:, :1], values=said, unsaid=1 - said[:, 0], unheard=0 * state)

    def loss(self, report, label):
        return label.has_goal * ((report.values[:, 0] - label.said) ** 2).sum()

    def stages(self):
        return self._stages

    def augment(self, turns, key):
        if not self._dropout:
            return turns
        kept = ~jax.random.bernoulli(key, self._dropout, turns.value_features.shape)
        return turns.replace(value_features=turns.value_features * kept)


def fit_toy(toy, corpus=TRAIN, dev=(), settings=SETTINGS, **options):
    class ToySpec(Henderson):
        def model(self, settings, vocabulary):
            return toy

    with patch.dict(SPECS, dnn=ToySpec()):
        return fit(settings, [corpus], dev, **options)


def train_in_groups_of(size, monkeypatch):
    """As if memory held no more seeds than that."""
    monkeypatch.setattr(objective, "SeedGroup", lambda _, bytes_per_seed: SeedGroup(size, bytes_per_seed))


def weights_of(training):
    """For each seed, all its weights in one list."""
    return [
        [x for leaf in jax.tree.leaves(seed.model.params) for x in leaf.ravel().tolist()] for seed in training.seeds
    ]
