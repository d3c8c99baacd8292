"""Lays seeds side by side under `vmap`, and spreads them over devices and hosts."""

import math
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jaxdst.runtime import xla
from jaxdst.runtime.processes import claim_jax

_CPU_BUDGET = 1 << 30


class SeedGroup:
    """Seeds that train together. Each array in their trees has the seeds first.

    Args:
        seeds: How many seeds are to be trained, in one group or several of the same `size`.
        bytes_per_seed: Gives the memory that one seed's gradient needs.
    """

    def __init__(self, seeds: int, bytes_per_seed: Callable[[], int]) -> None:
        claim_jax()
        devices = jax.devices() if jax.process_count() > 1 else jax.devices()[:seeds]
        per_device = math.ceil(seeds / len(devices))
        if per_device > 1:
            stats = jax.local_devices()[0].memory_stats()
            budget = stats["bytes_limit"] // 2 if stats else _CPU_BUDGET // jax.local_device_count()
            fitting = min(on_each_host(min(per_device, max(1, budget // bytes_per_seed()))))
            per_device = math.ceil(per_device / math.ceil(per_device / fitting))
        self.size = per_device * len(devices)
        self._sharding = NamedSharding(Mesh(np.array(devices), ("seeds",)), PartitionSpec("seeds"))

    def map(self, function: Callable[[Any, Any], Any], runs_once: bool = False) -> Callable[[Any, Any], Any]:
        """Compiles `function(own, common)` to run for each seed, with its part of `own` and the whole of `common`."""
        mesh, by_seed = self._sharding.mesh, self._sharding.spec

        def alone(own: Any, common: Any) -> Any:
            """XLA is slow at products and scatters that have a batch axis, even one of length 1."""
            return jax.tree.map(lambda array: array[None], function(jax.tree.map(lambda array: array[0], own), common))

        specs, by_device = (
            (by_seed, PartitionSpec()),
            alone if self.size == mesh.size else jax.vmap(function, (0, None)),
        )
        return xla.jit(
            jax.shard_map(by_device, mesh=mesh, in_specs=specs, out_specs=by_seed, check_vma=False), runs_once
        )

    def scatter(self, tree: Any) -> Any:
        """Puts each seed's part of some host arrays on its device."""
        return jax.tree.map(
            lambda array: jax.make_array_from_callback(array.shape, self._sharding, array.__getitem__), tree
        )

    def gather(self, tree: Any) -> Any:
        """Every seed's part, as numpy arrays on every host."""
        return multihost_utils.process_allgather(tree, tiled=True) if jax.process_count() > 1 else jax.device_get(tree)


def on_each_host(number: int) -> set[int]:
    """The 32-bit numbers that the hosts give. JAX's own gather of a host's value needs equal numbers of devices."""
    if jax.process_count() == 1:
        return {number}
    by_device = SeedGroup(jax.device_count(), lambda: 0)
    return set(by_device.gather(by_device.scatter(np.full(by_device.size, number, np.uint32))).tolist())
