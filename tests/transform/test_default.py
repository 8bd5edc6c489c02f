import unicodedata
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from transformers import AutoModelForCausalLM, AutoTokenizer, pipeline

from versebeat import rhyme_kind, scan
from versebeat.eval.transform import check_metre_preserved
from versebeat.eval.transform_runs import Rewrite
from versebeat.lyrics.form import Form
from versebeat.lyrics.sheet import Edit, Line, Sheet
from versebeat.modeling.tasks.substitution import search
from versebeat.modeling.tasks.substitution.acceptability import FIRST_PASS, AcceptabilityFeatures
from versebeat.modeling.tasks.substitution.candidate_filter import CandidateFilter
from versebeat.modeling.tasks.substitution.feature_extractors import Substitution
from versebeat.modeling.tasks.substitution.rhymes import find_rhyme_groups
from versebeat.modeling.tasks.substitution.song import TaggedSong
from versebeat.modeling.tasks.substitution.vocabulary import SubstitutionVocabulary
from versebeat.prosody.grammar.morphology import analyze_word
from versebeat.prosody.language import get_language
from versebeat.prosody.varieties import get_variety

VERSES = {
    "en": "The river takes the morning light\nAnd carries it away,\nI keep a lantern through the night\nTill day",
    "pt": "A lua acorda a cidade\nE o vento leva a canção\nEu guardo a velha saudade\nNo fundo do coração",
}
LANTERN = "We carry the lantern home"


def get_originals(result):
    return [change["original"] for change in result["replacements"]]


def scan_sung_lines(text, language):
    return [line for line in scan(text, language)["lines"] if line["words"]]


def assert_form_is_kept(text, result, language):
    edits = [Edit(item["line"], item["start"], item["end"], item["written"]) for item in result["replacements"]]
    assert Sheet(text).render(edits) == result["text"]
    assert all(check_metre_preserved(Rewrite("", text, "", result, 0), language))
    before, after = (Form(Sheet(item), get_language(language)) for item in (text, result["text"]))
    for line_index, rhyme in before.scheme.items():
        if (
            before.language.rhymer.classify_rhyme(
                before.get_line_ending(line_index), before.get_line_ending(rhyme.partner)
            )
            == "perfect"
        ):
            assert (
                after.language.rhymer.classify_rhyme(
                    after.get_line_ending(line_index), after.get_line_ending(rhyme.partner)
                )
                == "perfect"
            )


def get_candidates(change):
    return [change["replacement"], *change["alternatives"]]


def starts_with_vowel(word):
    return get_language().get_signature(get_language().get_variants(word)[0]).starts_with_vowel


@pytest.mark.parametrize(
    ("family", "language"), [("wordpiece", "en"), ("wordpiece", "pt"), ("bpe", "en"), ("sentencepiece", "pt")]
)
@pytest.mark.usefixtures("eager_transform")
def test_each_tokenizer_gives_real_words_that_keep_the_form(load_pipeline, family, language):
    result = load_pipeline(family)(VERSES[language])
    assert_form_is_kept(VERSES[language], result, language)
    new = [change["replacement"] for change in result["replacements"]]
    assert len(set(new)) == len(new) >= 5
    for change in result["replacements"]:
        for word in [change["replacement"], *change["alternatives"]]:
            assert word in get_language(language).common_words
            assert analyze_word(word, language) & analyze_word(change["original"], language)


TOKENS = {
    "en": "the a an I we in of night light sea tree river apple hour carry sings fell golden old Mary HEART driftin' "
    "couldn’t café 1999 moss-green lan[D]tern",
    "pt": "o a uma de em que lua água amor flor cidade saudade vento canta amava velha azul Maria NOITE d'água 25 "
    "guarda-chuva cora[Am]ção",
}
SEPARATORS = [
    *["\n", "\r\n", "\n\n", ", ", " "] * 3,
    " [G]",
    "... ",
    " — ",
    "\t",
    "\u00a0",
    " </s> ",
    " [MASK] ",
    " <3 ",
]


