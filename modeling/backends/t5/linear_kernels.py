"""Faster CPU kernels for a T5's linear layers. They give the same results, and do not modify the model."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import torch

_MIN_ONEDNN_ROWS = 16  # Measured: for fewer rows, converting to oneDNN's layout costs more than it saves.

type _Kernel = Callable[[torch.Tensor], torch.Tensor]


class _PackedWeight(NamedTuple):
    """A layer's float16 kernel, if it has one, and the first row of the weights that it was built from."""

    first_row: torch.Tensor
    kernel: _Kernel | None


_packed_weights: WeakKeyDictionary[torch.nn.Module, _PackedWeight] = WeakKeyDictionary()


def prepack_weights(model: Any) -> None:
    """Cache a float16 copy of each layer that converts losslessly, since decoding is bound by memory bandwidth.

    Call it before each use of `model`: layers that were trained or moved since the last call are packed again.
    """
    for layer in model.modules():
        if not _is_packable(layer):
            _packed_weights.pop(layer, None)
        elif layer not in _packed_weights or not torch.equal(_packed_weights[layer].first_row, layer.weight[0]):
            weight = layer.weight.detach()
            _packed_weights[layer] = _PackedWeight(weight[0].clone(), _build_float16_kernel(weight))


def apply_linear(layer: Any, inputs: torch.Tensor) -> torch.Tensor:
    """Apply `layer` to `inputs`. In float32, oneDNN is over twice as fast as torch's default on AMD's AVX-512 CPUs."""
    packed = _packed_weights.get(layer)
    if packed and packed.kernel:
        return packed.kernel(inputs)
    use_onednn = packed and len(inputs) >= _MIN_ONEDNN_ROWS and torch.backends.mkldnn.is_available()
    output: torch.Tensor = layer(inputs.to_mkldnn()).to_dense() if use_onednn else layer(inputs)
    return output


def _is_packable(layer: Any) -> bool:
    is_plain_linear = type(layer) is torch.nn.Linear and layer.bias is None
    return is_plain_linear and layer.weight.is_cpu and layer.weight.dtype == torch.float32


def _build_float16_kernel(weight: torch.Tensor) -> _Kernel | None:
    """Return FBGEMM's kernel, which reads float16 and accumulates in float32, or `None` if it cannot serve `weight`."""
    if not torch.equal(weight.half().float(), weight) or not _has_float16_kernel(torch.backends.quantized.engine):
        return None
    packed = torch.ops.quantized.linear_prepack_fp16(weight, None)
    return lambda inputs: torch.ops.quantized.linear_dynamic_fp16(inputs, packed)


@cache
def _has_float16_kernel(engine: str) -> bool:
    """Return whether `engine`, torch's current quantized engine, has the kernel. If not, log that once."""
    try:
        packed = torch.ops.quantized.linear_prepack_fp16(torch.ones(1, 1), None)
        torch.ops.quantized.linear_dynamic_fp16(torch.ones(1, 1), packed)
    except AttributeError, RuntimeError:  # The operators are not in torch's public API.
        message = "versebeat: torch's %s engine has no float16 kernel; running the T5 in float32, with equal results."
        logging.getLogger("versebeat").warning(message, engine)
        return False
    return True
