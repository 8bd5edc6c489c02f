from copy import deepcopy

import pytest
from transformers import pipeline

from versebeat import InputError

LANTERN = "We carry the lantern home"
PORTUGUESE = "A lua acorda a cidade\nE o vento leva a canção"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (LANTERN, {"theme": " …"}, "the theme is empty"),
        (LANTERN, {"theme": "a" * 1001}, "limit of 1,000"),
        (LANTERN, {"strength": float("nan")}, "strength must be a number"),
        (LANTERN, {"alternatives": 21}, "from 0 to 20"),
        (LANTERN, {"locked_lines": [1]}, "a locked line"),
        (LANTERN, {"language": "fr"}, "must be en or pt"),
        (LANTERN, {"method": "best"}, "default, parody or zorro"),
        (LANTERN, {"language": ["en"]}, "must be en or pt"),
        (LANTERN, {"pronunciations": ["lantern"]}, "pronunciations must map"),
        (LANTERN, {"chosen": {"lantern": "sea"}}, "cannot be sung in place"),
        (LANTERN, {"chosen": {"river": "rocket"}}, "not in the text"),
        (LANTERN, {"chosen": ["rocket"]}, "needs an 'original'"),
        (LANTERN, {"with_words": "cat"}, "belong to the method parody"),
        (PORTUGUESE, {"method": "parody"}, "English only"),
        (LANTERN, {"candidates": 5}, "belong to the method zorro"),
        (LANTERN, {"method": "zorro", "constraints": ["rhyme"]}, "morphology or metre"),
        (LANTERN, {"theme_model": "/no/such/model"}, "cannot load the theme model"),
        (LANTERN, {"sense_model": "/no/such/model"}, "cannot load the sense model"),
        (PORTUGUESE, {"language": "en"}, "looks Portuguese, not English"),
        ("Die Sonne scheint über dem stillen Wald und wir gehen nach Hause", {}, "looks German"),
        ("Река уносит утренний свет", {}, "Latin alphabet"),
        pytest.param("la la\n" * 25_001, {}, "limit of 50,000 words", id="long text"),
        pytest.param("the " + "ab" * 51, {}, "limit of 100 letters", id="long word"),
    ],
)
def test_bad_input_names_its_cause(transform, text, options, message):
    with pytest.raises(InputError, match=message):
        transform(text, **options)


def test_a_model_of_another_language_is_rejected(load_pipeline):
    with pytest.raises(InputError, match=r"not made for Portuguese.*xlm-roberta-base"):
        load_pipeline("short")(PORTUGUESE)


def test_a_checkpoint_without_a_masked_head_is_rejected(transform, tmp_path):
    deepcopy(transform.model.base_model).save_pretrained(tmp_path)  # Saving rewrites the shared model's configuration.
    transform.tokenizer.save_pretrained(tmp_path)
    with pytest.raises(InputError, match="not a masked language model"):
        pipeline("thematic-transform", model=str(tmp_path))