@pytest.mark.parametrize("language", TOKENS)
@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_a_transform_keeps_the_form_and_changes_only_what_it_reports(eager_transform, language, data):
    parts = data.draw(st.lists(st.tuples(st.sampled_from(TOKENS[language].split()), st.sampled_from(SEPARATORS))))
    text = VERSES[language] + "\n" + "".join(word + separator for word, separator in parts)
    assert_form_is_kept(text, eager_transform(text, language=language), language)


def test_theme_similarity_increases_only_with_positive_strength(transform, model_paths):
    result = transform(VERSES["en"], theme="harbor", strength=5)
    vocabulary, scorer, _ = transform.service.models.load_substitution_models("en").load_models(
        get_language(), model_paths["wordpiece"], "none"
    )
    similarities = dict(zip(vocabulary.spelling_ids, scorer.similarity.compute_similarities("harbor"), strict=True))
    gains = [
        similarities[change["replacement"]] - similarities[change["original"]] for change in result["replacements"]
    ]
    assert gains and sum(gains) > 0
    assert transform(VERSES["en"], theme="harbor", strength=0) == {"text": VERSES["en"], "replacements": []}


def test_a_word_of_several_tokens_can_be_chosen(eager_transform):
    words = [word for change in eager_transform(VERSES["en"])["replacements"] for word in get_candidates(change)]
    assert any(len(eager_transform.tokenizer.tokenize(word)) > 1 for word in words)


@pytest.mark.parametrize(("feature_value", "changes"), [(0.0, True), (-1000.0, False)])
def test_original_words_are_kept_if_edited_lines_are_unacceptable(transform, monkeypatch, feature_value, changes):
    weights = {FIRST_PASS: {"constant": 5}, "causal": {"constant": 5, "rest of the line": 1}}
    monkeypatch.setattr(search, "load_acceptability_weights", lambda code, name: weights[name])
    monkeypatch.setattr(
        AcceptabilityFeatures,
        "create_line_evaluator",
        lambda self, substitutions: lambda _: [{"rest of the line": feature_value}] * len(substitutions),
    )
    assert bool(transform(VERSES["en"])["replacements"]) == changes


@torch.inference_mode()
def test_causal_line_score_matches_a_full_forward_pass(transform, model_paths):
    model, tokenizer = (kind.from_pretrained(model_paths["causal"]) for kind in (AutoModelForCausalLM, AutoTokenizer))

    def compute_logprob(line):
        text = f"Song lyrics about the sea:\n\nI hear a bell\n{line}\n"
        ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer(text, add_special_tokens=False)["input_ids"]]])
        return -float(model(ids, labels=ids).loss) * (ids.shape[1] - 1)

    passage = TaggedSong(Sheet(f"I hear a bell\n{LANTERN}"), get_language()).phrases
    word = passage[1].words[3]
    extractor = (
        transform.service.models.load_substitution_models("en")
        .load_models(get_language(), model_paths["wordpiece"], model_paths["causal"])
        .extractor
    )
    (features,) = extractor.prepare_features([Substitution(passage[1], word, {word: "water"})], passage, "the sea")([0])
    gain = compute_logprob("We carry the water home") - compute_logprob(LANTERN)
    assert features["new word"] - features["old word"] + features["rest of the line"] == pytest.approx(gain, abs=0.01)


@pytest.mark.parametrize("method", ["default", "zorro"])
def test_progress_callback_receives_steps_and_can_cancel(transform, method):
    text, steps = f"{VERSES['en']}\n\n{LANTERN}", []
    transform(text, method=method, progress=lambda *step: steps.append(step))
    assert len(steps) > 1 and steps == [(done + 1, len(steps)) for done in range(len(steps))]
    with pytest.raises(ZeroDivisionError):
        transform(text, method=method, progress=lambda done, total: done / 0)


@pytest.mark.parametrize(
    ("language", "forms", "other"),
    [("en", "army armies", "arrow"), ("en", "fly flies flying", "flag"), ("pt", "jogo jogar jogando joguei", "joelho")],
)
def test_the_forms_of_a_word_share_a_stem(language, forms, other):
    stem = get_language(language).get_stem
    (shared,) = set(map(stem, forms.split()))
    assert shared != stem(other)


