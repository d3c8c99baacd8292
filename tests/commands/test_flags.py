import json
import re
import shutil
from importlib import import_module
from pathlib import Path

import pytest

from jaxdst.commands import train
from jaxdst.commands.flags import parse
from jaxdst.commands.main import COMMANDS
from jaxdst.trackers.registry import SPECS, make_settings


@pytest.mark.parametrize("name", COMMANDS)
def test_help_lists_the_flags_of_that_command_only(name, succeeds):
    flags = import_module(f"jaxdst.commands.{name}").FLAGS
    shown = succeeds(name, "--nonsense", "--help")
    listed = re.findall(r"^  --(?:\[no\])?(\w+)", shown, re.MULTILINE)
    assert listed == [flag.name for flag in flags if not flag.positional] + ["flagfile"]
    assert succeeds("help", name) == shown
    assert f"\n  {name} " in succeeds()


@pytest.mark.parametrize("tracker", SPECS)
def test_each_default_in_the_help_of_train_can_be_typed_back(tracker, tmp_path):
    typed = {}
    for flag in train.FLAGS:
        if found := re.search(rf"\[.*\b{tracker}\b[\w, ]*: ([^;\]]*)", flag.help):
            typed[flag.name] = "" if flag.kind == "list" and found[1] == "none" else found[1]
    arguments = [f"--{name}={value}" for name, value in typed.items()]
    options = parse(train.FLAGS, ["--dataset=a", f"--model={tmp_path / 'm'}", *arguments])
    assert {"epochs", "learning_rate", "names"} <= set(typed)
    assert make_settings(tracker, **{name: getattr(options, name) for name in typed}) == make_settings(tracker)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("trak", "there is no command 'trak'"),
        ("track", "--dataset=PATH must be given; flag --trackfile=None: --trackfile=PATH must be given; see `jaxdst"),
        ("track DATA --trackfile=", "--trackfile=PATH must be given"),
        ("track DATA --trackfil=t", "Did you mean: trackfile"),
        ("track DATA --trackfile", "Missing value for flag --trackfile"),
        ("track DATA --trackfile=t --epochs=3", "Unknown command line flag 'epochs'"),
        ("track DATA --trackfile=t focus", "'focus' is not a flag"),
        ("track DATA --trackfile=t --tracker=lsc", "give only its --model"),
        ("track DATA --trackfile=t --tracker=focus --model=m", "not both"),
        ("track DATA --trackfile=t --model=", "--model is empty"),
        ("track DATA --trackfile=t --model=absent", "absent: there is no such model file"),
        ("track DATA --trackfile=t --max_slots=0", "max_slots must be"),
        ("track DATA --trackfile=t --flagfile=absent", "No such file or directory: 'absent'"),
        ("track DATA --trackfile=absent/t", "absent/t: cannot be written"),
        ("track DATA --trackfile=.", "it is a folder"),
        ("track --dataset=dstc2_dev --trackfile=t", "jaxdst download dstc2"),
        ("track --dataset=a\x1b[2J.jsonl --trackfile=t", r"a\x1b[2J.jsonl"),
        ("track DATA DATA --trackfile=t", "already defined as"),
        ("track DATA --trackfile=t --tracker focus --tracker baseline", "--tracker=baseline: already defined as focus"),
        ("train DATA --dev_dataset=a --dev_dataset=b --model=m", "--dev_dataset=b: already defined as ['a']"),
        ("simulate --output=s --varied --novaried", "--varied=false: already defined as True"),
        ("simulate --output=s --flagfile=/dev/null --output=t", "--output=t: already defined as s"),
        ("download --corpus=dstc8 dstc9", "already defined as dstc8"),
        ("track DATA --trackfile --max_slots=3", "--trackfile=--max_slots=3: its value is missing"),
        ("track DATA --trackfile --flagfile=/dev/null t", "its value is missing"),
        ("track DATA --trackfile=t --dataroot -tracker=focus", "its value is missing"),
        ("train --dataset --hold_out --model=m", "its value is missing"),
        ("report DATA --trackfile= --output=r", "--trackfile=PATH must be given"),
        ("simulate --output=s --flagfile", "Missing value for flag --flagfile"),
        ("simulate --output=s -- --seed=1", "'--seed=1' is not a flag"),
        ("track DATA --trackfile=newdir/", "it is a folder's name"),
        ("track DATA --trackfile=-", "give /dev/stdout"),
        ("track DATA --trackfile=t.zip", "leave out .zip"),
        ("simulate --output=s.jsonl.gz", "leave out .gz"),
        ("convert DATA --output=s.GZ", "leave out .gz"),
        ("score DATA --trackfile=t --scorefile=s.csv.gz", "leave out .gz"),
        ("track --dataset=a.jsonl,b.jsonl --trackfile=t", "only `train` takes several"),
        ("track --dataset=dstc2_traindev.tar.gz --trackfile=t", "an archive is a dataroot"),
        ("track --dataset=config/dstc2_dev.flist --trackfile=t", "the dataset is dstc2_dev,"),
        ("track --dataset=mine.jsonl.gz --trackfile=t", "unpack it first"),
        ("track --dataset=train3.half1 --trackfile=t", "DSTC1 is not among the downloads"),
        ("track --dataset=dstc3_test --trackfile=t", "jaxdst download dstc3"),
        ("score DATA --trackfile=absent", "absent: cannot be read"),
        ("show DATA --tracker=focus --dialog=x", "pizza has no dialog x"),
        ("show DATA --tracker=focus --trackfile=t", "only one of"),
        ("simulate --output=s --dialogs=many", "--dialogs=many"),
        ("simulate --output=s --dialogs=-1", "the number of dialogs must be"),
        ("simulate --output=s --novaried=1", "does not take an argument"),
        ("stream --max_conversations=0", "at least 1"),
        ("download", "CORPUS must be given"),
        ("download dstc9", "choose dstc2 or dstc3"),
        ("train --model=m", "--dataset must be given, or --simulated"),
        ("train DATA --model=absent/m", "absent/m: cannot be written"),
        ("train DATA --model=m --tracker=focus", "there is no learned tracker 'focus'"),
        ("train DATA --model=m --partitions=5", "the dynamic tracker has no setting partitions"),
        ("train DATA --model=m --learning_rate=nan", "bad value nan for learning_rate"),
        ("train DATA --model=m --seeds=0", "seeds must be"),
        ("train DATA --model=m --degraded=2", "degraded must be"),
        ("train DATA --model=m --processes=2", "go together"),
        ("train DATA --model=m --coordinator=127.0.0.1 --processes=2 --process_id=0", "HOST:PORT"),
        ("train DATA --model=m --coordinator=127.0.0.1:0 --processes=2 --process_id=0", "HOST:PORT"),
    ],
)
def test_a_bad_command_line_gets_one_line(arguments, cause, refusal, pizza):
    assert cause in refusal(*(f"--dataset={pizza}" if word == "DATA" else word for word in arguments.split()))


