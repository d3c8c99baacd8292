"""Sets up the devices and hosts that training spreads its seeds over. JAX must not have run anything yet."""

import math
import os
import re
import sys
import zlib
from contextlib import suppress
from pathlib import Path

from jaxdst.commands.flags import Flag, Options, UsageError
from jaxdst.errors import JaxdstError

HOST_FLAGS = [
    Flag("coordinator", "text", "To train on several hosts: HOST:PORT, where process 0 listens."),
    Flag("processes", "integer", "With --coordinator: how many processes there are."),
    Flag("process_id", "integer", "With --coordinator: which one this is, from 0. Process 0 writes the model."),
]


def use_cores(seeds: int, processes: int | None = None) -> None:
    """Makes a CPU device of each core that can have a seed, unless the user has set the number."""
    if "xla_force_host_platform_device_count" not in os.environ.get("XLA_FLAGS", ""):
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        own_seeds = math.ceil(seeds / max(1, processes or 1))
        os.environ.setdefault("JAX_NUM_CPU_DEVICES", str(max(1, min(cores, own_seeds))))
        if jax := sys.modules.get("jax"):  # It has read its variables, and it refuses this once it has run anything.
            with suppress(RuntimeError):
                jax.config.update("jax_num_cpu_devices", int(os.environ["JAX_NUM_CPU_DEVICES"]))


def join_hosts(options: Options, checkpoint: Path | None) -> None:
    """Waits for the other processes, if there are any."""
    given = [value is not None for value in (options.coordinator, options.processes, options.process_id)]
    if not any(given):
        return
    if not all(given):
        raise UsageError("--coordinator, --processes and --process_id go together")
    address = re.fullmatch(r"\S+:(\d{1,5})", options.coordinator)
    if not address or not 0 < int(address[1]) < 1 << 16:
        raise UsageError(f"--coordinator must be HOST:PORT, not {options.coordinator!r}")
    if not 0 <= options.process_id < options.processes:
        raise UsageError("--process_id must be at least 0 and less than --processes")
    os.environ.setdefault("JAX_ENABLE_PREEMPTION_SERVICE", "false")  # It would make the process ignore a kill.
    import jax

    from jaxdst.training.devices import on_each_host

    jax.distributed.initialize(
        options.coordinator,
        options.processes,
        options.process_id,
        cluster_detection_method="deactivate",
        coordinator_bind_address=options.coordinator,
    )
    if checkpoint and len(on_each_host(zlib.crc32(checkpoint.read_bytes() if checkpoint.exists() else b""))) > 1:
        raise JaxdstError(
            f"{checkpoint}: the hosts do not have the same checkpoint; copy that of process 0 to the rest"
        )
