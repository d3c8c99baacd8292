"""Picks the command, and turns whatever the user or the system can cause into one line and an exit status."""

import errno
import gc
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

from jaxdst import __version__
from jaxdst.commands import flags
from jaxdst.errors import JaxdstError

COMMANDS = {
    "demo": "simulate dialogs, train a tracker and watch it work",
    "download": "fetch the DSTC2 or DSTC3 corpus",
    "train": "train or fine-tune a tracker",
    "grid": "train and compare every combination of some settings",
    "track": "write a dataset's track file",
    "score": "score a track file",
    "compare": "compare groups of runs, counting their seeds",
    "report": "compare track files on one HTML page",
    "show": "print one dialog with its beliefs",
    "stream": "track live conversations, one JSON turn a line",
    "convert": "write a DSTC dataset as a plain file",
    "simulate": "write simulated dialogs as a plain file",
}
FAILED, MISUSED, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141
_HELP_FLAGS = {"--help", "-help", "-h"}
_NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


def main() -> NoReturn:
    """Runs a command as the whole of this process."""
    gc.set_threshold(200_000)  # Reading and importing make many objects and few cycles.
    for number in (signal.SIGINT, signal.SIGTERM):  # A plain kill, too, tidies up and says how to resume.
        signal.signal(number, _interrupt)
    sys.unraisablehook = _report_unraisable
    warnings.formatwarning = lambda message, *place, **line: f"Warning: {message}\n"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # On failure, a normal exit would wait for other hosts, flush a closed pipe, or free what XLA is still compiling.
    try:
        if status := run(sys.argv[1:]):
            os._exit(status)
    except KeyboardInterrupt as interrupt:
        os._exit(_fail("; ".join(["jaxdst: interrupted", *getattr(interrupt, "__notes__", ())]), INTERRUPTED))
    gc.freeze()  # Spares the exit a search of all that is loaded.
    sys.exit()


def run(arguments: Sequence[str]) -> int:
    """Runs a command line, and returns its exit status."""
    prefix = f"jaxdst {arguments[0]}" if arguments and arguments[0] in COMMANDS else "jaxdst"
    try:
        _dispatch(arguments)
        sys.stdout.flush()
    except flags.UsageError as error:
        return _fail(f"{prefix}: {error}; see `{prefix} --help`", MISUSED)
    except JaxdstError as error:
        return _fail(f"{prefix}: {error}", FAILED)
    except BrokenPipeError:
        return PIPE_CLOSED
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        if not place and error.errno in _NO_ROOM:  # Every other file that is written names itself.
            place = "standard output: cannot be written: "
        return _fail(f"{prefix}: {place}{error.strerror or error}", FAILED)
    except MemoryError:
        return _fail(f"{prefix}: out of memory", FAILED)
    return 0


def _dispatch(arguments: Sequence[str]) -> None:
    name, *rest = arguments or ["--help"]
    if name == "help" and rest:
        name, rest = rest[0], ["--help"]
    if name == "--version":
        print(f"jaxdst {__version__}")
    elif name == "help" or name in _HELP_FLAGS:
        print(_overview())
    elif name not in COMMANDS:
        raise flags.UsageError(f"there is no command {name!r}: choose from {', '.join(COMMANDS)}")
    else:
        _import_plugins(rest)
        command = import_module(f"jaxdst.commands.{name}")
        if _HELP_FLAGS.isdisjoint(rest):
            command.run(flags.parse(command.FLAGS, rest))
        else:
            print(flags.help_text(name, command.__doc__ or "", command.FLAGS))


def _import_plugins(arguments: Sequence[str]) -> None:
    """They come first, since their trackers' settings are flags."""
    from jaxdst.commands.common import PLUGIN, use_compilation_cache

    for plugin in flags.peek(PLUGIN, arguments) or ():
        from jaxdst.commands.plugins import import_plugin

        use_compilation_cache()
        import_plugin(plugin)


def _overview() -> str:
    commands = [f"  {name:10}{purpose}" for name, purpose in COMMANDS.items()]
    usage = "usage: jaxdst COMMAND [FLAGS] | jaxdst COMMAND --help | jaxdst --version"
    return "\n".join([usage, "", "Dialog state tracking in JAX.", "", *commands])


def _fail(message: str, status: int) -> int:
    from jaxdst.reports.text import printable

    with suppress(OSError):
        sys.stdout.flush()
    with suppress(OSError):
        print(printable(message), file=sys.stderr, flush=True)
    return status


def _interrupt(number: int, frame: object) -> NoReturn:
    """An interrupt is lost if it lands in a finaliser or some of JAX's native code, so it is repeated."""
    again = threading.Timer(1.0, os.kill, [os.getpid(), signal.SIGTERM])
    again.daemon = True
    again.start()
    raise KeyboardInterrupt


def _report_unraisable(unraisable: Any) -> None:
    if unraisable.exc_type is not KeyboardInterrupt:
        sys.__unraisablehook__(unraisable)