@pytest.mark.parametrize(
    "arguments",
    [
        "convert --dataset=mine.jsonl --output=./mine.jsonl",
        "convert --dataset=mine.jsonl --output=link",
        "track --dataset=DATA --model=mine.jsonl --trackfile=mine.jsonl",
        "score --dataset=DATA --trackfile=mine.jsonl --scorefile=mine.jsonl",
        "report --dataset=DATA --trackfile=other --trackfile=mine.jsonl --output=mine.jsonl",
        "simulate --ontology=mine.jsonl --output=mine.jsonl",
        "simulate --ontology=mine.jsonl#order --output=mine.jsonl",
        "simulate --flagfile=my.flags --output=my.flags",
        "simulate --flagfile my.flags --output my.flags",
        "train --dataset=DATA,mine.jsonl --model=mine.jsonl",
        "train --dataset=DATA --init_model=mine.jsonl --model=mine.jsonl",
    ],
)
def test_an_output_never_replaces_an_input(arguments, refusal, pizza):
    shutil.copy(pizza, "mine.jsonl")
    Path("link").symlink_to("mine.jsonl")
    Path("my.flags").write_text("--seed=1")
    assert "would replace the file that" in refusal(*(word.replace("DATA", str(pizza)) for word in arguments.split()))


@pytest.mark.parametrize("first_line", ["# three dialogs", "--seed=0", ""])
def test_later_flags_override_a_flagfile_however_it_was_saved(first_line, succeeds):
    lines = [first_line, "--dialogs=3 ", "", "  # where", "--output=my file.jsonl", "--seed=5"]
    Path("my.flags").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    succeeds("simulate", "--dialogs=9", "--flagfile=my.flags", "--seed", "7")
    dialogs = Path("my file.jsonl").read_bytes().splitlines()[1:]
    assert [json.loads(line)["id"] for line in dialogs] == ["sim-7-0", "sim-7-1", "sim-7-2"]


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("--output=a.jsonl  # where", "a.jsonl"),
        ("--output=a#1.jsonl", "a#1.jsonl"),
        ('--output="a #1.jsonl" # "where"', "a #1.jsonl"),
        ("--output='a b.jsonl'", "a b.jsonl"),
        ("--output=ann's.jsonl", "ann's.jsonl"),
    ],
)
def test_a_flagfile_s_comments_and_quotes_are_no_part_of_a_value(line, name, succeeds, tmp_path):
    Path("my.flags").write_text(f"--dialogs=1 # one\n--varied # too\n{line}\n")
    succeeds("simulate", "--flagfile=my.flags")
    assert {path.name for path in tmp_path.iterdir()} == {"my.flags", name}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("--output\n--seed=3", "its value is missing"),
        ("--seed 3", "Unknown command line flag 'seed 3'"),
        ("seed=3", "'seed=3' is not a flag"),
        ("--seed=1 --dialogs=2", "--seed=1 --dialogs=2: invalid literal"),
    ],
)
def test_a_flagfile_s_mistake_is_refused_even_if_it_is_overridden(text, cause, refusal):
    Path("my.flags").write_text(text)
    assert cause in refusal("simulate", "--flagfile=my.flags", "--output=s", "--seed=4")


