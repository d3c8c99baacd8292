"""A folder with a model file for each seed of one run."""

from pathlib import Path

from jaxdst.errors import JaxdstError
from jaxdst.files import PathLike, check_writable, writing_to


def seed_file(folder: PathLike, seed: int) -> Path:
    return Path(folder) / f"seed{seed}.safetensors"


def seed_files(folder: PathLike) -> list[Path]:
    """In the order of the seeds."""
    return sorted(Path(folder).glob("seed[0-9]*.safetensors"), key=lambda path: (len(path.name), path.name))


def make_folder(folder: PathLike, seeds: range) -> None:
    """Refuses one with other seeds in it, which would pass for this run's."""
    own = {seed_file(folder, seed) for seed in seeds}
    if others := [path for path in seed_files(folder) if path not in own]:
        raise JaxdstError(f"{others[0]}: it is no seed of this run; move it, or keep the seeds in another folder")
    with writing_to(folder):
        Path(folder).mkdir(parents=True, exist_ok=True)
    check_writable(seed_file(folder, seeds[0]))
