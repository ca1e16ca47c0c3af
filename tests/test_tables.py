import csv
import io

import numpy as np
import pytest

from coarm import InputError
from coarm.tables import csv_text, read_columns


def read(tmp_path, content):
    (tmp_path / "goals.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_columns(tmp_path / "goals.csv", ("x", "y", "z")).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "x,y,z\n-0.5,0.25,1\n",
        "\ufeffX, Y, Z\r\n\r\n-0.5, 0.25, 1\r\n,,\r\n",
        "My goals\n\nz;x;y\n1;-0,5;0,25",
        "name\tx\ty\tz\nfirst\t\N{MINUS SIGN}0.5\t0.25\t1e0",
        '"x","y","z",\n# a note\n"-0.5","0.25","1",',
        "# x y z\n-0.5  0.25  1",
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    assert read(tmp_path, text) == [[-0.5, 0.25, 1]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("1,2,3", "no line names the columns"),
        ("x,y,z\n", "no rows"),
        ("x,y,z\n1,2", "line 2: z is ''"),
        ("x,y,z\n#REF!,2,3\n1,2,3", "#REF!"),
        ("x,y,z\n1,nan,3", "not a finite number"),
        ("x,y,z\n-0,5,0,25,1", "semicolons"),
        ("x,y,z,x\n1,2,3,4", "two columns"),
        ("x,y,z\n1,2,3".encode("utf-16"), "UTF-8"),
        pytest.param("x,y,z\n" + "1,2,3\n" * 100_001, "more than 100,000 rows", id="long"),
    ],
)
def test_anything_else_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", 'a";=1+1', "a,=1\n=2"])
def test_written_text_is_no_formula(name):
    header, row = csv.reader(io.StringIO(csv_text([{name: name, "return": -1.5}]), newline=""))
    assert header[0] == row[0]
    assert row[0].removeprefix("'") == name
    assert row[0].lstrip()[0] not in "=+-@"
    assert row[1] == "-1.5"


def test_optional_columns_follow_and_are_nan_where_absent(tmp_path):
    (tmp_path / "goals.csv").write_text("Turn deg,y,x\n3,2,1\n")
    np.testing.assert_equal(
        read_columns(tmp_path / "goals.csv", "xy", ("dx", "turn_deg")), [[1, 2, np.nan, 3]]
    )
