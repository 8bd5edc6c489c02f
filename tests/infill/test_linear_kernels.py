"""The CPU kernels for a T5's linear layers."""

import pytest
import torch

from versebeat.modeling.backends.t5 import linear_kernels
from versebeat.modeling.backends.t5.linear_kernels import apply_linear, prepack_weights


@pytest.mark.parametrize("row_count", [1, 7, 40])
@pytest.mark.parametrize("checkpoint_dtype", [torch.float16, torch.float32])
@torch.no_grad()
def test_kernel_matches_layer_after_weight_update(checkpoint_dtype, row_count):
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(48, 20, bias=False), 1e5 * torch.randn(row_count, 48)
    for _ in range(2):
        layer.weight.data.copy_(torch.randn(20, 48).to(checkpoint_dtype))
        prepack_weights(layer)
        torch.testing.assert_close(apply_linear(layer, inputs), layer(inputs), rtol=1e-5, atol=1.0)


@torch.no_grad()
def test_converted_layer_runs_in_its_new_dtype():
    layer = torch.nn.Linear(8, 4, bias=False).half().float()
    prepack_weights(layer)
    prepack_weights(layer.bfloat16())
    assert apply_linear(layer, torch.ones(20, 8).bfloat16()).dtype == torch.bfloat16


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("engine", torch.backends.quantized.supported_engines)
@torch.no_grad()
def test_engine_uses_float16_kernel_or_logs_fallback_once(engine, monkeypatch, caplog):
    monkeypatch.setattr(torch.backends.quantized, "engine", engine)
    linear_kernels._has_float16_kernel.cache_clear()
    model = torch.nn.Sequential(*(torch.nn.Linear(8, 8, bias=False) for _ in range(2))).half().float()
    inputs, forward_calls = torch.ones(2, 8), []
    expected = model[0](inputs)
    model[0].register_forward_hook(lambda *_: forward_calls.append(1))
    prepack_weights(model)
    torch.testing.assert_close(apply_linear(model[0], inputs), expected)
    expected_fallback_count = 0 if engine in ("x86", "fbgemm") else 1
    assert len(forward_calls) == caplog.text.count("running the T5 in float32") == expected_fallback_count
