"""A T5's layers over a batch's concatenated tokens. Padding is added only for attention."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn import functional
from transformers.activations import NewGELUActivation

from versebeat.modeling.backends.t5.linear_kernels import apply_linear

type KeyValues = tuple[torch.Tensor, torch.Tensor]
"""An attention layer's keys and values, indexed by row, head and position."""


class PackedBatch:
    """Attention over concatenated sequences of the given `lengths`."""

    def __init__(self, lengths: Sequence[int], device: torch.device) -> None:
        self.row_count, self.max_length = len(lengths), max(lengths)
        self._padded_indices = None
        if min(lengths) < self.max_length:
            is_token = torch.arange(self.max_length) < torch.tensor(lengths)[:, None]
            self._padded_indices = is_token.flatten().nonzero()[:, 0].to(device)

    def project_key_values(self, attention: Any, hidden: torch.Tensor) -> KeyValues:
        """Return the keys and values of `hidden`."""
        return self._project_heads(attention, attention.k, hidden), self._project_heads(attention, attention.v, hidden)

    def apply_attention(
        self, attention: Any, hidden: torch.Tensor, key_values: KeyValues, bias: torch.Tensor
    ) -> torch.Tensor:
        """Return the attention output of each token in `hidden` over its own row of `key_values`."""
        queries = self._project_heads(attention, attention.q, hidden)
        attended = functional.scaled_dot_product_attention(queries, *key_values, bias, scale=1.0)
        flat = attended.transpose(1, 2).reshape(self.row_count * self.max_length, -1)
        return apply_linear(attention.o, flat if self._padded_indices is None else flat[self._padded_indices])

    def _project_heads(self, attention: Any, projection: Any, hidden: torch.Tensor) -> torch.Tensor:
        flat = apply_linear(projection, hidden)
        if self._padded_indices is not None:
            padded = flat.new_zeros(self.row_count * self.max_length, flat.shape[1])
            flat = padded.index_copy_(0, self._padded_indices, flat)
        return flat.view(self.row_count, self.max_length, attention.n_heads, -1).transpose(1, 2)


def apply_layer_norm(layer: Any, hidden: torch.Tensor) -> torch.Tensor:
    """Apply T5's RMS norm to the float32 residual stream, and return the model's dtype."""
    weight: torch.Tensor = layer.weight
    return functional.rms_norm(hidden, weight.shape, eps=layer.variance_epsilon).to(weight.dtype) * weight


def apply_feed_forward(layer: Any, hidden: torch.Tensor) -> torch.Tensor:
    """Return a feed-forward layer's contribution to the residual stream."""
    dense, normed = layer.DenseReluDense, apply_layer_norm(layer.layer_norm, hidden)
    is_gated = hasattr(dense, "wi_0")
    inner = apply_linear(dense.wi_0 if is_gated else dense.wi, normed)
    inner = functional.gelu(inner, approximate="tanh") if isinstance(dense.act, NewGELUActivation) else dense.act(inner)
    inner = inner * apply_linear(dense.wi_1, normed) if is_gated else inner
    return apply_linear(dense.wo, inner.to(dense.wo.weight.dtype))
