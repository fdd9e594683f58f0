"""The ONNX graph against the architecture's equations, written out plainly, on small random weights."""

import math

import numpy as np
import onnxruntime
import pytest
from safetensors.numpy import save_file

from recorder.claims.judge.deberta import Deberta, is_deberta_v3

WIDTH, HEADS, BUCKETS, POSITIONS = 64, 2, 8, 32
CONFIG = {
    "model_type": "deberta-v2",
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "pos_att_type": ["p2c", "c2p"],
    "position_buckets": BUCKETS,
    "max_position_embeddings": POSITIONS,
    "num_hidden_layers": 2,
    "num_attention_heads": HEADS,
    "hidden_size": WIDTH,
    "layer_norm_eps": 1e-7,
}


class Equations:
    """Makes up each weight when it is first used."""

    def __init__(self):
        self.weights, self.random = {}, np.random.default_rng(3)

    def weight(self, name, *shape, mean=0.0):
        return self.weights.setdefault(name, self.random.normal(mean, 0.2, shape).astype(np.float32))

    def dense(self, rows, name, size=WIDTH):
        return rows @ self.weight(f"{name}.weight", size, WIDTH).T + self.weight(f"{name}.bias", size)

    def norm(self, rows, name):
        rows = (rows - rows.mean(1, keepdims=True)) / rows.std(1, keepdims=True)
        return rows * self.weight(f"{name}.weight", WIDTH, mean=1.0) + self.weight(f"{name}.bias", WIDTH)

    def attention(self, state, distances, name):
        query, key, value = (self.dense(state, f"{name}.{part}_proj") for part in ("query", "key", "value"))
        far_query, far_key = (self.dense(distances, f"{name}.{part}_proj") for part in ("query", "key"))
        mixed, size = np.zeros_like(state), WIDTH // HEADS
        for head in (slice(first, first + size) for first in range(0, WIDTH, size)):
            for i, own in enumerate(query[:, head]):
                scores = [
                    own @ other + own @ far_key[bucket(i - j), head] + other @ far_query[bucket(i - j), head]
                    for j, other in enumerate(key[:, head])
                ]
                odds = np.exp(np.array(scores) / math.sqrt(3 * size))
                mixed[i, head] = odds / odds.sum() @ value[:, head]
        return mixed

    def logits(self, tokens):
        state = self.weight("deberta.embeddings.word_embeddings.weight", 50, WIDTH)[tokens]
        state = self.norm(state, "deberta.embeddings.LayerNorm")
        distances = self.weight("deberta.encoder.rel_embeddings.weight", 2 * BUCKETS, WIDTH)
        distances = self.norm(distances, "deberta.encoder.LayerNorm")
        for layer in ("deberta.encoder.layer.0", "deberta.encoder.layer.1"):
            mixed = self.attention(state, distances, f"{layer}.attention.self")
            state = state + self.dense(mixed, f"{layer}.attention.output.dense")
            state = self.norm(state, f"{layer}.attention.output.LayerNorm")
            inner = gelu(self.dense(state, f"{layer}.intermediate.dense"))
            state = self.norm(state + self.dense(inner, f"{layer}.output.dense"), f"{layer}.output.LayerNorm")
        return self.dense(gelu(self.dense(state[:1], "pooler.dense")), "classifier", 3)[0]


def gelu(rows):
    return rows * (1 + np.vectorize(math.erf)(rows / math.sqrt(2))) / 2


def bucket(distance):
    near = BUCKETS // 2
    if abs(distance) > near:
        steps = math.ceil(math.log(abs(distance) / near) / math.log((POSITIONS - 1) / near) * (near - 1))
        distance = int(math.copysign(near + steps, distance))
    return distance + BUCKETS


@pytest.mark.parametrize("length", [3, 24])
def test_the_graph_computes_what_the_equations_do(tmp_path, length):
    equations, tokens = Equations(), [7 * number % 50 for number in range(length)]
    expected = equations.logits(tokens)
    save_file(equations.weights, path := tmp_path / "model.safetensors")
    assert Deberta(CONFIG, path, onnxruntime.SessionOptions()).logits(tokens) == pytest.approx(
        expected, abs=0.1
    )


def test_another_layout_is_not_taken_for_this_one():
    assert is_deberta_v3(CONFIG)
    for change in ({"model_type": "bert"}, {"conv_kernel_size": 3}, {"pos_att_type": ["c2p"]}):
        assert not is_deberta_v3(CONFIG | change)
