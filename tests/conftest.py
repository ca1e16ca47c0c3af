import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

import coarm
from coarm.cli.main import main

# Tests and the commands that they start compile the same programs many times over.
os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(Path(__file__).resolve().parents[1] / ".jax_cache"))
os.environ.setdefault("JAX_COMPILATION_CACHE_MAX_SIZE", "500000000")
os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.1")


@pytest.fixture(scope="session")
def shared_data():
    """Real files made by other people, kept beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"the real data files are not at {folder}")
    return folder


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Run a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        capfd.readouterr()
        try:
            code = main([str(word) for word in words])
        except SystemExit as stop:
            code = stop.code
        out, err = capfd.readouterr()
        return SimpleNamespace(
            code=code, out=out, err=err, json=json.loads(out) if "--json" in words else None
        )

    return run


@pytest.fixture(scope="session")
def reach_run(tmp_path_factory):
    """The folder of a default UR10e run. Tests must not change it."""
    return coarm.train_reach(out=tmp_path_factory.mktemp("trained") / "reach").run


@pytest.fixture(scope="session")
def trained_routes(tmp_path_factory):
    """The result of a short run that crosses a wall and follows. Tests must not change its folder."""
    wall = Path(__file__).parents[1] / "examples" / "cells" / "wall.toml"
    return coarm.train_reach(
        cell=wall, moving=True, steps=12_000, out=tmp_path_factory.mktemp("routes") / "wall"
    )
