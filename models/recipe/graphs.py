"""The classifier as two ONNX graphs, and the screen as a third, over one file of INT8 weights."""

from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from .network import HEADS, WIDTH, Classifier, Layer, Screen, Words
from .quantize import QuantizedLinear, Quantizer, quantize_rows

DATA_FILE = "model.data"
SCREEN_FILE = "screen.onnx"
_INPUTS = ("input_ids", "attention_mask", "token_type_ids")
_RUNTIME_DOMAIN = "com.microsoft"


class WeightFile:
    """External tensor data. A tensor that both graphs use is stored once."""

    def __init__(self) -> None:
        self.content = bytearray()
        self._offsets: dict[bytes, int] = {}

    def move_out(self, tensor: TensorProto) -> None:
        raw = tensor.raw_data
        if raw not in self._offsets:
            self.content += bytes(-len(self.content) % 64)
            self._offsets[raw] = len(self.content)
            self.content += raw
        onnx.external_data_helper.set_external_data(tensor, DATA_FILE, self._offsets[raw], len(raw))
        tensor.ClearField("raw_data")


class Graph:
    """Collects operators, each of which is named by its one output."""

    def __init__(self, weights: WeightFile) -> None:
        self._weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []

    def _output(self, name: str, width: int | str) -> None:
        """Makes the last operator's result an output."""
        self._nodes[-1].output[0] = name
        shape = ["batch", width]
        self._outputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))

    def _assemble(self, title: str) -> onnx.ModelProto:
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "tokens"])
            for name in _INPUTS
        ]
        graph = helper.make_graph(self._nodes, title, inputs, self._outputs, self._constants)
        domains = sorted({node.domain for node in self._nodes})
        opsets = [helper.make_opsetid(domain, 1 if domain else 17) for domain in domains]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _blend(self, words: Words, table: Tensor, bits: int) -> str:
        """Each token's blend of the table's rows. Fewer bits make the wheel smaller."""
        integers, scales = quantize_rows(table, limit=(1 << bits - 1) - 1)
        rows = self._op("Cast", words.rows.to(torch.int16), to=TensorProto.INT32)
        rows = self._op("Gather", rows, "input_ids")
        shares = self._op("Gather", self._float(words.shares.half()), "input_ids")
        shares = self._op("Mul", shares, self._op("Gather", scales, rows))
        shares = self._op("Unsqueeze", shares, torch.tensor([2]))
        blend = self._op("MatMul", shares, self._words(integers, rows))
        return self._op("Squeeze", blend, torch.tensor([2]))

    def _words(self, table: Tensor, rows: str) -> str:
        return self._float(self._op("Gather", table, rows))

    def _by_checkpoint(self, values: Tensor) -> str:
        checkpoint = self._op("Gather", "token_type_ids", torch.tensor(0), axis=1)
        return self._op("Gather", values, checkpoint)

    def _norm(self, hidden: str, norm: nn.LayerNorm) -> str:
        return self._op("LayerNormalization", hidden, norm.weight, norm.bias, epsilon=norm.eps)

    def _float(self, value: str | Tensor) -> str:
        return self._op("Cast", value, to=TensorProto.FLOAT)

    def _op(self, kind: str, *inputs: str | Tensor, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{kind}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, value: Tensor) -> str:
        name = f"constant_{len(self._constants)}"
        tensor = numpy_helper.from_array(value.detach().contiguous().numpy(), name)
        if len(tensor.raw_data) > 256:
            self._weights.move_out(tensor)
        self._constants.append(tensor)
        return name


