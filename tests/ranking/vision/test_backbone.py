import os
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy.special import erf, softmax

from ranking.errors import Refusal
from ranking.vision import backbone, dino, engine, schema, weights
from ranking.vision.graph import Graph
from tests.support.scenes import scene


@pytest.fixture(scope="module")
def tensors():
    return load_file(weights.DINO.fetch())


def cubic_weights(source, target):
    """Bicubic resampling as PyTorch defines it, which is how DINOv2 fits its positions to a grid."""
    matrix = np.zeros((target, source))
    for row, centre in enumerate((np.arange(target) + 0.5) * source / target - 0.5):
        for tap in range(int(centre) - 1, int(centre) + 3):
            d = abs(centre - tap)
            weight = (1.25 * d - 2.25) * d * d + 1 if d <= 1 else -0.75 * (((d - 5) * d + 8) * d - 4)
            matrix[row, min(max(tap, 0), source - 1)] += weight
    return matrix


def reference(tensors, rgb):
    """DINOv2 as its authors describe it, in plain NumPy, with nothing folded, fused or skipped."""

    def standard(x):
        return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)

    def norm(x, name):
        return standard(x) * tensors[f"{name}.weight"] + tensors[f"{name}.bias"]

    def dense(x, name):
        return x @ tensors[f"{name}.weight"].reshape(-1, x.shape[-1]).T + tensors[f"{name}.bias"]

    pixels = ((rgb / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).transpose(2, 0, 1)
    rows, columns = rgb.shape[0] // 14, rgb.shape[1] // 14
    squares = [pixels[:, y * 14 : y * 14 + 14, x * 14 : x * 14 + 14].ravel() for y, x in np.ndindex(rows, columns)]
    positions = tensors["embeddings.position_embeddings"][0]
    fitted = np.kron(cubic_weights(37, rows), cubic_weights(37, columns)) @ positions[1:]
    patches = dense(np.array(squares), "embeddings.patch_embeddings.projection") + fitted
    x = np.vstack([tensors["embeddings.cls_token"][0] + positions[0], patches]).astype(np.float32)
    after = [x]
    for layer in (f"encoder.layer.{number}" for number in range(12)):
        normed = norm(x, f"{layer}.norm1")
        q, k, v = (np.hsplit(dense(normed, f"{layer}.attention.attention.{n}"), 6) for n in ("query", "key", "value"))
        mixed = np.hstack([softmax(q[head] @ k[head].T / 8, axis=1) @ v[head] for head in range(6)])
        x = x + dense(mixed, f"{layer}.attention.output.dense") * tensors[f"{layer}.layer_scale1.lambda1"]
        wide = dense(norm(x, f"{layer}.norm2"), f"{layer}.mlp.fc1")
        wide = wide * (1 + erf(wide / 2**0.5)) / 2
        x = x + dense(wide, f"{layer}.mlp.fc2") * tensors[f"{layer}.layer_scale2.lambda1"]
        after.append(x)
    parts = [norm(x, "layernorm")[0], standard(after[10])[0], *(standard(after[n])[1:].mean(0) for n in (3, 7, 9, 11))]
    return parts / np.linalg.norm(parts, axis=1, keepdims=True)


@pytest.mark.parametrize("size", [(168, 126), (112, 182)])
def test_the_graph_agrees_with_a_plain_computation(tensors, size):
    rgb = np.asarray(scene(1).resize(size))
    expected = reference(tensors, rgb)

    exact = Graph()
    session = engine.session(exact.serialise(dino.INPUTS, dino.assemble(exact, tensors)))
    assert session.run(None, backbone.feed(rgb))[0] == pytest.approx(expected, abs=2e-4)

    quantised = backbone.embed(rgb).astype(float).reshape(expected.shape)
    assert (quantised * expected).sum(axis=1).min() > 0.96


@pytest.mark.parametrize("model", [weights.QUICK, weights.DEEP], ids=["quick", "deep"])
def test_int8_weights_cannot_overflow_a_processor_without_vnni(model):
    import onnx

    constants = map(onnx.numpy_helper.to_array, onnx.load(model.prepare()).graph.initializer)
    peaks = [np.abs(constant.astype(int)).max() for constant in constants if constant.dtype == np.int8]
    assert len(peaks) == 48
    assert 2 * 255 * max(peaks) < 2**15


def test_an_embedding_does_not_depend_on_earlier_pictures():
    rgb = np.asarray(scene(1))
    first = backbone.embed(rgb)
    backbone.embed(np.asarray(scene(2).resize((100, 900))))
    assert np.array_equal(backbone.embed(rgb), first)
    assert first.shape == (schema.EMBEDDING_SIZE,)
    assert np.linalg.norm(first[schema.CLASS_TOKEN].astype(float)) == pytest.approx(1, abs=1e-3)


def python(code, **environment):
    settings = {**os.environ, **{name: str(value) for name, value in environment.items()}}
    return subprocess.run([sys.executable, "-c", code], env=settings, capture_output=True, text=True)


def test_a_built_model_needs_no_hub_and_ranking_no_training_library():
    weights.QUICK.prepare()
    weights.DEEP.prepare()
    done = python(
        "import sys, numpy\n"
        "from ranking import describe; from ranking.vision import decode\n"
        "frame = decode.Frame(numpy.zeros((300, 300, 3), 'uint8'), 300, 300, 'PNG')\n"
        "describe.describe(frame), describe.describe_deeply(frame)\n"
        "print(*{'huggingface_hub', 'onnx', 'xgboost', 'sklearn', 'scipy', 'torch'} & {*sys.modules}, end='')"
    )
    assert (done.returncode, done.stdout) == (0, "")


def test_without_the_hub_the_refusal_says_so_and_leaves_no_model(tmp_path):
    done = python(
        "from ranking.vision import weights; weights.prepare()",
        PHOTODESK_CACHE=tmp_path,
        HF_HUB_CACHE=tmp_path / "hub",
        HF_HUB_OFFLINE=1,
    )
    assert "Refusal: Cannot download facebook/dinov2-small" in done.stderr.splitlines()[-1]
    assert not list(tmp_path.glob("*.onnx"))


def test_a_cache_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PHOTODESK_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(Refusal, match="PHOTODESK_CACHE"):
        weights.prepare()
