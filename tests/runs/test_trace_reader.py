import numpy as np
import pytest

from coarm import InputError
from coarm.runs import trace_reader
from coarm.runs.trace import HEADER, Trace, trace_rows
from coarm.runs.trace_reader import TraceReader


def episode(number, steps):
    joints = np.random.default_rng(number).uniform(-3, 3, (2, steps, 6))
    return Trace(number, 0.002 * np.arange(steps), *joints, np.array([-0.5, 0.1, number]))


def reader_of(tmp_path, content):
    (tmp_path / "trace.csv").write_bytes(content)
    return TraceReader(tmp_path / "trace.csv")


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n") + b"\r\n",
        lambda text: b"My trace\n\n" + text.replace(b",", b";").replace(b".", b","),
    ],
)
def test_the_parts_make_up_the_whole(tmp_path, monkeypatch, saved):
    monkeypatch.setattr(trace_reader, "PART_ROWS", 20)
    monkeypatch.setattr(trace_reader, "LEAD_IN", 5)
    episodes = [episode(1, 3), episode(10, 47), episode(11, 20), episode(12, 21)]
    reader = reader_of(tmp_path, saved(HEADER + b"".join(map(trace_rows, episodes))))
    parts = [reader.read(number) for number in range(len(reader))]
    assert [(part.episode, len(part.times), lead_in) for part, lead_in in parts] == [
        (1, 3, 0), (10, 20, 0), (10, 25, 5), (10, 12, 5), (11, 20, 0), (12, 20, 0), (12, 6, 5),
    ]  # fmt: skip
    measured = np.concatenate([part.measured[lead_in:] for part, lead_in in parts])
    assert measured == pytest.approx(np.concatenate([each.measured for each in episodes]), abs=1e-7)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"x,y,z\n1,2,3\n", "is not a trace"),
        (b"\0" * 1_000_000, "is not a trace"),
        (HEADER, "no rows"),
        ((HEADER + trace_rows(episode(0, 3)))[:-40], "line 4"),
        (HEADER + trace_rows(episode(0, 3)._replace(measured=np.full((3, 6), 90))), "radians"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_trace_names_its_fault(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        reader_of(tmp_path, content).read(0)
