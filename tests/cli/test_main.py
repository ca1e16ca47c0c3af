import inspect
import subprocess
import sys
import time

import pytest

import coarm
from coarm.commands import COMMANDS, function_name
from coarm.progress import breaking_silence, say


def test_help_loads_nothing_heavy():
    code = "import sys, coarm.cli.main as m; m.main(['--help'])"
    code += "; print({'jax', 'mujoco', 'cv2', 'tyro'} & set(sys.modules))"
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "train reach" in said
    assert said.endswith("set()\n")


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_is_a_function_of_the_same_name_with_help(cli, command):
    function, result = getattr(coarm, function_name(command)), cli(*command.split(), "--help")
    assert result.code == 0
    assert inspect.getdoc(function).split()[0] in result.out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("trian", "unknown command"),
        ("train", "train reach"),
        ("train raech", "Did you mean 'train reach'"),
        ("init --arm ur11", "unknown arm"),
    ],
)
def test_bad_words_exit_2(cli, words, cause):
    result = cli(*words.split(), "--json")
    assert result.code == 2
    assert cause in result.err
    assert cause in result.json["error"]


def test_init_writes_a_cell_once(cli, tmp_path):
    assert cli("init", "--arm", "UR5e", "--json").json == {"cell": "cell.toml", "arm": "ur5e"}
    assert cli("init").code == 2
    assert coarm.load_cell(tmp_path / "cell.toml").arm.model == "ur5e"


def test_a_slow_start_is_announced_unless_something_else_was(capfd):
    with breaking_silence("starting", after=0.01):
        time.sleep(0.5)
    with breaking_silence("starting", after=0.2):
        say("working")
        time.sleep(0.3)
    with breaking_silence("starting", after=60):
        pass
    assert capfd.readouterr().err == "starting\nworking\n"


def test_a_reader_that_has_gone_is_no_fault(tmp_path):
    command = [sys.executable, "-m", "coarm", "board", "--out", tmp_path / "board.png"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdout.close()
        assert "Pipe" not in process.stderr.read()
    assert process.returncode == 0
