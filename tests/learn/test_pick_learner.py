import jax
import numpy as np
import pytest
from piles import bench_of, item, standing, view_of

from coarm.compiling import jit
from coarm.learn.pick.heads import Heads
from coarm.learn.pick.learner import QLearner
from coarm.learn.pick.objectives import outcome_loss, reward
from coarm.learn.pick.policy import height_mask
from coarm.learn.pick.readings import read_finely, squash
from coarm.learn.pick.resnet import ResNetPair
from coarm.learn.pick.rim import RimNetwork
from coarm.learn.pick.settings import QSettings
from coarm.learn.pick.shape import further_slope, on_face, rim_shape
from coarm.learn.pick.spokes import SpokeNetwork
from coarm.tasks.pick.scenes import Scene, SceneSettings
from coarm.tasks.pick.sight import Attempt, Sight, cropped, sight_of

NETWORKS = pytest.mark.parametrize("network", [SpokeNetwork(), RimNetwork()], ids=["spokes", "rim"])


@pytest.fixture(scope="module")
def view():
    return Scene(SceneSettings(), np.random.default_rng(0)).view()


def heads(network, sight):
    return np.array(jit(type(network).apply)(network, network.init(0), sight))


@NETWORKS
def test_turning_or_mirroring_the_scene_changes_nothing(network, view):
    sight = sight_of(view, np.arange(0, 640, 10))
    last = len(sight.heights) - 1
    swapped = Sight(
        sight.heights.T,
        sight.colours.swapaxes(0, 1),
        sight.cells[:, ::-1],
        sight.planes[:, [0, 2, 1, 3, 4]],
        sight.top,
    )
    turned = swapped._replace(
        heights=swapped.heights[::-1],
        colours=swapped.colours[::-1],
        cells=swapped.cells * [-1, 1] + [last, 0],
        planes=swapped.planes * [1, -1, 1, 1, 1],
    )
    assert heads(network, sight).std(axis=1).min() > 1e-3
    for other in (swapped, turned):
        # A reading that lies just between two cells may round the other way.
        assert np.percentile(np.abs(heads(network, other) - heads(network, sight)), 90) < 1e-5


def test_the_rims_saddle_and_the_faces_slope_are_those_of_a_known_surface():
    y, x = 0.002 * (np.indices((61, 61)) - 30)
    along, across = 0.8 * x + 0.6 * y, 0.8 * y - 0.6 * x
    saddle, slope = 0.0006 * (along**2 - across**2) / 0.012**2, 0.05 * x - 0.02 * y
    grey, level = np.full((61, 61, 3), 128, np.uint8), np.zeros((1, 5), np.float32)
    saddled, sloped = (
        read_finely(Sight(np.float32(z), grey, np.array([[30, 30]]), level, 0.0), 0.012)
        for z in (saddle, slope)
    )
    np.testing.assert_allclose(rim_shape(1000 * saddled.above)[-1], 3 * squash(1.5 * 0.6) - 2, atol=0.03)
    face = on_face(1000 * sloped.above, sloped.contrast)
    np.testing.assert_allclose(further_slope(1000 * sloped.above, face), [[-0.02, 0.05]], atol=0.002)


@NETWORKS
def test_a_crop_keeps_all_that_the_network_reads(network, view):
    for index in (0, 300):
        sight = sight_of(view, np.array([index]))
        np.testing.assert_allclose(
            heads(network, cropped(sight, network.reach)), heads(network, sight), atol=1e-5
        )


def test_what_a_real_cell_cannot_tell_is_not_learned():
    def gradient(attempt):
        return np.array(jax.grad(outcome_loss)(Heads(0.0, 0.0, 0.0, 1.0), attempt))

    np.testing.assert_allclose(gradient(Attempt(1.0, 1.0, np.nan, np.nan)), [-0.5, -0.5, 0, 0])
    np.testing.assert_allclose(gradient(Attempt(0.0, 0.0, 1.0, 0.01)), [0.5, 0, 0, 0], atol=1e-6)
    np.testing.assert_allclose(
        gradient(Attempt(1.0, np.nan, 0.0, 0.01)), [-0.5, 0, -0.5, 0], atol=1e-6
    )  # a touch
    np.testing.assert_array_equal(gradient(Attempt(*[np.nan] * 4)), 0)


def test_the_theses_rewards():
    assert reward("centre", Attempt(1, 1, 0, 0.005)) == pytest.approx(3, rel=1e-4)
    assert reward("centre", Attempt(0, 0, 0, np.inf)) == 0
    assert reward("binary", Attempt(1, 1, 0, 0.02)) == 1
    distances = np.array([0.004, 0.009, 0.014, 0.02, np.nan])  # the last is a real cell's
    assert reward("bands", Attempt(1, 1, 0, distances)).tolist() == [2000, 1000, 100, 1, 2000]


@pytest.mark.parametrize(("follows", "value"), [(True, 2.0), (False, 1.0)])
def test_q_learning_finds_the_discounted_sum(view, follows, value):
    settings = QSettings(
        reward="binary", discount=0.5, replay=4, batch=2, updates=60, early_updates=0, averaging=0.2
    )
    learner = QLearner(settings.model_copy(update={"weight_decay": 0.0, "learning_rate": 1e-3}), 0.012)
    one_cell = type(view)(view.heightmap, view.cells[:1], view.planes[:1])
    state = learner.init(0, one_cell, 10)
    for seed in range(10):
        state = learner.update(
            state, learner.remember(one_cell, [0], [Attempt(1, 1, 0, 0)], follows), np.uint32(seed)
        )
    assert learner.policy(state.weights).heads(one_cell).value == pytest.approx(value, abs=0.2)


def test_the_height_mask_hides_what_lies_level_with_its_shifted_copy():
    view = view_of(bench_of([item(), item()], standing((-0.06, 0, 0), (0.06, 0, 0))))
    left = view.heightmap.positions(*view.cells.T)[:, 0] < 0
    assert height_mask(view)[left].all()
    assert height_mask(view)[~left].mean() < 0.2


@pytest.mark.parametrize(("trunk", "published"), [("resnet18", 11_176_512), ("resnet50", 23_508_032)])
def test_a_trunk_has_the_published_number_of_weights(trunk, published):
    assert (
        sum(array.size for array in ResNetPair(trunk, pretrained=False).init(0)["colour"].values())
        == published
    )


def test_imagenet_weights_recognise_a_photograph():
    """Matplotlib ships a portrait of Grace Hopper. ImageNet's class 652 is a military uniform."""
    hub = pytest.importorskip("huggingface_hub")
    import cv2
    import safetensors.numpy
    from matplotlib import cbook

    network = ResNetPair("resnet18")
    photo = cv2.imread(str(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)))[..., ::-1]
    picture = (cv2.resize(photo, (160, 160), interpolation=cv2.INTER_AREA) / 255 - 0.45) / 0.225
    features = jax.jit(network.features)(network.init(0)["colour"], picture.astype(np.float32)).mean(
        axis=(0, 1)
    )
    last = safetensors.numpy.load_file(hub.hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    assert 652 in np.argsort(last["fc.weight"] @ features + last["fc.bias"])[-5:]
