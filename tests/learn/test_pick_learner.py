import jax
import numpy as np
import pytest
from piles import bench_of, item, standing, view_of

from coarm.learn.pick.heads import Heads
from coarm.learn.pick.learner import QLearner, outcome_loss, reward
from coarm.learn.pick.policy import height_mask
from coarm.learn.pick.resnet import ResNetPair
from coarm.learn.pick.settings import QSettings
from coarm.learn.pick.spokes import SpokeNetwork
from coarm.tasks.pick.scenes import Scene, SceneSettings
from coarm.tasks.pick.sight import Attempt, Sight, cropped, sight_of

NETWORK = SpokeNetwork()


@pytest.fixture(scope="module")
def view():
    return Scene(SceneSettings(), np.random.default_rng(0)).view()


def heads(sight):
    return np.array(jax.jit(NETWORK.apply)(NETWORK.init(0), sight))


def test_turning_or_mirroring_the_scene_changes_nothing(view):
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
    assert heads(sight).std(axis=1).min() > 1e-3
    for other in (swapped, turned):
        # A reading that lies just between two cells may round the other way.
        assert np.percentile(np.abs(heads(other) - heads(sight)), 90) < 1e-5


def test_the_replay_keeps_all_that_the_network_reads(view):
    for index in (0, 300):
        sight = sight_of(view, np.array([index]))
        np.testing.assert_allclose(heads(cropped(sight, NETWORK.reach)), heads(sight), atol=1e-6)


def test_what_a_real_cell_cannot_tell_is_not_learned():
    def gradient(attempt):
        return np.array(jax.grad(outcome_loss)(Heads(0.0, 0.0, 0.0, 1.0), attempt))

    np.testing.assert_allclose(gradient(Attempt(1.0, 1.0, np.nan, np.nan)), [-0.5, -0.5, 0, 0])
    np.testing.assert_allclose(gradient(Attempt(0.0, 0.0, 1.0, 0.01)), [0.5, 0, 0, 0], atol=1e-6)


def test_the_theses_rewards():
    assert reward("centre", Attempt(1, 1, 0, 0.005)) == pytest.approx(3, rel=1e-4)
    assert reward("centre", Attempt(0, 0, 0, np.inf)) == 0
    assert reward("binary", Attempt(1, 1, 0, 0.02)) == 1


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