def test_what_follows_a_flagfile_can_undo_it_and_is_taken_as_typed(tmp_path):
    (tmp_path / "inner.flags").write_text("--ensemble\n--dev_dataset=a,b\n--seeds=2")
    (tmp_path / "my.flags").write_text(f"--flagfile={tmp_path / 'inner.flags'}\n--model={tmp_path / 'm'}\n--seeds=3")
    typed = ["--noensemble", "--dev_dataset=", "--ontology='a' #1", "--first_seed", "-1"]
    options = parse(train.FLAGS, [f"--flagfile={tmp_path / 'my.flags'}", *typed])
    assert (options.ensemble, options.dev_dataset, options.seeds) == (False, [], 3)
    assert (options.ontology, options.first_seed) == ("'a' #1", -1)


@pytest.mark.parametrize("name", ["focus", "baseline", "bundled"])
def test_a_real_file_comes_before_a_built_in_model(name, refusal, succeeds, pizza):
    Path(name).write_text("not a model")
    assert f"{name}: not a jaxdst model" in refusal("track", f"--dataset={pizza}", f"--model={name}", "--trackfile=t")
    assert "not a jaxdst model" in refusal("train", f"--dataset={pizza}", f"--init_model={name}", "--model=m")
    succeeds("track", f"--dataset={pizza}", "--tracker=focus", "--trackfile=t.json.gz")


def test_a_flagfile_that_is_not_text_is_named(refusal):
    Path("my.flags").write_bytes("--seed=1".encode("utf-16"))
    assert "a flagfile is not UTF-8 text" in refusal("simulate", "--flagfile=my.flags")


def test_a_tilde_is_the_home_folder(succeeds, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    succeeds("simulate", "--dialogs=1", "--output=~/one.jsonl")
    assert (tmp_path / "one.jsonl").exists()


@pytest.mark.parametrize(
    "flagfile", sorted(Path(__file__).parents[2].glob("launch/*.flags")), ids=lambda path: path.stem
)
def test_each_launch_flagfile_holds_valid_settings(flagfile, tmp_path, monkeypatch):
    monkeypatch.chdir(flagfile.parents[1])
    options = vars(parse(train.FLAGS, [f"--flagfile={flagfile}", "--dataset=a", f"--model={tmp_path / 'm'}"]))
    fields = {name for kind in SPECS.values() for name in kind.settings.__struct_fields__}
    settings = make_settings(**{name: options[name] for name in fields if options.get(name) is not None})
    assert settings.tracker in flagfile.stem.split("_") or flagfile.stem in ("bundled", "simulated")
    assert not options["dataroot"]
