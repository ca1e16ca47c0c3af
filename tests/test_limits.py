"""Just past each stated limit. benchmarks/input_limits.py also tries each limit itself, under caps."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from limits import LIMITS
from piles import trained


@pytest.mark.parametrize("name", LIMITS)
def test_one_more_is_refused_with_the_limit(cli, reach_run, tmp_path_factory, name):
    most, words = LIMITS[name]
    result = cli(*words(most + 1, SimpleNamespace(reach=reach_run, pick=trained(tmp_path_factory).run)))
    assert result.code == 2
    assert re.search(rf"\b({most}|{most:,}|{most / 10**6:g} (MB|megapixels))\b", result.err)
    assert not Path("runs").exists()


def test_the_docs_state_these_limits():
    page = (Path(__file__).parents[1] / "docs" / "input-limits.md").read_text()
    stated = {
        name: int(most.replace(",", "")) for name, most in re.findall(r"^\| (.+?) \| ([\d,]+) \|", page, re.M)
    }
    assert stated == {name: limit.most for name, limit in LIMITS.items()}
