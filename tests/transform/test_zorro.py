import pytest
import torch

from versebeat.lyrics.sheet import Sheet
from versebeat.modeling.tasks.substitution.song import TaggedSong
from versebeat.prosody.grammar.morphology import analyze_word
from versebeat.prosody.language import get_language

LINES = ["o vento leva a canção", "eu guardo a velha cidade"]
THEME = "plano de saúde"
CONFIGURATIONS = [[], ["morphology"], ["metre"], ["morphology", "metre"]]


@torch.inference_mode()
def run_reference_loop(transform, line, constraints, count):
    """The paper's steps: mask a word, embed the line with each candidate in turn, and only then filter."""
    model, tokenizer, language = transform.model, transform.tokenizer, get_language("pt")

    def embed_text(text):
        return model.base_model(**tokenizer(text, return_tensors="pt"))[0][0, 0]

    words, target = line.split(), embed_text(THEME)
    for index, word in enumerate(TaggedSong(Sheet(line), language).phrases[0].words):
        if not word.analyses:
            continue
        inputs = tokenizer(" ".join([*words[:index], "[MASK]", *words[index + 1 :]]), return_tensors="pt")
        logits = model(**inputs).logits[inputs["input_ids"] == tokenizer.mask_token_id][0]
        old, ranked = language.lexicon.reading(word.original), []
        for token in tokenizer.convert_ids_to_tokens(logits.topk(count).indices.tolist()):
            similarity = torch.cosine_similarity(
                embed_text(" ".join([*words[:index], token, *words[index + 1 :]])), target, 0
            )
            if not token.isalpha() or token == word.original or language.is_blocklisted(token):
                continue
            new = language.lexicon.reading(token)
            has_analysis = token in language.common_words and word.analyses & analyze_word(token, "pt")
            if ("morphology" in constraints and not has_analysis) or (
                "metre" in constraints and new.stress != old.stress
            ):
                continue
            rhymes = "metre" in constraints and index == len(words) - 1 and new.rhyme == old.rhyme
            ranked.append((rhymes, float(similarity), token))
        words[index] = max(ranked)[2] if ranked else word.original
    return " ".join(words)


@pytest.mark.parametrize("constraints", CONFIGURATIONS)
def test_filtering_first_matches_the_reference_loop(transform, constraints):
    result = transform("\n".join(LINES), theme=THEME, method="zorro", constraints=constraints, candidates=150)
    assert result["replacements"]
    assert result["text"].splitlines() == [run_reference_loop(transform, line, constraints, 150) for line in LINES]


def test_a_rhyme_is_preferred_at_the_end_of_a_line(transform):
    assert (
        transform(LINES[0], theme=THEME, method="zorro", candidates=5000)["replacements"][-1]["replacement"][-2:]
        == "ão"
    )


def test_the_original_is_kept_where_nothing_fits(transform):
    text = "uma extraordinária responsabilidade"
    assert transform(text, method="zorro", language="pt", candidates=20)["text"] == text
    assert transform(text, method="zorro", language="pt", candidates=20, constraints=[])["text"] != text


@pytest.mark.parametrize("family", ["bpe", "sentencepiece"])
def test_other_tokenizers_give_whole_words(load_pipeline, family):
    other = load_pipeline(family)
    changes = other("The river takes the morning light", method="zorro", constraints=[], candidates=50)["replacements"]
    assert changes
    for change in changes:
        assert change["replacement"].isalpha() and len(other.tokenizer.tokenize(" " + change["replacement"])) == 1
