"""Quantized linear layers: their accuracy, the kernel that they run on, and the fallback's notice."""

import subprocess
import sys

import pytest
import torch

from versebeat.modeling.backends import quantization
from versebeat.modeling.backends.quantization import BFloat16Linear, Int8Linear, has_bfloat16, quantize_model

pytestmark = pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="the kernels need AVX2")


@pytest.fixture(autouse=True)
def clear_layer_class_cache():
    quantization._select_layer_class.cache_clear()
    yield
    quantization._select_layer_class.cache_clear()


def build_model():
    return torch.nn.Sequential(torch.nn.Linear(8, 256), torch.nn.Linear(256, 256), torch.nn.Linear(256, 4))


@pytest.mark.parametrize("layer_class", [Int8Linear, *[BFloat16Linear] * has_bfloat16()])
@torch.inference_mode()
def test_quantized_layer_matches_float32_beside_outlier_token(layer_class):
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(256, 32), torch.randn(2, 5, 256)
    inputs[0, 0, 7] = 1e4
    inputs[1, 1] = 0.0
    expected = layer(inputs)
    errors = (layer_class(layer)(inputs) - expected).norm(dim=-1) / expected.norm(dim=-1)
    assert errors.max() < 0.05


@pytest.mark.parametrize("out_features", [1, 30, 300])
@pytest.mark.parametrize("batch_shape", [(), (0,), (1,), (7,), (3, 50), (2, 0)])
@torch.inference_mode()
def test_int8_layer_equals_exact_integer_product(batch_shape, out_features):
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(320, out_features), torch.randn(*batch_shape, 320)
    weight, weight_scales = quantization._quantize_weight(layer.weight)
    rotated = quantization._rotate_rows(inputs)
    scales = rotated.abs().amax(-1, keepdim=True)
    product = (rotated / scales * 127).round().double() @ weight.double().T
    expected = (product / (127 * 63) * scales * weight_scales.T + layer.bias).view(*batch_shape, out_features)
    torch.testing.assert_close(Int8Linear(layer)(inputs), expected.float())


@pytest.mark.parametrize("engine", torch.backends.quantized.supported_engines)
def test_wide_layers_are_quantized_on_every_engine(engine, monkeypatch, caplog):
    monkeypatch.setattr(torch.backends.quantized, "engine", engine)
    model, expected_class = build_model(), BFloat16Linear if has_bfloat16() else Int8Linear
    quantize_model(model)
    assert [type(layer) for layer in model] == [torch.nn.Linear, expected_class, expected_class]
    assert not caplog.text


@pytest.mark.parametrize("row_count", [1, 6, 200])
@torch.inference_mode()
def test_int8_layer_runs_optimized_kernel_without_reordering_weights(row_count, capfd):
    layer = Int8Linear(torch.nn.Linear(960, 320))
    with torch.backends.mkldnn.verbose(torch.backends.mkldnn.VERBOSE_ON):
        layer(torch.ones(row_count, 960))
    (primitive,) = [line for line in capfd.readouterr().out.splitlines() if ",exec,cpu," in line]
    assert ",convolution,jit" in primitive or ",convolution,brg" in primitive


def test_quantization_emits_no_warning():
    # torch emits a deprecation warning only once per process.
    program = f"""
import torch, {quantization.__name__} as quantization
model = torch.nn.Sequential(torch.nn.Linear(256, 4))
quantization.{quantize_model.__name__}(model)
model(torch.ones(256))
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=300)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("cause", ["needs an x86 CPU with AVX2", "no attribute 'qconv_prepack'"])
def test_float32_fallback_logs_its_cause_once(cause, monkeypatch, caplog):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": "AVX2" not in cause})
    monkeypatch.setattr(torch.ops, "onednn", object())
    model = build_model()
    quantize_model(model)
    assert all(type(layer) is torch.nn.Linear for layer in model)
    (message,) = caplog.messages
    assert cause in message and "float32" in message
