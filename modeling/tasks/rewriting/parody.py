"""Parody: new lines on a theme, with the form of an original."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise

import torch

from versebeat.lyrics.repair.edits import capitalize_pronoun
from versebeat.lyrics.template import Template
from versebeat.modeling.decoding.scorer import MAX_SHORT_GAP_SYLLABLES, Scorer
from versebeat.modeling.decoding.scorers.registry import ScorerRegistry
from versebeat.modeling.tasks.config import InfillConfig
from versebeat.modeling.tasks.infill.requests import GapQuery, RequestBuilder
from versebeat.modeling.tasks.loop import Draft, Proposal, ProposalGroup, complete_templates
from versebeat.modeling.tasks.rewriting.line_scorers import LineScorers
from versebeat.modeling.tasks.rewriting.parody_reranker import ParodyReranker
from versebeat.prosody.tokenization import normalize_word
from versebeat.utils.progress import ProgressCallback

# All were set by hand on the tuning stanzas. Costs are in nats.
_PROMPTED_THEME_SHARE = 0.6  # The share of the theme bias that is kept for a scorer whose prompt names the theme.
_FREE_WIDTH, _FRAMED_WIDTH, _SHORT_GAP_WIDTH = 3, 2, 10
_MIN_FRAMED_SYLLABLES, _MIN_NEW_SYLLABLE_SHARE = 5, 0.4
_OPENING_WORD_COUNT, _TRIED_WORD_COST = 4, 6.0
_ORIGINAL_WORD_COST = 3.0  # For a content word of the original, except its last.
_CONJUNCTION_COST = 1.5  # Without this, lines are padded with a list that ends in the rhyme.
_PHRASE_OPENING_TAGS = ("ADP", "CCONJ")  # Such a phrase, as `at the door`, can follow nearly any clause.


class ParodyGenerator:
    """Queries one scorer several times for each gap.

    A free line often fails to reach its rhyme, so other queries keep the original's opening or closing words. A beam's
    lines share their first words, so a last query penalizes those.
    """

    def __init__(self, builder: RequestBuilder, scorer: Scorer) -> None:
        self._builder, self._scorer, self._language = builder, scorer, builder.template.language

    def generate_proposals(self, drafts: Sequence[Draft], add_steps: Callable[[int], None]) -> Iterator[ProposalGroup]:
        """Yield each gap of the only draft as a group of its own."""
        (draft,) = drafts
        for index, gap in enumerate(draft.template.gaps):
            queries = [self._build_query(draft, index, *frame) for frame in self._generate_frames(draft, index)]
            found = self._run_queries(draft, index, queries)
            if gap.pattern.syllable_count >= _MIN_FRAMED_SYLLABLES:
                tried = [normalize_word(word) for words in found for word in words[:_OPENING_WORD_COUNT]]
                found += self._run_queries(draft, index, [self._build_query(draft, index, tried_words=tried)])
            distinct = {tuple(map(normalize_word, words)): " ".join(words) for words in found}
            # A single word may stay, if another gap has already changed its line.
            earlier = [other for other in draft.fills if draft.template.gaps[other].line == gap.line]
            if " " in gap.original or not any(draft.is_changed(other) for other in earlier):
                distinct.pop(tuple(map(normalize_word, gap.original.split())), None)
            texts = [text for words, text in distinct.items() if all(one != other for one, other in pairwise(words))]
            yield ProposalGroup(draft, [index], [Proposal({index: text}) for text in texts])
            add_steps(1)

    def _run_queries(self, draft: Draft, gap_index: int, queries: Sequence[GapQuery]) -> list[list[str]]:
        pairs = [(query, self._builder.build_query_request(gap_index, draft.fills, query)) for query in queries]
        results = iter(self._scorer.encode_requests([request for _, request in pairs if request]).propose_fills())
        return [
            [*query.prefix, *(self._builder.vocabulary.words[entry_id] for entry_id in fill), *query.suffix]
            for query, request in pairs
            for fill in (next(results) if request else ())
        ]

    def _generate_frames(self, draft: Draft, gap_index: int) -> Iterator[tuple[int, int, bool]]:
        """Yield how many of the original's first and last words to keep, and whether to show it as an example."""
        yield 0, 0, False
        gap, words = draft.template.gaps[gap_index], draft.template.gaps[gap_index].original.split()
        is_content_word = self._language.is_content_word
        content = [index for index, word in enumerate(words[:-1]) if is_content_word(normalize_word(word))]
        if gap.pattern.syllable_count < _MIN_FRAMED_SYLLABLES or not content:
            return
        yield content[0], 0, True
        starts, tags = _compute_word_starts(draft.template, gap_index), self._language.tag_tokens(words)
        for index in range(content[0] + 1, len(words) - 1) if not gap.rhyme_label else ():
            if starts[index] >= _MIN_NEW_SYLLABLE_SHARE * starts[-1] and tags[index] in _PHRASE_OPENING_TAGS:
                yield 0, len(words) - index, False
                return

    def _build_query(
        self,
        draft: Draft,
        gap_index: int,
        prefix_count: int = 0,
        suffix_count: int = 0,
        shows_example: bool = False,
        tried_words: Sequence[str] = (),
    ) -> GapQuery:
        gap, starts = draft.template.gaps[gap_index], _compute_word_starts(draft.template, gap_index)
        words = gap.original.split()
        end = len(words) - suffix_count
        pattern = gap.pattern.slice_symbols(starts[prefix_count], starts[end])
        word_bias = {"and": -_CONJUNCTION_COST}
        replaced = map(normalize_word, words[prefix_count : min(end, len(words) - 1)])
        for group, cost in ((set(replaced), _ORIGINAL_WORD_COST), (set(tried_words), _TRIED_WORD_COST)):
            for word in filter(self._language.is_content_word, group):
                word_bias[word] = word_bias.get(word, 0.0) - cost
        width = _FRAMED_WIDTH if suffix_count or shows_example else _FREE_WIDTH
        width = width if pattern.syllable_count > MAX_SHORT_GAP_SYLLABLES else _SHORT_GAP_WIDTH
        prefix = [capitalize_pronoun(word.lower()) for word in words[:prefix_count]]
        example = " ".join(word.text for word in draft.template.form.get_lead_words(gap.line)) if shows_example else ""
        return GapQuery(pattern, width, word_bias, prefix, words[end:], example)


@torch.inference_mode()
def complete_parody(
    templates: Sequence[Template], registry: ScorerRegistry, config: InfillConfig, progress: ProgressCallback | None
) -> list[Draft]:
    """Write the only one of `templates` with local models."""
    (template,) = templates
    line_scorers = LineScorers(registry, config.scorers)
    strength = config.strength * (_PROMPTED_THEME_SHARE if line_scorers.name == "writer" else 1.0)
    builder = RequestBuilder(template, config._replace(strength=strength), registry)
    reranker = ParodyReranker(line_scorers, registry.load_embedder(config.theme_model), builder.vocabulary, config)
    generator = ParodyGenerator(builder, line_scorers.scorer)
    drafts = complete_templates(templates, generator, reranker=reranker.rank_proposals, progress=progress)
    drafts[0].scorers.add(line_scorers.name)
    return drafts


def _compute_word_starts(template: Template, gap_index: int) -> list[int]:
    """Return the position in a gap's pattern of each original word, followed by the pattern's length."""
    first_line, span = template.gaps[gap_index].line, template.gaps[gap_index].span
    pairs = zip(template.form.words[first_line], template.form.pronunciations[first_line], strict=True)
    counts = (variants[0].syllable_count for word, variants in pairs if span.start <= word.start < span.end)
    return list(accumulate(counts, initial=0))
