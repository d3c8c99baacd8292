import gzip
import subprocess
import sys
import tarfile

import pytest

from jaxdst.corpora import archive
from jaxdst.corpora.corpus import Corpus, read
from jaxdst.corpora.ontology_file import read_ontology
from jaxdst.dialog.ontology import Ontology
from jaxdst.dialog.turns import Dialog, Turn
from jaxdst.limits import MAX_ARCHIVE_BYTES, MAX_DIALOG_BYTES
from tests.corpora.samples import ONTOLOGY, as_bytes, dstc1_files, dstc2_files, packed, refusal, unpacked

LIST = "scripts/config/dstc2_dev.flist"
LOG = "data/day1/call-a/log.json"


def ids(corpus):
    return [dialog.id for dialog in corpus]


def test_every_form_of_dataroot_gives_the_same_dialogs_in_list_order(tmp_path, monkeypatch):
    root = unpacked(tmp_path / "my corpora [1]" / "dstc 2", dstc2_files())
    expected = list(read("dstc2_dev", root))
    assert [dialog.id for dialog in expected] == ["call-b", "call-a"]
    (tmp_path / "archives").mkdir()
    repacked = {f"./dstc2/{name}": content for name, content in dstc2_files().items()}
    repacked["./dstc2/scripts/config/._dstc2_dev.flist"] = b"\0\5"
    (tmp_path / "link").symlink_to(root / "data")
    monkeypatch.chdir(root / "data")
    for dataroot in [
        f"{root}/",
        root / "data",
        ".",
        tmp_path / "link",
        root.parent,
        packed(tmp_path / "archives" / "dstc2.tar.gz", dstc2_files()),
        tmp_path / "archives",
        packed(tmp_path / "re packed.tgz", repacked),
    ]:
        corpus = read("dstc2_dev", dataroot)
        assert (corpus.name, corpus.kind, corpus.ontology) == ("dstc2_dev", "dstc2", Ontology.from_dict(ONTOLOGY))
        assert list(corpus) == list(corpus) == expected


def test_dstc1_is_recognised_from_its_files(tmp_path):
    files = dstc1_files([], dataset="mine")
    root = unpacked(tmp_path / "root", files)
    for dataroot in (root, root / "set", packed(tmp_path / "a.tar.gz", files)):
        corpus = read("mine", [unpacked(tmp_path / "other", dstc2_files()), dataroot])
        assert (corpus.kind, corpus.ontology, list(corpus)) == ("dstc1", None, [Dialog("call", (), ())])


def test_an_archive_is_read_once_and_again_when_it_changes(tmp_path, monkeypatch):
    path = packed(tmp_path / "a.tar.gz", dstc2_files() | dstc2_files("dstc2_train"))
    passes, scan = [], archive._corpus_files
    monkeypatch.setattr(archive, "_corpus_files", lambda path: passes.append(path) or scan(path))
    assert ids(read("dstc2_dev", path)) == ids(read("dstc2_train", path))
    assert passes == [path]
    assert list(tmp_path.iterdir()) == [path]
    packed(path, dstc2_files(calls=["new/one"]))
    assert ids(read("dstc2_dev", path)) == ["one"]


def test_each_challenge_gets_its_own_ontology_from_any_root(tmp_path):
    tourist = {"informable": {"type": ["pub"]}}
    tests = unpacked(tmp_path / "tests", dstc2_files("dstc2_test", None) | dstc2_files("dstc3_test", None))
    seed = unpacked(
        tmp_path / "seed", dstc2_files("dstc3_seed", None) | {"scripts/config/ontology_dstc3.json": tourist}
    )
    roots = [tests, seed, packed(tmp_path / "traindev.tar.gz", dstc2_files())]
    assert list(read("dstc2_test", roots).ontology.slots) == ["food", "area"]
    assert list(read("dstc3_test", roots).ontology.slots) == ["type"]
    assert read("dstc2_test", [tests, seed]).ontology is None


