import io
import os
import sys
from typing import NamedTuple
from unittest import mock

import pytest

import jaxdst
from jaxdst.commands.main import run

PIZZA = {"informable": {"size": ["small", "large"], "topping": ["ham", "olive", "onion"]}, "requestable": ["price"]}


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def pizza(tmp_path_factory):
    """A plain file of 40 dialogs."""
    path = tmp_path_factory.mktemp("data") / "pizza.jsonl"
    jaxdst.write_plain(path, jaxdst.simulate(PIZZA, 40))
    return path


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with mock.patch.dict(os.environ):
            return Result(run(arguments), *capsys.readouterr())

    return command


@pytest.fixture
def succeeds(command):
    def succeeds(*arguments, **options):
        status, out, err = command(*arguments, **options)
        assert (status, err) == (0, "")
        return out

    return succeeds


@pytest.fixture
def refusal(command, tmp_path):
    """The one line that a command line fails with. It must leave the folder as it was."""

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def refusal(*arguments):
        before = contents()
        status, out, err = command(*arguments)
        assert status in (1, 2)
        assert (out, err.count("\n")) == ("", 1)
        assert contents() == before
        return err

    return refusal
