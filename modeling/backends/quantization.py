"""CPU inference for a pretrained model's linear layers, on oneDNN with prepacked weights.

Matrix products run in bfloat16 where the CPU supports it, and otherwise in int8. Activations stay in float32.
"""

import logging
from collections.abc import Callable
from functools import cache, reduce

import torch

_logger = logging.getLogger("versebeat")

_TYPICAL_ROW_COUNT = 32
"""The input size for which oneDNN chooses the weights' layout. Any other size works too."""
_WEIGHT_CHUNK_ROWS = 128
"""Weights are quantized in chunks that fit the CPU cache."""
_ROTATION_SIZE = 64
_MIN_IN_FEATURES = 256
"""Below this, call overhead outweighs the matrix product."""
# Without VNNI, pairs of products accumulate in 16 bits, which leaves 7 bits for the weights.
_MAX_WEIGHT, _MAX_INPUT, _INPUT_ZERO_POINT = 63, 127, 128
_INPUT_SCALE = torch.tensor(_MAX_INPUT, dtype=torch.float32, device="cpu")
_ROUNDING_OFFSET = torch.tensor(1.5 * 2**23 + _INPUT_ZERO_POINT, dtype=torch.float32, device="cpu")
"""Adding this rounds a float32 to an integer, and leaves that integer plus the zero point in its lowest byte."""
_POINTWISE_GEOMETRY = [1, 1], [0, 0], [1, 1], 1  # Stride, padding, dilation and groups.


class BFloat16Linear(torch.nn.Module):
    """A linear layer that multiplies in bfloat16."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach().bfloat16(), _TYPICAL_ROW_COUNT)
        self._bias = None if layer.bias is None else layer.bias.detach().bfloat16()
        self._out_features = layer.out_features

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """Apply the layer to `inputs`."""
        if not inputs.numel():
            return inputs.new_empty(*inputs.shape[:-1], self._out_features)
        product = torch.ops.mkldnn._linear_pointwise(inputs.bfloat16(), self._weight, self._bias, "none", [], "")
        output: torch.Tensor = product.to(inputs.dtype)
        return output


class Int8Linear(torch.nn.Module):
    """A linear layer that multiplies in int8, with one scale per token and one per output channel.

    A language model's outlier channels would round the others to zero, so a Hadamard rotation of the inputs and the
    weights spreads them first. The product is a 1 × 1 convolution: on AVX2, oneDNN's `qlinear_pointwise` takes twice as
    long for a few tokens, and FBGEMM needs the deprecated `torch.qint8`.
    """

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        chunks, scales = zip(*map(_quantize_weight, layer.weight.detach().split(_WEIGHT_CHUNK_ROWS)), strict=True)
        self._channel_scales = torch.cat(scales)[:, 0]
        self._bias = None if layer.bias is None else layer.bias.detach().float()
        self._out_features = layer.out_features
        scale, shape = torch.tensor([1 / _MAX_WEIGHT]), [1, layer.in_features, 1, _TYPICAL_ROW_COUNT]
        input_format = 1 / _MAX_INPUT, _INPUT_ZERO_POINT
        kernel = torch.cat(chunks)[:, :, None, None]
        weight = torch.ops.onednn.qconv_prepack(kernel, scale, *input_format, *_POINTWISE_GEOMETRY, shape)
        operands = *input_format, weight, scale, torch.zeros(1, dtype=torch.int64), None
        self._arguments: tuple[object, ...] = *operands, *_POINTWISE_GEOMETRY, 1.0, 0, torch.float32, "none", [], ""

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """Apply the layer to `inputs`."""
        *batch_shape, in_features = inputs.shape
        size, out_features = inputs.numel(), self._out_features
        if not size:
            return inputs.new_empty(*batch_shape, out_features)
        rotated, row_count = _rotate_rows(inputs), size // in_features
        scales = _compute_row_scales(rotated)
        quantized = rotated.div_(scales).mul_(_INPUT_SCALE).add_(_ROUNDING_OFFSET).view(torch.int32).to(torch.uint8)
        # The convolution's input and output are channels-last images with one pixel per row.
        image = quantized.as_strided((1, in_features, 1, row_count), (size, 1, size, in_features))
        product = torch.ops.onednn.qconv_pointwise.default(image, *self._arguments)
        output: torch.Tensor = product.as_strided((row_count, out_features), (out_features, 1))
        output.mul_(scales).mul_(self._channel_scales)
        return (output if self._bias is None else output.add_(self._bias)).view(*batch_shape, out_features)


def has_bfloat16() -> bool:
    """Return whether the CPU has bfloat16 multiplication instructions."""
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def quantize_model(model: torch.nn.Module) -> None:
    """Quantize `model` in place if it is float32 on the CPU. It can then no longer be trained, moved or saved."""
    parameter = next(model.parameters())
    if parameter.is_cpu and parameter.dtype == torch.float32:
        quantize_checkpoint(model)


def quantize_checkpoint(model: torch.nn.Module) -> None:
    """Quantize a CPU `model` directly from its checkpoint's dtype, and convert its other parameters to float32."""
    # Iterating over names frees each layer's original weights before the next layer is quantized.
    for name in [name for name, _ in model.named_modules()]:
        quantize_layer(model, name)
    model.float()


def quantize_layer(model: torch.nn.Module, name: str) -> None:
    """Quantize the submodule `name` of a CPU `model` if it is a wide linear layer. It then maps float32 to float32."""
    layer = model.get_submodule(name)
    if type(layer) is torch.nn.Linear and _is_quantizable(layer) and (layer_class := _select_layer_class()):
        model.set_submodule(name, layer_class(layer))


def _is_quantizable(layer: torch.nn.Linear) -> bool:
    return layer.in_features >= _MIN_IN_FEATURES and layer.in_features % _ROTATION_SIZE == 0


@cache
def _select_layer_class() -> Callable[[torch.nn.Linear], torch.nn.Module] | None:
    """Return the layer class for this CPU. If there is none, log the cause once and return `None`."""
    cause = "the int8 kernel needs an x86 CPU with AVX2"
    if torch.cpu.get_capabilities().get("avx2"):
        layer_class = BFloat16Linear if has_bfloat16() else Int8Linear
        probe = torch.nn.Linear(_ROTATION_SIZE, _ROTATION_SIZE, bias=False, device="meta")
        probe.weight = torch.nn.Parameter(torch.eye(_ROTATION_SIZE))
        try:
            layer_class(probe)(torch.ones(1, _ROTATION_SIZE))
        except (AttributeError, RuntimeError, TypeError) as error:  # The operators are not in torch's public API.
            cause = f"torch {torch.__version__}: {' '.join(str(error).split())}"
        else:
            return layer_class
    _logger.warning("versebeat: cannot quantize the pretrained models (%s); running them in float32.", cause)
    return None


@cache
def _build_hadamard_matrix() -> torch.Tensor:
    factor = torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / 2**0.5
    return reduce(torch.kron, [factor] * (_ROTATION_SIZE.bit_length() - 1))


def _rotate_rows(values: torch.Tensor) -> torch.Tensor:
    return values.reshape(-1, _ROTATION_SIZE).mm(_build_hadamard_matrix()).view(-1, values.shape[-1])


def _quantize_weight(weight: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the rotated rows of `weight` in int8, and each row's scale."""
    rotated = _rotate_rows(weight.float())
    scales = _compute_row_scales(rotated)
    return rotated.mul_(_MAX_WEIGHT / scales).round_().to(torch.int8), scales


def _compute_row_scales(rows: torch.Tensor) -> torch.Tensor:
    return rows.abs().amax(-1, True).clamp_min_(1e-12)