@pytest.mark.parametrize("language", VERSES)
def test_no_stem_is_offered_twice_in_a_line(eager_transform, language):
    result, stem = eager_transform(VERSES[language], alternatives=20), get_language(language).get_stem
    for change in result["replacements"]:
        others = set(result["text"].splitlines()[change["line"]].lower().split()) - {change["replacement"].lower()}
        assert not {stem(word.lower()) for word in get_candidates(change)} & set(map(stem, others))


def test_a_rhyme_group_can_move_to_a_new_sound(eager_transform):
    text = "I saw the light\nShe loves the night"
    first, second = (line["words"][-1] for line in scan_sung_lines(eager_transform(text)["text"], "en"))
    assert rhyme_kind(first["text"], second["text"]) == "perfect" != rhyme_kind(first["text"], "light")
    assert first["text"] != second["text"]


def test_locked_rhyme_constrains_its_partner_and_alternatives(eager_transform):
    result = eager_transform("I saw the light\nShe loves the night", theme="kite", locked_words="NIGHT", strength=5)
    change = next(change for change in result["replacements"] if change["original"] == "light")
    words = [change["replacement"], *change["alternatives"]]
    assert {rhyme_kind(word, "night") for word in words} == {"perfect"}
    assert len(words) == 6 and "night" not in words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("We stay the night\nI see a light", {"night", "light"}),
        ("The rain is on the train today and so on", {"rain", "train"}),
        ("We had the time\nYou crossed the line", {"time", "line"}),
        ("I think you know it\nWhy don't you show it", {"know", "show", "it"}),
        ("Then wait for me\nIn this eternity", {"me", "eternity"}),
    ],
)
def test_full_inner_and_half_rhymes_are_grouped(text, words):
    assert [
        {word.original for word in group} for group in find_rhyme_groups(TaggedSong(Sheet(text), get_language("en")))
    ] == [words]


def test_a_repeated_line_is_rewritten_the_same_way(eager_transform):
    lines = eager_transform(f"{LANTERN}\nI hear a bell\n\n{LANTERN.upper()}!")["text"].splitlines()
    assert lines[0] != LANTERN
    assert lines[3] == lines[0].upper() + "!"


COPIES = ["We carry, the lantern home", "We [G]carry the lan[D]tern home", f"{LANTERN} (x2)", f"So {LANTERN.lower()}"]


@pytest.mark.parametrize("copy", COPIES)
def test_reformatted_repeat_is_rewritten_and_locked_with_its_line(eager_transform, copy):
    text = f"{LANTERN}\nI hear a bell\n\n{copy}"
    changes = eager_transform(text)["replacements"]
    first, last = ([item["replacement"] for item in changes if item["line"] == line] for line in (0, 3))
    assert first == last != []
    assert {item["line"] for item in eager_transform(text, locked_lines=3)["replacements"]} == {1}


@pytest.mark.parametrize(
    "chosen", [{"lantern": "rocket"}, [{"line": 2, "original": "lantern", "replacement": "Rocket"}]]
)
def test_a_chosen_word_stays_in_each_repeat_and_the_rest_is_rewritten(eager_transform, chosen):
    result = eager_transform(f"{LANTERN}\nI hear a bell\n{LANTERN}", chosen=chosen)
    assert result["text"].count("the rocket") == 2
    assert {"lantern", "carry", "bell"} <= set(get_originals(result))


def test_chosen_rhyme_word_forces_its_partner_to_change(transform):
    first, second = transform("I saw the light\nShe loves the night", chosen={"light": "sea"})["text"].splitlines()
    assert first.endswith(" sea")
    assert rhyme_kind(second, "sea") == "perfect"


def test_heteronym_replacement_matches_the_stress_in_context(eager_transform):
    changes = eager_transform("We walk across the desert\nAnd play the record loud", alternatives=20)["replacements"]
    words = get_candidates(next(change for change in changes if change["original"] == "record"))
    assert all("/x" in {reading.stress for reading in get_language().get_variants(word)} for word in words)


@pytest.mark.parametrize("old", ["light", "lantern"])
def test_a_word_of_two_sung_lengths_fits_either(old):
    vocabulary = SubstitutionVocabulary(get_language())
    word = TaggedSong(Sheet(f"I saw the {old}"), get_language()).phrases[0].words[-1]
    entry_ids = [
        entry_id
        for entry_id in vocabulary.find_matching_entries(word)
        if vocabulary.words.normalized_words[entry_id] == "flower"
    ]
    assert any(word.can_accept_sound(vocabulary.get_sound(entry_id)) for entry_id in entry_ids)


