"""INT8 weights, and fixed scales for the activations that meet them."""

from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from .network import Classifier

# Without VNNI, x86 adds pairs of 8-bit products in 16 bits. Seven-bit weights cannot overflow that.
_WEIGHT_LIMIT = 63
# A few channels are far larger than the rest, so this much of their range moves to the weights.
# At the usual half, most of GELU's outputs would be smaller than one step.
_RANGE_MOVED = 0.8


@dataclass(frozen=True)
class QuantizedLinear:
    """Computes `(x * smoothing) @ (weights * weight_scales) + bias`."""

    smoothing: Tensor
    input_scale: float
    input_zero: int
    weights: Tensor
    weight_scales: Tensor
    bias: Tensor


class Quantizer:
    """Knows the range of each linear layer's input, from a sample of batches.

    Fixed scales, unlike dynamic ones, make a score independent of the rest of its batch.
    """

    def __init__(self, model: Classifier, batches: Iterable[tuple[Tensor, Tensor, Tensor]]) -> None:
        self._seen: dict[nn.Module, list[Tensor]] = {}
        linears = [module for module in model.modules() if isinstance(module, nn.Linear)]
        hooks = [linear.register_forward_pre_hook(self._observe) for linear in linears]
        with torch.no_grad():
            for batch in batches:
                model(*batch)
        for hook in hooks:
            hook.remove()

    def _observe(self, linear: nn.Module, inputs: tuple[Tensor]) -> None:
        self._seen.setdefault(linear, []).extend(inputs[0].flatten(0, -2).aminmax(dim=0))

    def linear(self, *linears: nn.Linear) -> QuantizedLinear:
        """Layers that share an input, side by side as one."""
        low, high = torch.stack(self._seen[linears[0]]).aminmax(dim=0)
        weights = torch.cat([linear.weight.detach() for linear in linears]).T
        ranges = torch.maximum(-low, high).clamp(min=1e-2)
        smoothing = weights.abs().amax(1) ** (1 - _RANGE_MOVED) / ranges**_RANGE_MOVED
        bottom = min(float((low * smoothing).min()), 0.0)
        scale = (float((high * smoothing).max()) - bottom) / 255
        columns, column_scales = quantize_rows((weights / smoothing[:, None]).T, _WEIGHT_LIMIT)
        bias = torch.cat([linear.bias.detach() for linear in linears])
        return QuantizedLinear(
            smoothing, scale, round(-bottom / scale), columns.T, column_scales, bias
        )


def quantize_rows(matrix: Tensor, limit: int = 127) -> tuple[Tensor, Tensor]:
    """The matrix in INT8, and each row's scale."""
    scales = matrix.abs().amax(1).clamp(min=1e-8) / limit
    return (matrix / scales[:, None]).round().to(torch.int8), scales
