import shutil
from pathlib import Path

import pytest


def test_tensorboard_gets_every_check(cli, reach_run):
    event_pb2 = pytest.importorskip("tensorboardX.proto.event_pb2")
    shutil.copytree(reach_run, "$\\x$")
    assert cli("report", "$\\x$", "--out", "page", "--tensorboard").code == 0
    content, points = next(Path("page").rglob("events.*")).read_bytes(), []
    while content:  # a record is its length, a checksum, an event and a checksum
        size = int.from_bytes(content[:8], "little")
        event, content = event_pb2.Event.FromString(content[12 : 12 + size]), content[16 + size :]
        points += [(event.step, it.simple_value) for it in event.summary.value if it.tag == "success_rate"]
    rows = [line.split(",") for line in (reach_run / "metrics.csv").read_text().splitlines()[1:]]
    assert points == [(int(float(row[0])), pytest.approx(float(row[2]))) for row in rows]


@pytest.mark.parametrize("file", ["metrics.csv", "result.json"])
def test_a_cut_file_is_refused(cli, reach_run, file):
    shutil.copytree(reach_run, "run")
    Path("run", file).write_bytes((reach_run / file).read_bytes()[:-5])
    refused = cli("report", "run")
    assert refused.code == 2 and file in refused.err and not Path("runs").exists()
