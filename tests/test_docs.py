"""The docs' links lead somewhere, their commands parse, and the examples that need no hardware run."""

import importlib.util
import re
import shlex
import textwrap
import tomllib
from pathlib import Path

import pytest

import coarm
from coarm import commands
from coarm.cell.cell import Cell
from coarm.cell.writing import template
from coarm.cli.flags import parse
from coarm.training.settings import ReachSettings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    return [textwrap.dedent(block) for block in found]


def command_lines(block):
    """Each call of coarm, as its words."""
    calls = re.findall(r"(?:^|&&) *coarm (.*?)(?= &&|$)", block.replace("\\\n", " "), re.M)
    return [shlex.split(call, comments=True) for call in calls]


@each_page
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        names = re.findall(r"^#+ (.*)", file.read_text(), re.M) if heading else []
        assert file.exists()
        assert not heading or heading in {
            re.sub(r"[^\w -]", "", name).lower().replace(" ", "-") for name in names
        }


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


@each_page
def test_every_command_and_flag_exists(page):
    for words in (line for block in blocks(page, "sh") for line in command_lines(block)):
        (command,) = (name for name in commands.COMMANDS if words[: len(name.split())] == name.split())
        flags = [
            "0" if word in ("X", "Y", "Z") else word
            for word in words[len(command.split()) :]
            if word != "--json"
        ]
        assert callable(parse(commands.load(command), command, flags))


@pytest.mark.parametrize("page", ["first-policy.md", "cameras.md", "view.md", "export.md"])
def test_a_pages_first_commands_run(cli, reach_run, page, capfd):
    if (needed := {"view.md": "viser", "export.md": "jax2onnx"}.get(page)) and not importlib.util.find_spec(
        needed
    ):
        pytest.skip(f"needs {needed}")
    if page == "view.md":
        coarm.init()
        coarm.eval(reach_run, episodes=1, trace="trace.csv")
    for words in command_lines(blocks(page, "sh")[0]):
        brief = ["--port", 0, "--seconds", 0] * (words[0] == "view")
        assert cli(*[reach_run if word == "RUN" else word for word in words], *brief).code == 0
    if page == "export.md":
        exec(blocks(page, "python")[0], names := {})
        assert names["speeds"][0] < -0.1  # the goal lies that way round the base


@pytest.mark.parametrize(("number", "least"), [(0, 0.95), (1, 0.95), (2, None)])
def test_the_python_examples_run(tmp_path, monkeypatch, capsys, number, least):
    monkeypatch.chdir(tmp_path)
    examples = blocks("python.md", "python")
    assert len(examples) == 3
    exec(examples[number], names := {})
    assert float(capsys.readouterr().out) > least if least else names["rewards"].shape == (16,)


def test_the_example_settings_are_valid():
    settings = ReachSettings(**tomllib.loads(blocks("first-policy.md", "toml")[0]))
    assert settings.build_learner().hidden == (128, 128)
    assert ReachSettings(**tomllib.loads(blocks("consensus.md", "toml")[0])).learner["optimiser"] == "muon"


@each_page
def test_the_example_cells_are_valid(page):
    for stated in map(tomllib.loads, blocks(page, "toml")):
        if stated.keys() & Cell.model_fields.keys() - {"arm"} or isinstance(stated.get("arm"), dict):
            Cell.model_validate({"arm": {"model": "ur10e"}} | stated)


def test_the_references_are_complete():
    def keys(text):
        return re.findall(r"^(?:# )?(\w+ =|\[.*?\])", text, re.M)

    assert keys(blocks("cell.md", "toml")[-1]) == keys(template(coarm.default_cell()))
    api = (ROOT / "docs" / "api.md").read_text()
    assert [name for name in dir(coarm) if not re.search(rf"`{name}[`(]", api)] == []