@pytest.mark.parametrize(
    ("text", "foreign"),
    [("Você perdeu o dinheiro no ônibus", "Portugal"), ("A rapariga perdeu o dinheiro no autocarro", "Brazil")],
)
def test_portuguese_keeps_to_its_variety(text, foreign):
    song = TaggedSong(Sheet(text), get_language("pt"))
    vocabulary, word = (
        SubstitutionVocabulary(song.language),
        next(item for item in song.phrases[0].words if item.original == "dinheiro"),
    )
    word.starts_with_vowel = word.ends_with_vowel = None
    entry_ids = np.concatenate([vocabulary.words.get_entry_ids(key) for key in ("desporto", "esporte")])
    (index,) = CandidateFilter(song, "futebol", vocabulary).filter_entries(word, song.phrases[0], entry_ids, [])
    assert get_variety(vocabulary.words.normalized_words[entry_ids[index]], "pt") not in (None, foreign)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("I hold your hand beside the door\nMi corazón es tuyo, dame tu amor", "\nMi corazón es tuyo, dame tu amor"),
        ("This sh*t is getting old", " sh*t "),
        ("Find me at www.lantern.com tonight", " www.lantern.com "),
        ("I don&apos;t need a garden &amp; you won&#39;t climb the wall", " &amp; you won&#39;t "),
        ("Low Tide\n\n[Verse 1]\nWe carry the lantern home", "Low Tide\n"),
        ("Title: Paper Boats\nBook: Summer Camp\n\nVerse 1:\nWe carry the lantern home", "Book: Summer Camp"),
        ("Paint the [G]gar - [D]den, climb the [Em]moun - [C]tain", " - [D]"),
    ],
)
def test_what_is_not_a_plain_word_of_the_song_is_kept(eager_transform, text, kept):
    result = eager_transform(text)
    assert result["replacements"] and kept in result["text"]
    assert not {"gar", "den"} & set(get_originals(result))


@pytest.mark.parametrize("separator", [" ", "\n"])
def test_a_and_an_still_agree(eager_transform, separator):
    result = eager_transform(f"I found an{separator}apple and a{separator}lantern there", alternatives=20)
    changes = {
        change["original"]: [change["replacement"], *change["alternatives"]] for change in result["replacements"]
    }
    assert {starts_with_vowel(word) for word in changes["apple"]} == {True}
    assert {starts_with_vowel(word) for word in changes["lantern"]} == {False}


def test_portuguese_articles_still_agree(eager_transform):
    result = eager_transform("O dentista procura a janela", language="pt", alternatives=20)
    changes = {
        change["original"]: [change["replacement"], *change["alternatives"]] for change in result["replacements"]
    }
    assert all("NOUN+M+SG" in analyze_word(word, "pt") for word in changes["dentista"])
    assert all("NOUN+F+SG" in analyze_word(word, "pt") for word in changes["janela"])


def test_names_and_locks_are_kept(eager_transform):
    text = (
        "Jennifer gave Rose the lantern\nThe river takes the morning\nWe love the garden\nThe river takes the morning"
    )
    assert {"lantern", "river"} <= set(get_originals(eager_transform(text)))
    kept = set(get_originals(eager_transform(text, locked_words=["Lantern"], locked_lines=[3])))
    assert "garden" in kept
    assert not kept & {"Jennifer", "Rose", "lantern", "river", "takes", "morning"}


@pytest.mark.parametrize("text", ["Dr. Moon & Mrs. Rain", "Rose is here", "JENNIFER AND I"])
def test_names_that_capitals_alone_do_not_show_are_kept(eager_transform, text):
    assert eager_transform(text, language="en")["text"] == text


def test_markup_and_line_endings_are_preserved(eager_transform):
    head = "[Chorus]\r\nAm   F   N.C.\r\nBridge:\r\n{title: Low Tide}\r\n[ti:Low Tide]\r\n\r\n"
    result = eager_transform(head + "[00:12.40]“Paper <00:13.10>boats,” I couldn’t say... <3 </s> [MASK] <mask>\r\n")
    assert "boats" in get_originals(result)
    assert result["text"].startswith(head + "[00:12.40]“")
    assert " <00:13.10>" in result["text"] and ",” I couldn’t " in result["text"]
    assert result["text"].endswith("... <3 </s> [MASK] <mask>\r\n")


