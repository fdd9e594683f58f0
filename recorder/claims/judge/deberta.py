"""A DeBERTa-v3 classifier as an ONNX graph, laid out from its published weights.

The best small entailment models have this architecture, and not all of them come with an ONNX file. The graph
reads one text at a time, so it needs no padding and no mask.
"""

from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import GraphProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

Floats = NDArray[np.float32]

# What the graph takes for granted, and the value that a configuration means by leaving the key out.
_LAYOUT = {
    "model_type": ("deberta-v2", None),
    "relative_attention": (True, False),
    "share_att_key": (True, False),
    "position_biased_input": (False, True),
    "norm_rel_ebd": ("layer_norm", "none"),
    "type_vocab_size": (0, 0),
    "conv_kernel_size": (0, 0),
    "hidden_act": ("gelu", "gelu"),
    "pooler_hidden_act": ("gelu", "gelu"),
}
# Weights and activations are rounded to 8 bits in blocks of this many. DeBERTa has a few very large
# activations, which spoil one scale for a whole tensor.
_BLOCK = 64
_WITH_INT8_ARITHMETIC = 4


def is_deberta_v3(config: dict[str, Any]) -> bool:
    is_alike = all(config.get(key, default) == needed for key, (needed, default) in _LAYOUT.items())
    return is_alike and all(term in (config.get("pos_att_type") or "") for term in ("c2p", "p2c"))


class Deberta:
    def __init__(self, config: dict[str, Any], weights: Path, options: onnxruntime.SessionOptions) -> None:
        self._buckets, self._positions = config["position_buckets"], config["max_position_embeddings"]
        file: Any = safe_open(weights, "numpy")
        # Most of the file is the vocabulary, of which a text needs a few rows. It stays on disk.
        self._vocabulary = file.get_slice("deberta.embeddings.word_embeddings.weight")
        self._session = onnxruntime.InferenceSession(
            _Graph(config, file).serialised(), options, providers=["CPUExecutionProvider"]
        )

    def logits(self, tokens: list[int]) -> Floats:
        rows = np.concatenate([self._vocabulary[token : token + 1] for token in tokens])
        buckets = self._bucketed(np.subtract.outer(range(len(tokens)), range(len(tokens))))
        first, last = buckets.min(), buckets.max()
        inputs = {
            "embedded": rows.astype(np.float32),
            "buckets": (buckets - first)[None],
            "first_bucket": np.array([first]),
            "end_bucket": np.array([last + 1]),
        }
        return np.asarray(self._session.run(None, inputs)[0][0], np.float32)

    def _bucketed(self, distances: NDArray[np.int64]) -> NDArray[np.int64]:
        """Near distances have a bucket each. Further ones share buckets, on a logarithmic scale."""
        near, size = self._buckets // 2, np.abs(distances)
        share = np.log(np.maximum(size, near) / near) / np.log((self._positions - 1) / near)
        buckets = np.where(size <= near, distances, np.sign(distances) * (np.ceil(share * (near - 1)) + near))
        return np.asarray(np.clip(buckets + self._buckets, 0, 2 * self._buckets - 1), np.int64)


