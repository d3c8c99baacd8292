"""A command's flags: reading them with absl, checking the files that they name, and listing them for --help."""

import os
import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple

from absl import flags as absl_flags

from jaxdst.errors import JaxdstError
from jaxdst.files import check_writable

Kind = Literal["text", "integer", "number", "switch", "list", "repeated"]
Options = SimpleNamespace
"""Each flag's value, by its name."""

_VALUE_FORMS: dict[Kind, str] = {"text": "NAME", "integer": "N", "number": "X", "list": "A,B", "repeated": "NAME"}
_PARSERS = {"integer": absl_flags.IntegerParser, "number": absl_flags.FloatParser, "list": absl_flags.ListParser}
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
    try:
        # What was typed is read alone first: a flag may override a flagfile's, but may not be typed twice.
        parsed = typed = _read(_WithoutFlagfiles(), [*flags, _FLAGFILE], arguments, allow_overwrite=False)
        if typed.flagfile:
            parsed = _read(absl_flags.FlagValues(), flags, _with_flagfiles(arguments), allow_overwrite=True)
        for flag in flags:
            if flag.required:
                absl_flags.register_validator(flag.name, _is_given, f"{_form(flag)} must be given", parsed)
        parsed.validate_all_flags()
    except UnicodeError as error:
        raise UsageError(f"a flagfile is not UTF-8 text: {error}") from error
    except (absl_flags.Error, ValueError) as error:
        raise UsageError(str(error).removeprefix("ERROR:: ").removesuffix(" ?").replace("\n", "; ")) from error
    values = {flag.name: _tidied(flag, parsed[flag.name].value) for flag in flags}
    inputs = list(_files([*flags, _FLAGFILE], values | {"flagfile": _tidied(_FLAGFILE, typed.flagfile)}, "input"))
    for flag, path in _files(flags, values, "output"):
        _check_output(flag, path, inputs)
    return Options(**values)


def peek(flag: Flag, arguments: Sequence[str]) -> Any:
    """One flag's value, before the others are known. Whatever is wrong with a command line is left to `parse`."""
    values = absl_flags.FlagValues()
    values.set_gnu_getopt()
    values[flag.name] = _absl_flag(flag, allow_overwrite=True)
    with suppress(absl_flags.Error, ValueError):
        values(["jaxdst", *_with_flagfiles(arguments)], known_only=True)
    return _tidied(flag, values[flag.name].value)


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


class _WithoutFlagfiles(absl_flags.FlagValues):
    """Takes --flagfile as a flag like any other."""

    def read_flags_from_files(self, argv: Sequence[str], force_gnu: bool = True) -> list[str]:
        return list(argv)


class _Value(absl_flags.ArgumentParser):
    """absl gives a flag that lacks its value the next argument, even if that is a flag."""

    def __init__(self, parser: absl_flags.ArgumentParser) -> None:
        self._parser = parser

    def parse(self, argument: Any) -> Any:
        if re.match(r"--|-[a-z]\w*=", str(argument)):
            raise ValueError("its value is missing, or looks like a flag")
        return self._parser.parse(argument)


def _absl_flag(flag: Flag, allow_overwrite: bool) -> absl_flags.Flag:
    if flag.kind == "switch":
        return absl_flags.BooleanFlag(flag.name, flag.default, flag.help, allow_overwrite=allow_overwrite)
    define = absl_flags.MultiFlag if flag.kind == "repeated" else absl_flags.Flag
    parser = _Value(_PARSERS.get(flag.kind, absl_flags.ArgumentParser)())
    return define(parser, None, flag.name, flag.default, flag.help, allow_overwrite=allow_overwrite)


def _read(
    values: absl_flags.FlagValues, flags: Sequence[Flag], arguments: Sequence[str], allow_overwrite: bool
) -> absl_flags.FlagValues:
    values.set_gnu_getopt()
    for flag in flags:
        values[flag.name] = _absl_flag(flag, allow_overwrite)
    _, *words = values(["jaxdst", *arguments])
    for flag in flags:
        if flag.positional and words:
            values[flag.name].parse(words.pop(0))
    if words:
        raise UsageError(f"{words[0]!r} is not a flag; flags are written --name=value")
    return values


def _with_flagfiles(arguments: Sequence[str]) -> list[str]:
    lines = absl_flags.FlagValues().read_flags_from_files(arguments)
    return [line if line in arguments else _as_meant(line) for line in lines if line in arguments or _as_meant(line)]


def _as_meant(line: str) -> str:
    """absl leaves a flagfile's byte-order mark, quotes and most comments in its lines."""
    line = line.removeprefix("\ufeff")
    quoted = _QUOTED_LINE.fullmatch(line)
    return quoted[1] + quoted[3] if quoted else re.split(r"(?:^|\s)#", line, maxsplit=1)[0].strip()


def _is_given(value: Any) -> bool:
    return any(value) if isinstance(value, list) else value not in (None, "")


def _form(flag: Flag) -> str:
    if flag.positional:
        return flag.name.upper()
    if flag.kind == "switch":
        return f"--[no]{flag.name}"
    return f"--{flag.name}={'PATH' if flag.file and flag.kind != 'list' else _VALUE_FORMS[flag.kind]}"


def _tidied(flag: Flag, value: Any) -> Any:
    """Drops a list's empty items, and expands the `~` in `--name=~/file`, which a shell leaves alone."""
    if isinstance(value, list):
        return [_tidied(flag, item) for item in value if item]
    return os.path.expanduser(value) if flag.file and value and value.startswith("~/") else value  # noqa: PTH111


def _files(flags: Sequence[Flag], values: dict[str, Any], role: str) -> Iterator[tuple[Flag, str]]:
    for flag in flags:
        if flag.file == role and (value := values[flag.name]):
            yield from ((flag, path) for path in (value if isinstance(value, list) else [value]))


def _check_output(flag: Flag, path: str, inputs: list[tuple[Flag, str]]) -> None:
    for other, source in inputs:
        read = Path(source if Path(source).exists() else source.rsplit("#", 1)[0])  # An ontology's FILE#NAME
        if Path(path).is_file() and read.exists() and Path(path).samefile(read):
            raise JaxdstError(f"{path}: --{flag.name} would replace the file that --{other.name} reads")
    check_writable(path, flag.can_gzip)
