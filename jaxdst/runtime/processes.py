"""JAX's threads do not survive a fork, so a forked child that called it would wait for them for ever."""

import os

from jaxdst.errors import JaxdstError

_first_user: list[int] = []


def claim_jax() -> None:
    """To be called before any use of JAX. It fails in the forked child of a process that has called it."""
    if not _first_user:
        _first_user.append(os.getpid())
    elif _first_user[0] != os.getpid():
        raise JaxdstError(
            "this process was forked from one that had already loaded or trained a model, and JAX cannot run in it: "
            'load the tracker in each worker after the fork (gunicorn: no --preload), or start workers with "spawn", '
            'as in multiprocessing.get_context("spawn")'
        )