class _Graph:
    """Its methods add nodes, and return the name of their result."""

    def __init__(self, config: dict[str, Any], file: Any) -> None:
        self._file, self._layers = file, config["num_hidden_layers"]
        self._heads, self._width = config["num_attention_heads"], config["hidden_size"]
        self._epsilon = config["layer_norm_eps"]
        self._numbers = count()
        operators = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        # It is filled in place, since each helper that wraps a graph copies all its weights.
        self._model = helper.make_model(GraphProto(name="deberta"), opset_imports=operators, ir_version=9)

    def serialised(self) -> bytes:
        distances = self._distance_embeddings()
        shape = self._op(
            "Concat", self._constant([self._heads]), self._op("Shape", "buckets", start=1), axis=0
        )
        buckets = self._op("Expand", "buckets", shape)
        transposed = self._op("Transpose", buckets, perm=[0, 2, 1])
        state = self._normalised("embedded", "deberta.embeddings.LayerNorm")
        for number in range(self._layers):
            layer = f"deberta.encoder.layer.{number}"
            attended = self._attention(state, f"{layer}.attention.self", distances, buckets, transposed)
            if number == self._layers - 1:  # Only the first token is classified.
                first = self._constant([0])
                state, attended = self._op("Gather", state, first), self._op("Gather", attended, first)
            state = self._added(state, attended, f"{layer}.attention.output")
            inner = self._op("Gelu", self._dense(state, f"{layer}.intermediate.dense"))
            state = self._added(state, inner, f"{layer}.output")
        logits = self._dense(self._op("Gelu", self._dense(state, "pooler.dense")), "classifier")
        inputs = [
            helper.make_tensor_value_info("embedded", TensorProto.FLOAT, ["tokens", self._width]),
            helper.make_tensor_value_info("buckets", TensorProto.INT64, [1, "tokens", "tokens"]),
            helper.make_tensor_value_info("first_bucket", TensorProto.INT64, [1]),
            helper.make_tensor_value_info("end_bucket", TensorProto.INT64, [1]),
        ]
        self._model.graph.input.extend(inputs)
        self._model.graph.output.append(helper.make_tensor_value_info(logits, TensorProto.FLOAT, None))
        return bytes(self._model.SerializeToString())

    def _attention(self, state: str, name: str, distances: Floats, buckets: str, transposed: str) -> str:
        """Each score is the sum of three: content to content, content to distance, and the reverse."""
        by_head = self._constant([0, self._heads, -1])
        query, key, value = (
            self._op("Transpose", self._op("Reshape", projected, by_head), perm=[1, 0, 2])
            for projected in (self._dense(state, f"{name}.{part}_proj") for part in ("query", "key", "value"))
        )
        content = self._op("MatMul", query, self._op("Transpose", key, perm=[0, 2, 1]))
        forward = self._by_distance(query, distances, f"{name}.key_proj", buckets)
        backward = self._by_distance(key, distances, f"{name}.query_proj", transposed)
        scores = self._op("Sum", content, forward, self._op("Transpose", backward, perm=[0, 2, 1]))
        scale = self._constant(np.float32((3 * self._width / self._heads) ** -0.5))
        mixed = self._op("MatMul", self._op("Softmax", self._op("Mul", scores, scale)), value)
        return self._op("Reshape", self._op("Transpose", mixed, perm=[1, 0, 2]), self._constant([0, -1]))

    def _by_distance(self, content: str, distances: Floats, name: str, buckets: str) -> str:
        projected = self._weight(f"{name}.weight") @ distances.T + self._weight(f"{name}.bias")[:, None]
        table = self._constant(projected.reshape(self._heads, -1, len(distances)))
        used = self._op("Slice", table, "first_bucket", "end_bucket", self._constant([2]))
        return self._op("GatherElements", self._op("MatMul", content, used), buckets, axis=2)

    def _distance_embeddings(self) -> Floats:
        rows = self._weight("deberta.encoder.rel_embeddings.weight")
        rows = (rows - rows.mean(1, keepdims=True)) / np.sqrt(rows.var(1, keepdims=True) + self._epsilon)
        scale, bias = (self._weight(f"deberta.encoder.LayerNorm.{part}") for part in ("weight", "bias"))
        return np.asarray(rows * scale + bias, np.float32)

    def _added(self, state: str, update: str, name: str) -> str:
        total = self._op("Add", state, self._dense(update, f"{name}.dense"))
        return self._normalised(total, f"{name}.LayerNorm")

    def _normalised(self, state: str, name: str) -> str:
        scale, bias = (self._constant(self._weight(f"{name}.{part}")) for part in ("weight", "bias"))
        return self._op("LayerNormalization", state, scale, bias, epsilon=self._epsilon)

    def _dense(self, state: str, name: str) -> str:
        weight = self._weight(f"{name}.weight")
        blocks = weight.reshape(len(weight), -1, _BLOCK)
        scales = np.maximum(np.abs(blocks).max(2, keepdims=True), 1e-12) / 127
        product = self._op(
            "MatMulNBits",
            state,
            self._constant((blocks / scales + 128.5).astype(np.uint8)),
            self._constant(scales.ravel()),
            domain="com.microsoft",
            N=weight.shape[0],
            K=weight.shape[1],
            bits=8,
            block_size=_BLOCK,
            accuracy_level=_WITH_INT8_ARITHMETIC,
        )
        return self._op("Add", product, self._constant(self._weight(f"{name}.bias")))

    def _weight(self, name: str) -> Floats:
        return np.asarray(self._file.get_tensor(name), np.float32)

    def _constant(self, values: Any) -> str:
        name = f"c{next(self._numbers)}"
        self._model.graph.initializer.append(numpy_helper.from_array(np.asarray(values), name))
        return name

    def _op(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"n{next(self._numbers)}"
        self._model.graph.node.append(helper.make_node(operator, inputs, [name], **attributes))
        return name