def test_a_list_of_ones_own_uses_the_ontology_beside_it(tmp_path):
    root = unpacked(tmp_path, dstc2_files("mine", "ontology_pubs.json"))
    assert read("mine", root).ontology == Ontology.from_dict(ONTOLOGY)
    other = unpacked(root, {"scripts/config/ontology_taxis.json": {"to": []}}) / "scripts/config/ontology_taxis.json"
    assert "ontology_pubs.json or ontology_taxis.json" in refusal(lambda: read("mine", root))
    assert (
        read("mine", root, other).ontology == read("mine", root, Ontology({"to": []})).ontology == Ontology({"to": []})
    )


def test_without_a_dataroot_the_cache_is_used(tmp_path, monkeypatch):
    monkeypatch.setenv("JAXDST_CACHE", str(tmp_path))
    unpacked(tmp_path / "corpora" / ".half-done", dstc2_files())
    assert "jaxdst download dstc2" in refusal(lambda: read("dstc2_dev"))
    unpacked(tmp_path / "corpora" / "dstc2_traindev", dstc2_files())
    assert ids(read("dstc2_dev")) == ["call-b", "call-a"]


def test_what_cannot_be_found_is_named(tmp_path):
    roots = [unpacked(tmp_path / "a", dstc2_files()), packed(tmp_path / "b.tar.gz", dstc1_files([]))]
    assert "there are dstc2_dev, train3.half1" in refusal(lambda: read("dstc2_deb", roots))
    assert "typo does not exist" in refusal(lambda: read("dstc2_dev", [*roots, tmp_path / "typo"]))
    (tmp_path / "c" / "empty").mkdir(parents=True)
    assert "holds no DSTC corpus" in refusal(lambda: read("dstc2_dev", tmp_path / "c" / "empty"))
    assert "is a dataroot" in refusal(lambda: read(roots[0]))
    assert "gone.jsonl: cannot be read" in refusal(lambda: read("gone.jsonl"))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffday1/call-b\r\nday1/call-a\r\n",
        "\n day1/call-b \t\n\n\nday1/call-a",
        "day1/call-b/\n./day1//call-a/ \n",
        "day1\\call-b\nday1\\call-a\\\n",
    ],
)
def test_a_list_as_people_save_it(tmp_path, text):
    files = dstc2_files() | {LIST: text}
    for root in (unpacked(tmp_path / "root", files), packed(tmp_path / "a.tar.gz", files)):
        assert ids(read("dstc2_dev", root)) == ["call-b", "call-a"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"../outside", "line 2: '../outside' reaches outside"),
        (b"day1/../../outside", "reaches outside"),
        (b"..\\outside", "reaches outside"),
        (b"/outside", "reaches outside"),
        (b"C:/outside", "reaches outside"),
        (b"day1/call-b/", "already listed on line 1"),
        (b"caf\xe9", "not UTF-8"),
    ],
)
def test_a_bad_list(tmp_path, line, cause):
    root = unpacked(tmp_path, dstc2_files() | {LIST: b"day1/call-b\n" + line})
    message = refusal(lambda: read("dstc2_dev", root))
    assert LIST in message
    assert cause in message


def test_a_listed_call_that_is_absent(tmp_path):
    files = dstc2_files()
    del files[LOG]
    for root in (unpacked(tmp_path / "root", files), packed(tmp_path / "a.tar.gz", files)):
        dialogs = read("dstc2_dev", root).dialogs()
        assert next(dialogs).id == "call-b"
        assert f"{LOG}: dialog call-a: the file is absent" in refusal(dialogs.__next__)


def test_links_may_move_the_data_folder_but_not_leave_it(tmp_path):
    root = unpacked(tmp_path / "root", dstc2_files())
    (root / "data").rename(tmp_path / "disk")
    (root / "data").symlink_to(tmp_path / "disk")
    assert ids(read("dstc2_dev", root)) == ["call-b", "call-a"]
    (root / "data/day1/call-a").rename(tmp_path / "outside")
    (root / "data/day1/call-a").symlink_to(tmp_path / "outside")
    assert "reaches outside" in refusal(lambda: list(read("dstc2_dev", root)))