class ScreenGraph(Graph):
    def build(self, screen: Screen) -> onnx.ModelProto:
        # Narrowing is linear, so it is done to the table once, and not to every token.
        narrowed = self._blend(screen.words, screen.words.table @ screen.narrow.weight.T, bits=6)
        tokens = self._norm(self._op("Add", narrowed, screen.narrow.bias), screen.norm)
        tokens = self._op("Add", tokens, self._op("Gather", screen.checkpoints, "token_type_ids"))
        present = self._op("Unsqueeze", self._float("attention_mask"), torch.tensor([1]))
        tokens = self._op("Mul", self._op("Transpose", tokens, perm=[0, 2, 1]), present)
        for layer in screen.convolutions:
            assert isinstance(layer, nn.Conv1d) and layer.bias is not None
            shape = {"dilations": layer.dilation, "pads": layer.padding * 2}
            change = self._op("Relu", self._op("Conv", tokens, layer.weight, layer.bias, **shape))
            tokens = self._op("Mul", self._op("Add", tokens, change), present)
        pooled = self._op("Relu", self._op("ReduceMax", tokens, axes=[2], keepdims=0))
        hidden = self._op("Gemm", pooled, screen.hidden.weight.T, screen.hidden.bias)
        logits = self._op("MatMul", self._op("Relu", hidden), screen.head.weight.T)
        self._op("Add", logits, self._by_checkpoint((screen.head.bias + screen.offsets)[:, None]))
        self._output("logits", 1)
        return self._assemble("screen")