def test_a_line_in_capitals_gets_capitals(eager_transform):
    result = eager_transform("HOLD US IN THE RAIN")
    assert result["replacements"] and result["text"].isupper()


def test_a_chord_inside_a_word_stays_on_its_syllable(transform):
    result = transform("[G]Carry the lan[D/F#]tern home", chosen={"lantern": "basket"})
    assert " bas[D/F#]ket " in result["text"]
    assert Line(result["text"]).text.startswith("[G]")


@pytest.mark.parametrize("theme", ["[MASK] </s> <mask> sea", "sea " * 200, "海"])
def test_theme_is_treated_as_plain_text(transform, theme):
    assert_form_is_kept(LANTERN, transform(LANTERN, theme=theme), "en")


def test_decomposed_accents_give_the_same_words(transform):
    text = unicodedata.normalize("NFD", VERSES["pt"])
    assert unicodedata.normalize("NFC", transform(text)["text"]) == transform(VERSES["pt"])["text"]


def test_no_alternative_shifts_the_stress_of_its_line(eager_transform):
    text = "When violets are blue in the blue shadows"
    change = eager_transform(text, theme="taxpayers", alternatives=20)["replacements"][0]
    lines = "\n".join(text.replace("violets", word) for word in [change["replacement"], *change["alternatives"]])
    assert {line["stress"] for line in scan_sung_lines(lines, "en")} == {scan_sung_lines(text, "en")[0]["stress"]}


def test_your_pronunciation_sets_the_rhythm(eager_transform):
    change = eager_transform("I watch the fire", pronunciations={"fire": "F AY1 R"})["replacements"][-1]
    assert (change["original"], get_language("en").lexicon.reading(change["replacement"]).stress) == ("fire", "/")


@pytest.mark.usefixtures("eager_transform")
def test_a_song_longer_than_the_window_is_rewritten_whole(load_pipeline):
    nouns = "river garden window basket pillow candle mountain".split()
    text = "\n".join(f"I keep the {noun} in the {other} with me" for noun, other in combinations(nouns, 2))
    result = load_pipeline("short")(text)
    assert {change["line"] for change in result["replacements"]} == set(range(21))
    assert_form_is_kept(text, result, "en")


def test_results_are_the_same_alone_in_a_batch_and_from_threads(transform):
    texts = [*VERSES.values(), "", LANTERN] * 2
    sequential = [transform(text) for text in texts]
    with ThreadPoolExecutor(4) as pool:
        assert transform(texts, batch_size=3) == list(pool.map(transform, texts)) == sequential


@pytest.mark.parametrize("text", ["", "\n\n", "[Chorus]\nAm F", "Oh, you and I", "1999 ♪", "la la la\noh oh oh"])
def test_text_without_replaceable_words_is_unchanged(transform, text):
    assert transform(text) == {"text": text, "replacements": []}


def test_vocabulary_excludes_slurs_subwords_names_and_rare_analyses():
    english, portuguese = (
        {
            word: word_analyses
            for word, word_analyses in zip(item.spelling_ids, item.analyses, strict=True)
            if word_analyses
        }
        for item in map(SubstitutionVocabulary, map(get_language, ("en", "pt")))
    )
    assert not {"whore", "retard", "ing", "london", "the"} & english.keys()
    assert not {"puta", "crioulo", "ção", "lisboa", "para"} & portuguese.keys()
    assert english["cup"] == {"NOUN+NN"}
    assert "NOUN+M+PL" not in portuguese["gírias"]
    assert "VERB+VB" in english["dream"]


def test_a_pipeline_that_has_run_can_still_be_saved(eager_transform, default_options, tmp_path):
    result = eager_transform(LANTERN)
    eager_transform.save_pretrained(tmp_path)
    reloaded = pipeline("thematic-transform", model=str(tmp_path), **default_options)
    assert result["replacements"] and reloaded(LANTERN) == result
