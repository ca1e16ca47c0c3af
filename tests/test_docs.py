import re
import tomllib
from pathlib import Path

import pytest

from coarm.training.settings import ReachSettings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        text = (page.parent / target if target else page).read_bytes().decode(errors="replace")
        headings = {
            re.sub(r"[^\w -]", "", name).lower().replace(" ", "-")
            for name in re.findall(r"^#+ (.*)", text, re.M)
        }
        assert not heading or heading in headings


def test_the_example_settings_are_valid():
    assert ReachSettings(**tomllib.loads(blocks("first-policy.md", "toml")[0])).build_learner().hidden == (
        128,
        128,
    )
    assert ReachSettings(**tomllib.loads(blocks("consensus.md", "toml")[0])).learner["optimiser"] == "muon"


def test_the_example_task_is_learned(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(blocks("python.md", "python")[2], {})
    assert float(capsys.readouterr().out) > 0.95
