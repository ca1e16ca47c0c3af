"""A name with HTML, a spreadsheet's formula or Matplotlib's in it stays text wherever it is written."""

import csv
import html.parser
import shutil

import numpy as np
import pytest
from piles import trained

import coarm
from coarm.vision.boards import Corners
from coarm.vision.pictures import lens_picture

NAME = r"=1+1<img src=x onerror=alert(1)>$\nope$"


def text_and_tags(page):
    parser, text, tags = html.parser.HTMLParser(), [], []
    parser.handle_data, parser.handle_starttag = (
        text.append,
        lambda _, attributes: tags.append(dict(attributes)),
    )
    parser.feed(page.read_text())
    return "".join(text), tags


def require_text(page):
    text, tags = text_and_tags(page)
    assert NAME in text
    assert not [tag for tag in tags if "onerror" in tag]


@pytest.mark.parametrize(("kind", "flag"), [("reach", "--episodes"), ("pick", "--attempts")])
def test_in_an_evaluation(cli, reach_run, tmp_path, tmp_path_factory, kind, flag):
    shutil.copytree(reach_run if kind == "reach" else trained(tmp_path_factory).run, NAME)
    shutil.copy(tmp_path / NAME / "cell.toml", f"{NAME}.toml")
    assert cli("eval", NAME, flag, 2, "--cell", f"{NAME}.toml", "--report", "page.html").code == 0
    require_text(tmp_path / "page.html")


def test_in_a_training_report_and_a_comparison(cli, reach_run, tmp_path):
    coarm.train_gym("Pendulum-v1", steps=8, out=NAME)
    require_text(tmp_path / NAME / "report.html")
    assert cli("report", NAME, reach_run, "--out", "both").code == 0
    require_text(tmp_path / "both" / "report.html")
    for file in ("runs.csv", "metrics.csv"):
        assert list(csv.reader((tmp_path / "both" / file).read_text().splitlines()))[1][0] == f"'{NAME}"


def test_in_a_calibration_picture():
    view = Corners(np.zeros((4, 3)), np.ones((4, 2)))
    assert lens_picture({NAME: view}, {NAME: 0.2}, [], (640, 480)).startswith(b"\x89PNG")
