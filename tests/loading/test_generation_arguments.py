"""transformers' generation arguments in unconstrained decoding."""

import pytest

from versebeat import InputError
from versebeat.pipelines.base import load_pipeline

LINE = "The <x/x/x/> is calling me home"


@pytest.fixture(scope="module")
def generate_texts():
    fill = load_pipeline("beat-infill", constrained=False, top_k=2)
    return lambda **options: [candidate["fills"][0]["text"] for candidate in fill(LINE, **options)]


def test_max_new_tokens_limits_the_output(generate_texts):
    assert min(map(len, generate_texts())) > 3
    assert generate_texts(max_new_tokens=3) == generate_texts(generate_kwargs={"max_new_tokens": 3})
    assert 0 < max(map(len, generate_texts(max_new_tokens=3, num_beams=4))) <= 3


def test_sampling_arguments_apply_to_seeded_sampling(generate_texts):
    (greedy,) = generate_texts(top_k=1)
    assert set(generate_texts(temperature=5, seed=0)) != {greedy}
    assert set(generate_texts(seed=0, generate_kwargs={"top_k": 1, "temperature": 5})) == {greedy}


@pytest.mark.parametrize(
    ("options", "error_class", "message"),
    [
        ({"max_new_tokens": 3, "constrained": True}, InputError, "need constrained=False: max_new_tokens"),
        ({"max_new_tokens": 0}, InputError, "max_new_tokens"),
        ({"num_beams": 1}, InputError, "at least top_k=2"),
        ({"num_beams": 2, "do_sample": True}, InputError, "1 when sampling"),
        ({"num_return_sequences": 3}, InputError, "cannot set num_return_sequences"),
        ({"repetition_penalty": -1.0}, InputError, "penalty"),
        ({"max_new_token": 3}, TypeError, "unexpected keyword argument 'max_new_token'"),
    ],
)
def test_invalid_generation_arguments_are_rejected(generate_texts, options, error_class, message):
    with pytest.raises(error_class, match=message):
        generate_texts(**options)