def test_nothing_in_an_archive_reaches_outside(tmp_path):
    files = dstc2_files()
    escaping = packed(tmp_path / "a.tar.gz", files | {"../escaped.json": {}})
    assert "reaches outside" in refusal(lambda: read("dstc2_dev", escaping))
    link = tarfile.TarInfo(LOG)
    link.type, link.linkname = tarfile.SYMTYPE, str(unpacked(tmp_path, {"log.json": files.pop(LOG)}) / "log.json")
    assert "absent" in refusal(lambda: list(read("dstc2_dev", packed(tmp_path / "b.tar.gz", files, link))))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:-4],
        lambda data: data[:-8] + bytes(4) + data[-4:],
        lambda data: data[:300] + bytes(40) + data[340:],
        lambda data: b"",
        lambda data: b"<html>Not found</html>",
    ],
)
def test_a_damaged_archive(tmp_path, damage):
    path = packed(tmp_path / "a.tar.gz", dstc2_files())
    path.write_bytes(damage(path.read_bytes()))
    assert f"{path}: truncated, damaged" in refusal(lambda: read("dstc2_dev", path))


@pytest.mark.parametrize(
    ("name", "kind", "size"),
    [
        (LOG, tarfile.REGTYPE, MAX_DIALOG_BYTES + 1),
        ("audio.wav", tarfile.REGTYPE, MAX_ARCHIVE_BYTES + 1),
        ("name", tarfile.GNUTYPE_LONGNAME, MAX_DIALOG_BYTES + 1),
    ],
)
def test_an_oversized_member_is_refused_from_its_header(tmp_path, name, kind, size):
    member = tarfile.TarInfo(name)
    member.type, member.size = kind, size
    (tmp_path / "a.tar.gz").write_bytes(gzip.compress(member.tobuf()))
    assert "over the limit" in refusal(lambda: read("dstc2_dev", tmp_path / "a.tar.gz"))


def test_too_many_members(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_ARCHIVE_MEMBERS", 3)
    assert "3 members" in refusal(lambda: read("dstc2_dev", packed(tmp_path / "a.tar.gz", dstc2_files())))


def test_an_ontology_file(tmp_path):
    path = tmp_path / "slots.json"
    path.write_bytes(b"\xef\xbb\xbf" + as_bytes(ONTOLOGY | {"note": 1}).replace(b"\n", b"\r\n"))
    assert read_ontology(path) == Ontology.from_dict(ONTOLOGY)
    for content, cause in [
        ('{"food": ["thai"', "truncated"),
        ('{"food": "thai"}', "the values of 'food' must be a list"),
        ("[]", "expected an ontology, not list"),
        ('{"food": ' + "[" * 100_000, "nested"),
    ]:
        path.write_text(content)
        message = refusal(lambda: read_ontology(path))
        assert message.startswith(str(path))
        assert cause in message
    assert "cannot be read" in refusal(lambda: read_ontology(tmp_path))


def test_dialogs_in_memory_can_be_read_again():
    dialog = Dialog("a", [Turn("hello()")])
    corpus = Corpus.of(iter([dialog]))
    assert list(corpus) == list(corpus.dialogs()) == [dialog]
    assert (corpus.name, corpus.kind, corpus.ontology) == ("dialogs", "plain", None)


def test_reading_imports_nothing_slow(tmp_path):
    root = unpacked(tmp_path, dstc2_files())
    program = (
        "import sys; from jaxdst.corpora import converters, corpus, download;"
        "list(corpus.read('dstc2_dev', sys.argv[1]));"
        "print(sorted({'jax', 'numpy', 'rich', 'pooch'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, root], text=True) == "[]\n"
