"""Training and fine-tuning."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from msgspec.structs import asdict

from jaxdst.api.arguments import Dataset, as_corpora
from jaxdst.api.tracking import ModelLike, as_model
from jaxdst.corpora.corpus import Corpus
from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike, check_writable
from jaxdst.limits import check_range
from jaxdst.scoring.placeholders import WithoutPlaceholders
from jaxdst.settings import Settings
from jaxdst.trackers.registry import DEFAULT_TRACKER, OTHER_SETTING_NAMES, make_settings
from jaxdst.training.kept_seeds import make_folder, seed_file

if TYPE_CHECKING:
    from jaxdst.runtime.model_file import TrainedModel
    from jaxdst.training.loop import Progress
    from jaxdst.training.train import Training

FINE_TUNING_RATE = 0.003
MAX_SEEDS = 10_000
MAX_SIMULATED = 10_000_000
_EARLY_STOPPING_FOLDS = 11
"""Shares no factor with five, so what `hold_out` has left of a corpus can be split again."""
_LEAST_FOR_EARLY_STOPPING = 5


def train(
    datasets: Dataset | Iterable[Dataset],
    tracker: str | None = None,
    *,
    dev: Dataset | Iterable[Dataset] = (),
    hold_out: bool = False,
    seeds: int | None = None,
    first_seed: int = 0,
    ensemble: bool | None = None,
    init_model: ModelLike = None,
    simulated: int = 0,
    degraded: float = 0.0,
    checkpoint: PathLike | None = None,
    keep_seeds: PathLike | None = None,
    records: PathLike | None = None,
    tensorboard: PathLike | None = None,
    progress: "Callable[[Progress], None] | None" = None,
    **settings: Any,
) -> "Training":
    """Trains on one labelled dataset or several. The result has the `model`, and a row for each of the `seeds`.

    Args:
        tracker: `dynamic` (the default), `dnn`, `c`, `sc`, `lc`, `lsc`, or a name of your own that is registered.
        dev: Held-out data to measure accuracy on. Only `dnn` acts on it, by stopping early; given none, it holds out
            about a tenth of the training data, unless that is too little to judge by.
        hold_out: Use a fixed fifth of the training data as dev data.
        seeds: How many to train: by default one, or one for each member of `init_model`.
        ensemble: Average the seeds, rather than keep the one with the lowest training objective. By default, only if
            `init_model` is an ensemble.
        init_model: A model to fine-tune, its file, or `"bundled"`. Its settings apply, but for the learning rate.
        simulated: Add this many varied, simulated dialogs of a made-up domain.
        degraded: Add a 1-best and a badly calibrated copy of this share of the dialogs.
        checkpoint: A file in which to keep the run's progress, and from which the same call resumes.
        keep_seeds: A folder in which to save each seed's model, as `seed0.safetensors` and so on.
        records: A JSON Lines file for each seed's losses and dev scores after every pass.
        tensorboard: A folder for the same, as TensorBoard's events.
        progress: Called after each pass over the data.
        settings: Fields of the tracker's settings, such as `epochs=5`.
    """
    import jax

    from jaxdst.api import training_data
    from jaxdst.training.records import Recording

    start = None if init_model is None else as_model(init_model)
    chosen = chosen_settings(start, tracker, settings)
    members = start.members if start else 1
    seeds = members if seeds is None else seeds
    check_range("seeds", seeds, 1, MAX_SEEDS)
    check_range("first_seed", first_seed, 0, 2**30)
    check_range("simulated", simulated, 0, MAX_SIMULATED)
    check_range("degraded", degraded, 0.0, 1.0)
    if checkpoint:
        check_writable(checkpoint)
    recording = Recording(records, tensorboard, as_corpora(dev))
    recording.check()

    corpora, held_out = _parts(as_corpora(datasets)), _parts(recording.dev)
    given = len(held_out)
    if not corpora and not simulated:
        raise JaxdstError("there are no dialogs to train on")
    if hold_out:
        corpora, parts = training_data.split(corpora, folds=5, least=1)
        if not parts:
            raise JaxdstError("there are too few labelled dialogs to hold a fifth of them out")
        held_out += parts
    if not held_out and any(stage.patience for stage in chosen.stages()):
        corpora, held_out = training_data.split(corpora, _EARLY_STOPPING_FOLDS, _LEAST_FOR_EARLY_STOPPING)
    recording = recording._replace(dev=[*recording.dev, *held_out[given:]])
    if degraded:
        corpora = [training_data.with_degraded(corpus, degraded) for corpus in corpora]
    if simulated:
        corpora.append(training_data.made_up(simulated))

    from jaxdst.training.train import fit

    chosen_seeds = range(first_seed, first_seed + seeds)
    folder = keep_seeds if jax.process_index() == 0 else None
    if folder:
        make_folder(folder, chosen_seeds)
    result = fit(
        chosen,
        corpora,
        held_out,
        seeds=chosen_seeds,
        ensemble=members > 1 if ensemble is None else ensemble,
        start=start,
        checkpoint=checkpoint,
        progress=progress or (lambda _: None),
        recording=recording if records or tensorboard else None,
    )
    if folder:
        for seed, _, _, model in result.seeds:
            if model:
                model.save(seed_file(folder, seed))
            else:
                seed_file(folder, seed).unlink(missing_ok=True)
    return result


def chosen_settings(start: "TrainedModel | None", tracker: str | None, changes: Mapping[str, Any]) -> Settings:
    """The settings that `train` uses, from the model to fine-tune if there is one."""
    if start:
        return _fine_tuning(start.settings, tracker, changes)
    return make_settings(tracker or DEFAULT_TRACKER, **changes)


def _parts(corpora: Iterable[Corpus]) -> list[Corpus]:
    parts: list[Corpus] = [WithoutPlaceholders(part) for corpus in corpora for part in corpus.parts()]
    for part in parts:
        part.require_ontology()
    return parts


def _fine_tuning(old: Settings, tracker: str | None, changes: Mapping[str, Any]) -> Settings:
    if tracker not in (None, old.tracker):
        raise JaxdstError(f"init_model is a {old.tracker} tracker, so it cannot be fine-tuned as {tracker}")
    new = make_settings(**{**asdict(old), "learning_rate": FINE_TUNING_RATE, **changes})
    for name in [OTHER_SETTING_NAMES.get(name, name) for name in changes]:
        if name not in old.fine_tunable and getattr(new, name) != getattr(old, name):
            raise JaxdstError(f"fine-tuning cannot change {name}, which is {getattr(old, name)} in init_model")
    return new