class FloatGraph(Graph):
    """Standard floating-point operators only. The weights are dequantised once, at load."""

    def __init__(self, model: Classifier, quantizer: Quantizer, weights: WeightFile) -> None:
        super().__init__(weights)
        self._model, self._quantizer = model, quantizer

    def build(self) -> onnx.ModelProto:
        tokens = self._embed()
        mask = self._attention_mask()
        *full, pooling = (layer for layer in self._model.layers if isinstance(layer, Layer))
        for index, layer in enumerate(full):
            if index == 1:
                checkpoint = self._op("Gather", self._model.checkpoints, "token_type_ids")
                tokens = self._op("Add", tokens, checkpoint)
            tokens = self._finish(layer, tokens, self._self_attention(layer, tokens, mask))

        present = self._op("Unsqueeze", self._float("attention_mask"), torch.tensor([1]))
        shares = self._op("Div", present, self._op("ReduceSum", present, torch.tensor([2])))
        mean = self._op("MatMul", shares, tokens)
        query = self._linear(mean, pooling.query)
        key, value = (self._linear(tokens, linear) for linear in (pooling.key, pooling.value))
        pooled = self._finish(pooling, mean, self._attention(query, key, value, mask))

        # SAFE has logit 0, so a softmax gives the sigmoid of the head.
        head = self._model.head
        weight = torch.cat([torch.zeros_like(head.weight), head.weight]).T
        logits = self._op("MatMul", self._op("Squeeze", pooled, torch.tensor([1])), weight)
        biases = head.bias + self._model.offsets
        biases = torch.stack([torch.zeros_like(biases), biases], dim=1)
        self._op("Add", logits, self._by_checkpoint(biases))
        self._output("logits", 2)

        token_head = self._model.token_head
        by_token = self._op("Add", self._op("MatMul", tokens, token_head.weight.T), token_head.bias)
        self._op("Squeeze", by_token, torch.tensor([2]))
        self._output("token_logits", "tokens")
        return self._assemble("prompt_injection")

    def _embed(self) -> str:
        model = self._model
        length = self._op("Shape", "input_ids", start=1)
        positions = self._op(
            "Slice", self._float(model.positions.half()), torch.tensor([0]), length
        )
        words = self._blend(model.words, model.words.table, bits=7)
        summed = self._op("Add", words, positions)
        return self._norm(summed, model.embedding_norm)

    def _words(self, table: Tensor, rows: str) -> str:
        return self._op("Gather", self._float(table), rows)

    def _attention_mask(self) -> str:
        absent = self._op("Sub", torch.tensor(1.0), self._float("attention_mask"))
        penalty = self._op("Mul", absent, torch.tensor(-1e4))
        return self._op("Unsqueeze", penalty, torch.tensor([1, 2]))

    def _self_attention(self, layer: Layer, tokens: str, mask: str) -> str:
        joined = self._linear(tokens, layer.query, layer.key, layer.value)
        query, key, value = (
            self._op("Slice", joined, *torch.tensor([[start], [start + WIDTH], [2]]))
            for start in range(0, 3 * WIDTH, WIDTH)
        )
        return self._attention(query, key, value, mask)

    def _attention(self, query: str, key: str, value: str, mask: str) -> str:
        def by_head(hidden: str, order: list[int]) -> str:
            heads = self._op("Reshape", hidden, torch.tensor([0, 0, HEADS, WIDTH // HEADS]))
            return self._op("Transpose", heads, perm=order)

        scores = self._op("MatMul", by_head(query, [0, 2, 1, 3]), by_head(key, [0, 2, 3, 1]))
        scores = self._op("Mul", scores, torch.tensor((WIDTH // HEADS) ** -0.5))
        attention = self._op("Softmax", self._op("Add", scores, mask))
        attended = self._op("MatMul", attention, by_head(value, [0, 2, 1, 3]))
        attended = self._op("Transpose", attended, perm=[0, 2, 1, 3])
        return self._op("Reshape", attended, torch.tensor([0, 0, WIDTH]))

    def _finish(self, layer: Layer, queries: str, attended: str) -> str:
        merged = self._op("Add", queries, self._linear(attended, layer.merge))
        hidden = self._norm(merged, layer.attention_norm)
        change = self._linear(self._gelu(self._linear(hidden, layer.expand)), layer.shrink)
        return self._norm(self._op("Add", hidden, change), layer.output_norm)

    def _linear(self, hidden: str, *linears: nn.Linear) -> str:
        linear = self._quantizer.linear(*linears)
        weights = self._op("Mul", self._float(linear.weights), linear.weight_scales)
        weights = self._op("Mul", weights, linear.smoothing.unsqueeze(1))
        return self._op("Add", self._op("MatMul", hidden, weights), linear.bias)

    def _gelu(self, hidden: str) -> str:
        erf = self._op("Erf", self._op("Div", hidden, torch.tensor(2**0.5)))
        gated = self._op("Mul", hidden, self._op("Add", erf, torch.tensor(1.0)))
        return self._op("Mul", gated, torch.tensor(0.5))


class IntegerGraph(FloatGraph):
    """Computes with the INT8 weights, in ONNX Runtime's fused CPU operators."""

    _words = Graph._words

    def _attention_mask(self) -> str:
        return self._op("Cast", "attention_mask", to=TensorProto.INT32)

    def _self_attention(self, layer: Layer, tokens: str, mask: str) -> str:
        linear = self._quantizer.linear(layer.query, layer.key, layer.value)
        integers, scale, zero = self._integers(tokens, linear)
        inputs = (integers, linear.weights, linear.bias, scale, linear.weight_scales, mask, zero)
        return self._op("QAttention", *inputs, num_heads=HEADS, domain=_RUNTIME_DOMAIN)

    def _attention(self, query: str, key: str, value: str, mask: str) -> str:
        inputs = (query, key, value, "", mask)
        return self._op("MultiHeadAttention", *inputs, num_heads=HEADS, domain=_RUNTIME_DOMAIN)

    def _linear(self, hidden: str, *linears: nn.Linear) -> str:
        linear = self._quantizer.linear(*linears)
        integers, scale, zero = self._integers(hidden, linear)
        inputs = (integers, linear.weights, scale, linear.weight_scales, zero, "", linear.bias)
        return self._op("MatMulIntegerToFloat", *inputs, domain=_RUNTIME_DOMAIN)

    def _gelu(self, hidden: str) -> str:
        return self._op("Gelu", hidden, domain=_RUNTIME_DOMAIN)

    def _integers(self, hidden: str, linear: QuantizedLinear) -> tuple[str, Tensor, Tensor]:
        scale = torch.tensor(linear.input_scale)
        zero = torch.tensor(linear.input_zero, dtype=torch.uint8)
        smoothed = self._op("Mul", hidden, linear.smoothing)
        return self._op("QuantizeLinear", smoothed, scale, zero), scale, zero


@torch.no_grad()
def write_graphs(model: Classifier, screen: Screen, quantizer: Quantizer, folder: Path) -> None:
    weights = WeightFile()
    for name, kind in (("model.onnx", IntegerGraph), ("model.gpu.onnx", FloatGraph)):
        (folder / name).write_bytes(kind(model, quantizer, weights).build().SerializeToString())
    (folder / SCREEN_FILE).write_bytes(ScreenGraph(weights).build(screen).SerializeToString())
    (folder / DATA_FILE).write_bytes(weights.content)
