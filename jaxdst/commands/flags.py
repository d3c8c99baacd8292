"""A command's flags: reading them with absl, checking the files that they name, and listing them for --help."""

import os
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple

from absl import flags as absl_flags

from jaxdst.errors import JaxdstError
from jaxdst.files import check_writable

Kind = Literal["text", "integer", "number", "switch", "list", "repeated"]
Options = SimpleNamespace
"""Each flag's value, by its name."""

_KINDS: dict[Kind, tuple[Callable[..., Any], str]] = {
    "text": (absl_flags.DEFINE_string, "=NAME"),
    "integer": (absl_flags.DEFINE_integer, "=N"),
    "number": (absl_flags.DEFINE_float, "=X"),
    "switch": (absl_flags.DEFINE_boolean, ""),
    "list": (absl_flags.DEFINE_list, "=A,B"),
    "repeated": (absl_flags.DEFINE_multi_string, "=NAME"),
}
_HELP_INDENT, _HELP_WIDTH = 26, 100
_QUOTED_LINE = re.compile(r"""(--?\w+=)(["'])((?:(?!\2).)*)\2(?:\s+#.*)?""")


class UsageError(JaxdstError):
    """A command line that cannot be read."""


class Flag(NamedTuple):
    """`file` says that the command reads or writes what the flag names. A `positional` one needs no `--name=`."""

    name: str
    kind: Kind
    help: str
    default: Any = None
    required: bool = False
    file: Literal["input", "output"] | None = None
    positional: bool = False
    can_gzip: bool = False


_FLAGFILE = Flag("flagfile", "repeated", "More flags, one a line. Later flags override them.", file="input")


def parse(flags: Sequence[Flag], arguments: Sequence[str]) -> Options:
    """Reads a command line, and refuses an output that cannot be written or that would replace an input."""
    values, words = _read(flags, arguments)
    for flag in flags:
        if flag.positional and words:
            values[flag.name] = words.pop(0)
        if flag.kind in ("list", "repeated") and values[flag.name]:
            values[flag.name] = [item for item in values[flag.name] if item]
        if flag.file and values[flag.name]:
            values[flag.name] = _expanded(values[flag.name])
    if words:
        raise UsageError(f"{words[0]!r} is not a flag; flags are written --name=value")
    if missing := [_form(flag) for flag in flags if flag.required and values[flag.name] in (None, "", [])]:
        raise UsageError(f"{' and '.join(missing)} must be given")
    flagfiles = re.findall(r"\0--?flagfile[=\0]([^\0]+)", "\0".join(["", *arguments]))
    inputs = [(flag.name, path) for flag, path in _files(flags, values, "input")]
    inputs += [("flagfile", _expanded(path)) for path in flagfiles]
    for flag, path in _files(flags, values, "output"):
        _check_output(flag, path, inputs)
    return Options(**values)


def help_text(command: str, description: str, flags: Sequence[Flag]) -> str:
    usage = " ".join(["usage: jaxdst", command, *(_form(flag) for flag in flags if flag.required), "[FLAGS]"])
    lines = [usage, "", description.strip(), ""]
    for flag in [*flags, _FLAGFILE]:
        notes = [flag.help, "May be repeated." if flag.kind == "repeated" else ""]
        notes.append(f"Default: {flag.default}." if flag.default is not None and flag.kind != "switch" else "")
        lines += textwrap.wrap(
            " ".join(filter(None, notes)),
            _HELP_WIDTH,
            initial_indent=f"  {_form(flag)} ".ljust(_HELP_INDENT),
            subsequent_indent=" " * _HELP_INDENT,
            break_on_hyphens=False,
        )
    return "\n".join(lines)


def _read(flags: Sequence[Flag], arguments: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    """The flags' values, and the arguments that are not flags."""
    parser = absl_flags.FlagValues()
    parser.set_gnu_getopt()
    for flag in flags:
        _KINDS[flag.kind][0](flag.name, flag.default, flag.help, flag_values=parser, module_name=__name__)
    _check_given_once(flags, arguments)
    try:
        lines = [line if line in arguments else _as_meant(line) for line in parser.read_flags_from_files(arguments)]
        lines = [line for line in lines if line or line in arguments]
        for flag, value in _given(flags, lines):
            if value is None and flag.kind != "switch":
                raise UsageError(f"Missing value for flag --{flag.name}")
        words = parser(["jaxdst", *lines])[1:]
    except UnicodeError as error:
        raise UsageError(f"a flagfile is not UTF-8 text: {error}") from error
    except (absl_flags.Error, ValueError) as error:
        raise UsageError(str(error).removeprefix("ERROR:: ").removesuffix(" ?")) from error
    return parser.flag_values_dict(), words


def _as_meant(line: str) -> str:
    """absl leaves a flagfile's byte-order mark, quotes and most comments in its lines."""
    line = line.removeprefix("\ufeff")
    quoted = _QUOTED_LINE.fullmatch(line)
    return quoted[1] + quoted[3] if quoted else re.split(r"(?:^|\s)#", line, maxsplit=1)[0].strip()


def _given(flags: Sequence[Flag], arguments: Sequence[str]) -> Iterator[tuple[Flag, str | None]]:
    """Each flag among the arguments, with its value. Unlike absl, it takes no flag for the value of the one before."""
    named = {flag.name: flag for flag in flags} | {f"no{flag.name}": flag for flag in flags if flag.kind == "switch"}
    for word, following in zip(arguments, [*arguments[1:], "--"], strict=False):
        name, equals, value = word.lstrip("-").partition("=")
        if word.startswith("-") and name in named:
            yield named[name], value if equals else None if re.match(r"--|-[a-z]\w*=", following) else following


def _check_given_once(flags: Sequence[Flag], arguments: Sequence[str]) -> None:
    seen = set()
    for flag, _ in _given(flags, arguments):
        if flag.name in seen and flag.kind != "repeated":
            advice = (
                f"put commas between its values, as in --{flag.name}=a,b"
                if flag.kind == "list"
                else "it takes one value"
            )
            raise UsageError(f"--{flag.name} is given twice; {advice}")
        seen.add(flag.name)


def _form(flag: Flag) -> str:
    if flag.positional:
        return flag.name.upper()
    if flag.kind == "switch":
        return f"--[no]{flag.name}"
    return f"--{flag.name}{'=PATH' if flag.file and flag.kind != 'list' else _KINDS[flag.kind][1]}"


def _expanded(paths: Any) -> Any:
    """A shell leaves the `~` in `--name=~/file` alone."""
    if isinstance(paths, list):
        return [_expanded(path) for path in paths]
    return os.path.expanduser(paths) if paths.startswith("~/") else paths  # noqa: PTH111


def _files(flags: Sequence[Flag], values: dict[str, Any], role: str) -> Iterator[tuple[Flag, str]]:
    for flag in flags:
        if flag.file == role and (value := values[flag.name]):
            yield from ((flag, path) for path in (value if isinstance(value, list) else [value]))


def _check_output(flag: Flag, path: str, inputs: list[tuple[str, str]]) -> None:
    for other, source in inputs:
        if Path(path).is_file() and Path(source).exists() and Path(path).samefile(source):
            raise JaxdstError(f"{path}: --{flag.name} would replace the file that --{other} reads")
    check_writable(path, flag.can_gzip)
