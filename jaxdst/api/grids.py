"""Trains every combination of some settings, and compares them."""

import hashlib
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

import msgspec

from jaxdst.api.arguments import Dataset, as_corpora, as_corpus
from jaxdst.api.results import compare
from jaxdst.api.tracking import as_model
from jaxdst.api.training import chosen_settings, train
from jaxdst.corpora.corpus import Corpus
from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike, atomic_write, writing_to
from jaxdst.limits import check_range
from jaxdst.scoring.comparison import Comparison
from jaxdst.training.kept_seeds import seed_files

if TYPE_CHECKING:
    from jaxdst.training.loop import Progress

MAX_COMBINATIONS = 1000
_TRAIN_OPTIONS = inspect.signature(train).parameters
_VARIABLE_OPTIONS = ("tracker", "simulated", "degraded")
_FIXED_OPTIONS = ("seeds", "first_seed", "init_model")


class Grid(NamedTuple):
    """All by the names of the combinations, such as `epochs=5,tracker=sc`.

    Attributes:
        models: The file of each seed that did not diverge.
        still_falling: As in what `train` returns.
    """

    comparison: Comparison
    models: dict[str, list[Path]]
    still_falling: dict[str, dict[int, float]]


class _Finished(msgspec.Struct):
    run: dict[str, Any]
    still_falling: dict[int, float]


def grid(
    datasets: Dataset | Iterable[Dataset],
    vary: Mapping[str, Sequence[Any]],
    *,
    dev: Dataset,
    folder: PathLike,
    records: bool = False,
    tensorboard: bool = False,
    progress: "Callable[[Progress], None] | None" = None,
    starting: Callable[[str], None] | None = None,
    **options: Any,
) -> Grid:
    """Trains each combination of the values in `vary`, and compares their seeds on `dev`. The same call resumes.

    Args:
        vary: Settings, `tracker`, `simulated` or `degraded`, each with a list of values.
        folder: It gets a folder for each combination, which is not trained again once it is finished.
        records, tensorboard: Keep `train`'s records there too.
        starting: Called with a combination's name before it is trained.
        options: What all combinations share: any of the above, `seeds`, `first_seed` and `init_model`.
    """
    combinations = _combinations(vary, options)
    if options.get("init_model") is not None:
        options["init_model"] = as_model(options["init_model"])
    corpora, held_out = as_corpora(datasets), as_corpus(dev)
    data = {"training data": _digest(corpora), "dev data": _digest([held_out])}
    shared = data | {"records": bool(records), "tensorboard": bool(tensorboard)}
    runs = {name: _description(options | changes) | shared for name, changes in combinations.items()}
    if len({msgspec.json.encode(run) for run in runs.values()}) < len(runs):
        raise JaxdstError("two of the combinations are the same; give each value once")
    folders = {name: Path(folder) / quote(name, safe="=,") for name in runs}
    finished = {name: _finished(folders[name] / "run.json", run) for name, run in runs.items()}
    still_falling = {}
    for name, own in folders.items():
        if not (done := finished[name]):
            if starting:
                starting(name)
            with writing_to(own):
                own.mkdir(parents=True, exist_ok=True)
            result = train(
                corpora,
                dev=held_out,
                keep_seeds=own,
                checkpoint=own / "checkpoint",
                records=own / "records.jsonl" if records else None,
                tensorboard=own / "tensorboard" if tensorboard else None,
                progress=progress,
                ensemble=False,
                **options | combinations[name],
            )
            done = _Finished(runs[name], dict(result.still_falling))
            with atomic_write(own / "run.json") as file:
                file.write(msgspec.json.format(msgspec.json.encode(done)))
        (own / "checkpoint").unlink(missing_ok=True)
        still_falling[name] = done.still_falling
    models = {name: seed_files(own) for name, own in folders.items()}
    return Grid(compare(held_out, models), models, still_falling)


def _combinations(vary: Mapping[str, Sequence[Any]], shared: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    if not isinstance(vary, Mapping) or not vary:
        raise JaxdstError("a grid needs a setting to vary, with its values")
    for name in (*vary, *shared):
        if name in _TRAIN_OPTIONS and name not in _VARIABLE_OPTIONS and (name in vary or name not in _FIXED_OPTIONS):
            raise JaxdstError(f"a grid cannot {'vary' if name in vary else 'take'} {name}")
    count = 1
    for name, values in vary.items():
        if isinstance(values, str) or not isinstance(values, Sequence) or not values:
            raise JaxdstError(f"the values of {name} must be a list with something in it, not {values!r:.60}")
        if len(set(map(_text, values))) < len(values):
            raise JaxdstError(f"{name} has the same value twice")
        count *= len(values)
    check_range("the number of combinations", count, 1, MAX_COMBINATIONS)
    chosen = [dict(zip(vary, values, strict=True)) for values in product(*vary.values())]
    return {",".join(f"{name}={_text(value)}" for name, value in each.items()): each for each in chosen}


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        value = [f"{role}={getattr(part, '__name__', part)}" for role, part in value.items()]
    if isinstance(value, list | tuple):
        return "+".join(map(_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _description(options: Mapping[str, Any]) -> dict[str, Any]:
    """All that a combination's models depend on but the data, as JSON has it. Bad settings fail here, at the start."""
    start = options.get("init_model")
    changes = {name: value for name, value in options.items() if name not in _TRAIN_OPTIONS}
    settings = msgspec.structs.asdict(chosen_settings(start, options.get("tracker"), changes))
    defaults = {"seeds": start.members if start else 1, "first_seed": 0, "simulated": 0, "degraded": 0}
    others = {name: default if options.get(name) is None else options[name] for name, default in defaults.items()}
    described: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(settings | others))
    return described | {"init_model": start and start.checksum}


def _digest(corpora: Iterable[Corpus]) -> str:
    digest = hashlib.sha256()
    for part in (part for corpus in corpora for part in corpus.parts()):
        digest.update(msgspec.json.encode(part.ontology and part.ontology.to_dict()))
        for dialog in part:
            digest.update(msgspec.json.encode(dialog, order="deterministic"))
    return digest.hexdigest()


def _finished(path: Path, run: Mapping[str, Any]) -> _Finished | None:
    if not path.exists():
        return None
    try:
        found = msgspec.json.decode(path.read_bytes(), type=_Finished)
    except msgspec.DecodeError as error:
        raise JaxdstError(f"{path}: it is damaged ({error}); delete its folder to train it again") from error
    if changed := [name for name in {**found.run, **run} if found.run.get(name) != run.get(name)]:
        raise JaxdstError(
            f"{path.parent}: it was trained with other {', '.join(changed)}; restore that, or give another folder"
        )
    return found if seed_files(path.parent) else None
