import fcntl
import os
import resource
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE

import pytest

from jaxdst.errors import JaxdstError
from jaxdst.files import atomic_write, cache_folder, check_writable, scratch_folder, temporary_file

NAMED_DRAFTS = "os.__dict__.pop('O_TMPFILE')"


@pytest.fixture(params=["unnamed drafts", "named drafts"])
def either_draft(request, monkeypatch):
    """NFS and macOS have no files without a name."""
    if request.param == "named drafts":
        monkeypatch.delattr(os, "O_TMPFILE")


def write(path, data=b"new"):
    with atomic_write(path) as file:
        file.write(data)


@contextmanager
def room_for(size):
    """Like a full disk, the limit takes a part of a write and then refuses the rest."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def paused_in(block, folder, setup=""):
    """A process that waits inside `with block`. It is killed afterwards."""
    code = f"import os, pathlib\nfrom jaxdst.files import *\n{setup}\nwith {block}:\n  print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code], cwd=folder, stdin=PIPE, stdout=PIPE) as process:
        assert process.stdout.readline() == b"\n"
        yield process
        process.kill()


def test_a_failed_write_keeps_the_old_file_and_leaves_no_draft(tmp_path, either_draft):
    path = tmp_path / "out"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")


def test_a_replaced_file_keeps_its_mode_and_its_link(tmp_path, either_draft):
    path, link = tmp_path / "out", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    with atomic_write(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), path.read_bytes(), path.stat().st_mode & 0o777) == (True, b"new", 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with atomic_write(tmp_path / "pipe") as file:
            file.write(b"new")
        assert reader.read() == b"new"


def test_an_unwritable_path_is_found_early(tmp_path):
    check_writable(tmp_path / "out")
    assert list(tmp_path.iterdir()) == []
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "input").touch()
    with (tmp_path / "input").open() as read_only:
        descriptors = [f"/dev/fd/{read_only.fileno()}", "/dev/fd/999999"]
        for path in (tmp_path, tmp_path / "missing" / "out", tmp_path / "loop", tmp_path / ("x" * 300), *descriptors):
            with pytest.raises(JaxdstError, match=f"^{path}: cannot be written"):
                check_writable(path)


def test_a_new_file_has_the_usual_mode(tmp_path, either_draft):
    (tmp_path / "usual").touch()
    write(tmp_path / "out")
    assert len({path.stat().st_mode for path in tmp_path.iterdir()}) == 1


@pytest.mark.parametrize("mode", ["ab", "wb"])
@pytest.mark.parametrize("folder", ["/dev/fd", "/proc/self/fd", "/proc/thread-self/fd", "/dev/../dev/fd/", "fds"])
def test_a_descriptor_is_added_to_by_any_name(folder, mode, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("fds").symlink_to("/dev/fd")
    with Path("log").open(mode, buffering=0) as log:
        log.write(b"before ")
        Path("link").symlink_to(f"{folder}/{log.fileno()}")
        Path("link to link").symlink_to("link")
        for path in (f"{folder}/{log.fileno()}", "link to link"):
            check_writable(path)
            write(path, b"new ")
        log.write(b"after")
    assert Path("log").read_bytes() == b"before new new after"


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/stderr", "log"])
def test_what_is_printed_around_an_output_keeps_its_place(name, tmp_path):
    code = f"""
from jaxdst.files import atomic_write
print("before")
with atomic_write({name!r}) as file:
    file.write(b"new ")
print("after")"""
    (tmp_path / "log").write_text("old ")
    with (tmp_path / "log").open("a") as log:
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, stdout=log, stderr=log, check=True)
    assert (tmp_path / "log").read_text() == "old before\nnew after\n"


def test_another_process_s_descriptor_is_added_to(tmp_path):
    (tmp_path / "log").write_text("old ")
    with paused_in("open('log', 'a') as log", tmp_path) as process:
        write(f"/proc/{process.pid}/fd/3")
    assert (tmp_path / "log").read_text() == "old new"


def test_a_non_blocking_socket_gets_everything():
    ours, theirs = socket.socketpair()
    ours.setblocking(False)
    with theirs, theirs.makefile("rb") as reader, ThreadPoolExecutor() as pool, ours:
        received = pool.submit(reader.read)
        write(f"/dev/fd/{ours.fileno()}", bytes(1 << 23))
        ours.close()
        assert len(received.result()) == 1 << 23


def test_a_kill_leaves_no_draft(tmp_path):
    with paused_in("atomic_write('out')", tmp_path):
        pass
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("block", ["atomic_write('lost')", "scratch_folder(pathlib.Path())"])
def test_the_next_write_removes_what_a_kill_left_and_nothing_else(block, tmp_path):
    (tmp_path / ".jaxdst-notes.tmp").touch()
    with paused_in(block, tmp_path, NAMED_DRAFTS):
        in_use = set(tmp_path.iterdir())
        with paused_in(block, tmp_path, NAMED_DRAFTS):
            pass
        assert set(tmp_path.iterdir()) > in_use
        write(tmp_path / "out")
        assert set(tmp_path.iterdir()) == in_use | {tmp_path / "out"}


def test_a_scratch_folder_is_not_used_if_it_was_taken_for_abandoned(tmp_path, monkeypatch):
    def removed_before_the_lock(file, _):
        monkeypatch.undo()
        Path(file.name).unlink()

    monkeypatch.setattr(fcntl, "flock", removed_before_the_lock)
    with scratch_folder(tmp_path) as folder:
        assert set(tmp_path.iterdir()) == {folder, folder.with_suffix(".tmp")}
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("size", [2000, 200_000])
def test_a_full_disk_names_the_file_and_keeps_the_old_one(size, tmp_path, either_draft):
    path = tmp_path / "out"
    path.write_bytes(b"old")
    with pytest.raises(JaxdstError, match=f"^{path}: cannot be written: File too large$"), room_for(1000):
        write(path, bytes(size))
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")


def test_an_output_is_not_blamed_for_an_input(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"), atomic_write(tmp_path / "out"):
        (tmp_path / "absent").read_bytes()


def test_a_temporary_file_has_no_name_but_a_full_disk_gives_its_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with temporary_file() as file:
        file.write(b"rows")
        assert (os.pread(file.fileno(), 9, 0), list(tmp_path.iterdir())) == (b"rows", [])
        message = f"^a temporary file in {tmp_path}: cannot be written: File too large; TMPDIR moves it$"
        with pytest.raises(JaxdstError, match=message), room_for(1000):
            file.write(bytes(2000))


def test_the_cache_can_be_moved(tmp_path, monkeypatch):
    monkeypatch.setenv("JAXDST_CACHE", str(tmp_path))
    assert cache_folder() == tmp_path
    monkeypatch.delenv("JAXDST_CACHE")
    assert "jaxdst" in cache_folder().parts
