import numpy as np
import pytest
from piles import UP, bench_of, standing

from coarm.errors import InputError
from coarm.physics.items import Item, draw_items, read_mesh
from coarm.physics.pile import lay_out

CORNERS = [(x, y, z) for x in (100, 170) for y in (0, 50) for z in (7, 37)]
QUADS = [(1, 2, 4, 3), (5, 7, 8, 6), (1, 5, 6, 2), (3, 4, 8, 7), (1, 3, 7, 5), (2, 6, 8, 4)]
BRICK = "".join("v {} {} {}\n".format(*c) for c in CORNERS) + "".join(
    "f {} {} {} {}\n".format(*q) for q in QUADS
)


def test_training_never_draws_a_novel_shape():
    random = np.random.default_rng(0)
    trained = {each.form.name for each in draw_items(random, "mixed", 300, odd_share=0.3)}
    novel = {each.form.name for each in draw_items(random, "novel", 300)}
    assert len(novel) == 8
    assert not trained & novel


@pytest.mark.parametrize("objects", ["mixed", "novel"])
def test_objects_keep_to_the_standard_ranges(objects):
    items = draw_items(np.random.default_rng(1), objects, 10)
    bench = bench_of(items, standing(*[(0.2 * index, 0, 0) for index in range(10)]))
    np.testing.assert_allclose(bench.model.body_mass[bench.remaining], [each.mass for each in items])
    assert all(0.02 <= each.mass <= 0.4 for each in items)
    assert all(0.025 <= side <= 0.08 for each in items for side in each.form.sides)


@pytest.mark.parametrize(("layout", "levels"), [("stacked", [4, 4, 2]), ("half-stacked", [8, 2])])
def test_stacks_of_cubes_stand(layout, levels):
    random = np.random.default_rng(2)
    items = draw_items(random, "cubes", 10)
    bench = bench_of(items, lay_out(random, items, layout, (0.448, 0.448)))
    assert np.bincount((bench.data.xipos[bench.remaining, 2] / 0.05).astype(int)).tolist() == levels


def test_heaps_are_piled_up_and_at_rest():
    raised = 0
    for random in map(np.random.default_rng, range(4)):
        items = draw_items(random, "cubes", 10)
        bench = bench_of(items, lay_out(random, items, "heap", (0.448, 0.448)))
        raised += (bench.data.xipos[bench.remaining, 2] > 0.03).sum()
        assert np.abs(bench.data.qvel.reshape(-1, 6)[:, :3]).max() < 0.01
    assert raised >= 4


def test_a_users_mesh_stands_as_drawn_and_can_be_picked(tmp_path):
    (tmp_path / "brick.obj").write_text(BRICK)
    form = read_mesh(tmp_path / "brick.obj", 0.001)
    assert form.sides == pytest.approx((0.07, 0.05, 0.03), abs=1e-6)
    bench = bench_of([Item(form, 0.1, (1, 0, 0))], standing((0, 0, 0)))
    assert bench.attempt(np.array([0.02, 0, 0.03]), UP).lifted
    assert form in [each.form for each in draw_items(np.random.default_rng(0), "mixed", 10, own=[form])]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("brick.obj", BRICK, "mesh_unit"),
        ("brick.ply", BRICK, "STL or OBJ"),
        ("brick.stl", "solid nothing\nendsolid\n", "not a solid"),
        ("brick.obj", "v 0 0 0\n", "not a solid"),
        ("brick.obj", "#" * 5_000_001, "limit"),
    ],
    ids=range(5),
)
def test_a_bad_mesh_is_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=cause):
        read_mesh(tmp_path / name, 1.0)
