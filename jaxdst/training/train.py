"""Trains a tracker from several seeds, and keeps the best or all of them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from typing import NamedTuple

import jax
import msgspec
import numpy as np

from jaxdst.corpora.corpus import Corpus
from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike
from jaxdst.filtering.model import Params
from jaxdst.runtime.model_file import TrainedModel
from jaxdst.runtime.weights import grown
from jaxdst.settings import Settings
from jaxdst.trackers.registry import spec_of
from jaxdst.training.checkpoint import Checkpoint
from jaxdst.training.loop import Loop, Progress
from jaxdst.training.objective import Objective
from jaxdst.training.preparation import prepare
from jaxdst.training.records import Recorder, Recording

_NOTABLE_FALL = 0.01


class SeedResult(NamedTuple):
    """`dev_accuracy` is of the joint goal over every labelled turn. A seed that diverged has no `model`."""

    seed: int
    objective: float
    dev_accuracy: float | None
    model: TrainedModel | None


class Training(NamedTuple):
    """`model` is the seed with the lowest training objective, or the ensemble of all that did not diverge.

    `still_falling` has each seed whose objective fell by over 1% in the last fifth of its last stage, and that share.
    """

    model: TrainedModel
    seeds: list[SeedResult]
    still_falling: Mapping[int, float] = {}


def fit(
    settings: Settings,
    corpora: Sequence[Corpus],
    dev: Sequence[Corpus] = (),
    *,
    seeds: range = range(1),
    ensemble: bool = False,
    start: TrainedModel | None = None,
    checkpoint: PathLike | None = None,
    progress: Callable[[Progress], None] = lambda _: None,
    recording: Recording | None = None,
) -> Training:
    spec = spec_of(settings.tracker)
    if ensemble and not spec.can_average:
        raise JaxdstError(f"seeds of {settings.tracker} cannot make ensembles: each has joint goals of its own")
    vocabulary, training, held_out = prepare(settings, corpora, dev, start.vocabulary if start else None)
    objective = Objective(spec.model(settings, vocabulary), training, settings.regularisation, len(seeds), bool(start))
    run = msgspec.structs.asdict(settings) | {
        "seeds": (seeds.start, seeds.stop),
        "devices": objective.group.size,
        "init_model": start and start.checksum,
        "training data": (training.digest, vocabulary),
        "dev data": held_out and held_out.digest,
        "records": recording is not None,
    }
    saves = Checkpoint(checkpoint, run)
    recorder = recording and Recorder(recording, seeds, saves, partial(TrainedModel, settings, vocabulary))
    with recorder or nullcontext():
        loop = Loop(objective, held_out, saves, progress, recorder)
        fitted = loop.fit(seeds, partial(_starting_from, start) if start else lambda random, _: random)

    results = []
    for index, seed in enumerate(seeds):
        params = objective.to_params(fitted.weights[index])
        sound = np.isfinite(fitted.objective[index]) and np.isfinite(fitted.weights[index]).all()
        accuracy = float(fitted.dev_accuracy[index]) if held_out and sound else None
        model = TrainedModel(settings, vocabulary, params) if sound else None
        results.append(SeedResult(seed, float(fitted.objective[index]), accuracy, model))
    sound_models = [(result.objective, result.model) for result in results if result.model]
    if not sound_models:
        saves.discard()
        raise JaxdstError("every seed diverged; try a lower learning_rate")
    falls = zip(results, fitted.fall.tolist(), strict=True)
    falling = {result.seed: fall for result, fall in falls if result.model and fall > _NOTABLE_FALL}
    if ensemble and len(sound_models) > 1:
        members = jax.tree.map(lambda *arrays: np.stack(arrays), *(model.params for _, model in sound_models))
        return Training(TrainedModel(settings, vocabulary, members, len(sound_models)), results, falling)
    return Training(min(sound_models, key=lambda entry: entry[0])[1], results, falling)


def _starting_from(start: TrainedModel, random: Params, seeds: np.ndarray) -> Params:
    """A trained model's weights for each seed, with zeros for the names that it did not know."""

    def for_each_seed(array: np.ndarray) -> np.ndarray:
        return array[seeds % start.members] if start.members > 1 else np.stack([array] * len(seeds))

    return grown(jax.tree.map(for_each_seed, start.params), random)
