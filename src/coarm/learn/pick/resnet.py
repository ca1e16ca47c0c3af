"""The theses' Q network: an ImageNet ResNet for colour and one for height, a small head, and upsampling."""

from collections.abc import Iterator
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import safetensors.numpy

from coarm.arm.arrays import Array
from coarm.errors import CoarmError, import_extra
from coarm.learn.pick.heads import Heads
from coarm.tasks.pick.sight import Sight

Weights = dict[str, Array]

_BLOCKS = {"resnet18": (2, 2, 2, 2), "resnet50": (3, 4, 6, 3)}
_STRIDE = 16  # the last stage keeps its resolution, so that a 16x upsampling gives the map back
_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


@jax.tree_util.register_static
@dataclass(frozen=True)
class ResNetPair:
    """The trunks' BatchNorm statistics stay ImageNet's, as a scale and a shift that go on learning."""

    trunk: str
    pretrained: bool = True
    reach: None = None
    cells_at_once: int = 4096

    def init(self, seed: int) -> dict[str, Weights]:
        random = np.random.default_rng(seed)

        def layer(name: str, size: int, inputs: int, outputs: int, gain: float) -> Weights:
            kernel = random.standard_normal((size, size, inputs, outputs), np.float32)
            return {
                f"{name}.kernel": kernel * np.float32(gain / (size * inputs**0.5)),
                f"{name}.scale": np.ones(outputs, np.float32),
                f"{name}.shift": np.zeros(outputs, np.float32),
            }

        shapes = list(self._convolutions())
        if self.pretrained:
            trunk = self._from_imagenet()
        else:
            trunk = {name: array for shape in shapes for name, array in layer(*shape, gain=1).items()}
        features = 2 * max(outputs for *_, outputs in shapes)
        head = layer("wide", 1, features, 1024, 1) | layer("q", 1, 1024, 1, 0.1)
        if self.trunk == "resnet18":
            head = layer("q", 1, features, 1, 0.1)
        return {
            "colour": trunk,
            "height": {name: array.copy() for name, array in trunk.items()},
            "head": head,
        }

    def apply(self, weights: dict[str, Weights], sight: Sight, key: Array | None = None) -> Heads:
        colour = (sight.colours / 255 - _MEAN) / _DEVIATION
        height = jnp.repeat(
            (jnp.nan_to_num(sight.heights.astype(float))[..., None] - 0.01) / 0.03, 3, axis=-1
        )
        maps = jnp.concatenate(
            [self.features(weights["colour"], colour), self.features(weights["height"], height)], axis=-1
        )
        for name in ("wide", "q") if "wide.kernel" in weights["head"] else ("q",):
            # BatchNorm over one picture at a time, so that agents have no statistics of their own.
            maps = _convolve(weights["head"], name, jax.nn.relu(jax.nn.standardize(maps, axis=(0, 1))))
        q = jax.scipy.ndimage.map_coordinates(
            maps[..., 0], list(sight.cells.T / _STRIDE), order=1, mode="nearest"
        )
        return Heads(0 * q, q, 0 * q, 0 * q)

    def features(self, trunk: Weights, picture: Array) -> Array:
        maps = jax.nn.relu(_convolve(trunk, "conv1", picture, stride=2))
        maps = jax.lax.reduce_window(
            maps, -jnp.inf, jax.lax.max, (3, 3, 1), (2, 2, 1), ((1, 1), (1, 1), (0, 0))
        )
        for stage, count in enumerate(_BLOCKS[self.trunk], start=1):
            for number in range(count):
                maps = self._block(
                    trunk, f"layer{stage}.{number}", maps, 2 if number == 0 and stage in (2, 3) else 1
                )
        return maps

    def _block(self, trunk: Weights, name: str, maps: Array, stride: int) -> Array:
        strides = (stride, 1) if self.trunk == "resnet18" else (1, stride, 1)
        inner = maps
        for number, step in enumerate(strides, start=1):
            inner = _convolve(
                trunk, f"{name}.conv{number}", inner if number == 1 else jax.nn.relu(inner), step
            )
        if f"{name}.downsample.0.kernel" in trunk:
            maps = _convolve(trunk, f"{name}.downsample.0", maps, stride)
        return jax.nn.relu(maps + inner)

    def _convolutions(self) -> Iterator[tuple[str, int, int, int]]:
        """Each one's name in timm, its size, and its channels in and out."""
        yield "conv1", 7, 3, 64
        channels = 64
        for stage, count in enumerate(_BLOCKS[self.trunk], start=1):
            width = 32 * 2**stage
            layers = (
                [(3, width)] * 2 if self.trunk == "resnet18" else [(1, width), (3, width), (1, 4 * width)]
            )
            for block in range(count):
                if channels != layers[-1][1]:
                    yield f"layer{stage}.{block}.downsample.0", 1, channels, layers[-1][1]
                for number, (size, outputs) in enumerate(layers, start=1):
                    yield f"layer{stage}.{block}.conv{number}", size, channels, outputs
                    channels = outputs

    def _from_imagenet(self) -> Weights:
        hub, name = import_extra("huggingface_hub", "resnet"), f"timm/{self.trunk}.a1_in1k"
        try:
            stored = safetensors.numpy.load_file(hub.hf_hub_download(name, "model.safetensors"))
        except OSError as error:
            raise CoarmError(f"{name} could not be fetched from Hugging Face: {error}") from error
        trunk: Weights = {}
        for layer, *_ in self._convolutions():
            norm = layer.replace("conv", "bn").replace("downsample.0", "downsample.1")
            deviation = np.sqrt(stored[f"{norm}.running_var"] + 1e-5)
            trunk[f"{layer}.kernel"] = np.ascontiguousarray(stored[f"{layer}.weight"].transpose(2, 3, 1, 0))
            trunk[f"{layer}.scale"] = scale = stored[f"{norm}.weight"] / deviation
            trunk[f"{layer}.shift"] = stored[f"{norm}.bias"] - stored[f"{norm}.running_mean"] * scale
        return trunk


def _convolve(weights: Weights, name: str, maps: Array, stride: int = 1) -> Array:
    kernel = weights[f"{name}.kernel"]
    padding = [(len(kernel) // 2,) * 2] * 2
    out = jax.lax.conv_general_dilated(
        maps[None], kernel, (stride, stride), padding, dimension_numbers=("NHWC", "HWIO", "NHWC")
    )
    return out[0] * weights[f"{name}.scale"] + weights[f"{name}.shift"]
