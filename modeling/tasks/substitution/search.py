"""The default method: greedy substitution by expected utility, among the words that preserve the song's form.

A replacement earns its weighted gain in theme similarity if its line is acceptable, and loses one point otherwise.
The theme weight decays as the passage's similarity grows, so the first replacements take the most risk. A word is kept
if no replacement has positive expected utility.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from versebeat.modeling.decoding.vocabulary import IdArray
from versebeat.modeling.tasks.config import MAX_ALTERNATIVES
from versebeat.modeling.tasks.substitution.acceptability import (
    FIRST_PASS,
    AcceptabilityFeatures,
    ScoringModels,
    load_acceptability_weights,
    predict_acceptability,
)
from versebeat.modeling.tasks.substitution.candidate_filter import CandidateFilter
from versebeat.modeling.tasks.substitution.feature_extractors import Substitution
from versebeat.modeling.tasks.substitution.selection import LazyGreedySelector
from versebeat.modeling.tasks.substitution.song import Phrase, TaggedSong, Word
from versebeat.prosody.tokenization import split_words
from versebeat.utils.progress import ProgressCallback, track_progress

# Set by hand on the tuning stanzas in tools/data, to maximize acceptability with the theme recognizable.
_THEME_WEIGHT = 36.0
_HALF_WEIGHT_SIMILARITY = 0.06  # The accumulated similarity per phrase that halves the theme weight.
_MAX_SIMILARITY = 0.9  # Similarity is clipped here, so acceptability alone ranks the closest words.
_MIN_SIMILARITY_GAIN = 0.18  # A similarity gain up to this value earns no utility.
_MAX_MOVES_PER_ROUND = 24
_MAX_MOVES_PER_WORD = 4
_MAX_RHYME_CLASSES = 4

# Limits on the masked model's input: eight short lines, and a long title.
_MAX_PASSAGE_WORDS = 56
_MAX_TOPIC_WORDS = 12
_MAX_RANKED_ENTRIES = 1000  # Stored per replaced word until the song is finished. Only bounds memory.


class Candidates(NamedTuple):
    """The vocabulary entries that match one word's inflection, with first-pass values in parallel arrays."""

    entry_ids: IdArray
    features: dict[str, np.ndarray]
    acceptability: np.ndarray
    similarity_gain: np.ndarray
    pronunciation_prior: np.ndarray
    keeps_rhyme: np.ndarray


type Move = dict[Word, int]
"""Maps one word, or every word of a rhyme group, to an index into its `Candidates`."""


def substitute_words(
    song: TaggedSong, theme: str, strength: float, models: ScoringModels, progress: ProgressCallback | None
) -> None:
    """Set the `replacement` and `alternatives` of the words of `song`, one passage at a time."""
    vocabulary = models.vocabulary
    candidate_filter = CandidateFilter(song, theme, vocabulary)
    similarities = np.minimum(models.scorer.similarity.compute_similarities(theme), _MAX_SIMILARITY)
    topic = " ".join(split_words(theme)[:_MAX_TOPIC_WORDS])
    seen: set[Word] = set()
    alternatives = []
    for passage in track_progress(list(_split_passages(song.phrases)), "Rewriting", progress):
        replaceable = {word for phrase in passage for word in phrase.words if word.analyses} - seen
        seen |= replaceable
        if replaceable:
            features = AcceptabilityFeatures(passage, replaceable, topic, models)
            alternatives += PassageSearch(features, candidate_filter, similarities, strength).run_search()
    # Alternatives are filtered last, because they must exclude every word that the song now uses.
    for word, phrase, entry_ids, nearby_words in alternatives:
        best = islice(candidate_filter.filter_entries(word, phrase, entry_ids, nearby_words), MAX_ALTERNATIVES)
        word.alternatives = [vocabulary.words.normalized_words[entry_ids[index]] for index in best]


class RankedAlternatives(NamedTuple):
    """The `entry_ids` that could replace `word`, best first. None may share a stem with `nearby_words`."""

    word: Word
    phrase: Phrase
    entry_ids: IdArray
    nearby_words: set[str]


class PassageSearch:
    """The search over one passage. Each round scores the top moves and applies at most one per phrase."""

    def __init__(
        self,
        features: AcceptabilityFeatures,
        candidate_filter: CandidateFilter,
        similarities: np.ndarray,
        strength: float,
    ) -> None:
        self._features, self._filter, self._phrase_by_word = features, candidate_filter, features.phrase_by_word
        self._similarities, self._strength = similarities, strength
        self._passage, self._vocabulary = features.passage, features.models.vocabulary
        self._words = self._vocabulary.words
        self._first_pass_weights = load_acceptability_weights(self._words.language.code, FIRST_PASS)
        self._final_weights = load_acceptability_weights(self._words.language.code, features.models.extractor.name)
        self._candidates = {word: self._find_candidates(word) for word in features.phrase_by_word}
        replaced = [word for phrase in self._passage for word in phrase.words if word.replacement]
        self._total_similarity = sum(map(self._get_similarity, replaced))
        self._rejected_moves: set[tuple[tuple[Word, int], ...]] = set()

    def run_search(self) -> list[RankedAlternatives]:
        """Apply moves until none has a positive score, and return the alternatives for each replaced word."""
        initial_weight = self._get_theme_weight()
        while self._run_round():
            pass
        alternatives = []
        for word, (entry_ids, _, acceptability, similarity_gain, _, _) in self._candidates.items():
            if word.replacement:
                scores = _compute_expected_utility(acceptability, similarity_gain, initial_weight)
                scores = np.where(self._filter.keeps_rhyme(word, entry_ids), scores, -np.inf)
                best = entry_ids[_rank_indices(scores)[:_MAX_RANKED_ENTRIES]]
                phrase = self._phrase_by_word[word]
                alternatives.append(RankedAlternatives(word, phrase, best, self._get_nearby_words(word)))
        return alternatives

    def _find_candidates(self, word: Word) -> Candidates:
        entry_ids = self._vocabulary.find_matching_entries(word)
        spelling_ids = self._words.spelling_ids[entry_ids]
        features = self._features.compute_word_features(word, spelling_ids)
        prior = np.exp(-self._words.cost[entry_ids])
        acceptability = predict_acceptability(features, self._first_pass_weights) * prior
        similarity_gain = self._similarities[spelling_ids] - self._get_similarity(word)
        keeps_rhyme = self._filter.keeps_rhyme(word, entry_ids)
        return Candidates(entry_ids, features, acceptability, similarity_gain, prior, keeps_rhyme)

    def _get_similarity(self, word: Word) -> float:
        spelling_id = self._vocabulary.spelling_ids.get(word.current)
        return 0.0 if spelling_id is None else float(self._similarities[spelling_id])

    def _get_theme_weight(self) -> float:
        """Return the current utility of one unit of theme similarity."""
        half_point = self._strength * _HALF_WEIGHT_SIMILARITY * len(self._passage)
        saturation = max(self._total_similarity, 0) / half_point if half_point else 0
        return self._strength * _THEME_WEIGHT / (1 + saturation * saturation)

    def _run_round(self) -> bool:
        """Apply the best moves, and return whether any was applied."""
        moves = [move for move in [*self._iter_single_moves(), *self._iter_group_moves()] if self._is_viable(move)]
        moves = sorted(moves, key=self._estimate_move_score, reverse=True)[:_MAX_MOVES_PER_ROUND]
        if not moves:
            return False
        selector, pending = self._build_selector(moves), list(range(len(moves)))
        changed: set[Phrase] = set()

        def score_move(move_index: int, acceptabilities: dict[Word, float]) -> float:
            return self._score_move(moves[move_index], acceptabilities)

        while (best := selector.select_best_candidate(pending, score_move)) is not None:
            move = moves[best]
            self._filter.apply_replacements({word: self._get_entry_id(word, index) for word, index in move.items()})
            self._total_similarity += float(sum(self._get_similarity_gains(move)))
            changed |= {self._phrase_by_word[word] for word in move}
            pending = [move_index for move_index in pending if self._is_still_valid(moves[move_index], changed)]
        self._rejected_moves |= {tuple(moves[move_index].items()) for move_index in pending}
        return bool(changed)

    def _iter_single_moves(self) -> Iterator[Move]:
        for word, candidates in self._candidates.items():
            if not word.replacement:
                scores = self._score_candidates(word)
                scores[~candidates.keeps_rhyme | (scores <= 0)] = -np.inf
                for index in islice(self._iter_valid_candidates(word, scores), _MAX_MOVES_PER_WORD):
                    yield {word: index}

    def _iter_group_moves(self) -> Iterator[Move]:
        """Yield the best moves that change a whole rhyme group to a new rhyme class."""
        groups = {id(group): group for word in self._candidates if (group := self._filter.groups.get(word))}
        classes = self._words.get_rhyme_classes()
        for group in groups.values():
            if len(group) < 2 or any(word.replacement or word not in self._candidates for word in group):
                continue
            scores = {word: self._score_candidates(word) for word in group}
            totals = np.zeros(classes.max() + 1)
            for word in group:
                best = np.full(len(totals), -np.inf)
                np.maximum.at(best, classes[self._candidates[word].entry_ids], scores[word])
                totals += best
            for rhyme_class in _rank_indices(np.where(totals > 0, totals, -np.inf))[:_MAX_RHYME_CLASSES]:
                rhyming = {word: classes[self._candidates[word].entry_ids] == rhyme_class for word in group}
                class_scores = {word: np.where(rhyming[word], scores[word], -np.inf) for word in group}
                if move := self._assign_candidates(class_scores):
                    yield move

    def _assign_candidates(self, scores: dict[Word, np.ndarray]) -> Move:
        """Assign each word its best valid candidate, in order of maximum score. Return `{}` if any word has none."""
        move: Move = {}
        for word in sorted(scores, key=lambda word: -scores[word].max()):
            assigned = list(self._get_replacements(move).values())
            index = next(self._iter_valid_candidates(word, scores[word], assigned), None)
            if index is None or not self._filter.is_new_rhyme(self._get_entry_id(word, index)):
                return {}
            move[word] = index
        return move

    def _iter_valid_candidates(self, word: Word, scores: np.ndarray, others: Sequence[str] = ()) -> Iterator[int]:
        """Yield the indices of the candidates for `word` that preserve the form, by descending `scores`."""
        order = _rank_indices(scores)
        entry_ids, nearby_words = self._candidates[word].entry_ids[order], self._get_nearby_words(word) | set(others)
        valid_indices = self._filter.filter_entries(word, self._phrase_by_word[word], entry_ids, nearby_words)
        return (int(order[index]) for index in valid_indices)

    def _get_nearby_words(self, word: Word) -> set[str]:
        """Return the words whose stems a replacement must avoid: those of its passage and rhyme group."""
        others = [*(other for phrase in self._passage for other in phrase.words), *self._filter.groups.get(word, ())]
        return {word.original, *(other.current for other in others if other is not word)}

    def _is_viable(self, move: Move) -> bool:
        return tuple(move.items()) not in self._rejected_moves and self._estimate_move_score(move) > 0

    def _is_still_valid(self, move: Move, changed: set[Phrase]) -> bool:
        """Return whether `move` touches no `changed` phrase and still preserves the form."""
        for word, index in move.items():
            phrase, entry_ids = self._phrase_by_word[word], self._candidates[word].entry_ids[index : index + 1]
            nearby_words = self._get_nearby_words(word)
            if phrase in changed or not list(self._filter.filter_entries(word, phrase, entry_ids, nearby_words)):
                return False
            if len(move) > 1 and not self._filter.is_new_rhyme(entry_ids[0]):
                return False
        return True

    def _build_selector(self, moves: Sequence[Move]) -> LazyGreedySelector[dict[Word, float]]:
        """Return a selector over `moves` whose features are the acceptability of each edited line."""
        substitutions = [
            Substitution(self._phrase_by_word[word], word, self._get_replacements(move))
            for move in moves
            for word in move
        ]
        move_by_substitution = [move_index for move_index, move in enumerate(moves) for _ in move]
        evaluate_lines = self._features.create_line_evaluator(substitutions)

        def evaluate_moves(move_indices: Collection[int]) -> list[dict[Word, float]]:
            indices = [index for index, move_index in enumerate(move_by_substitution) if move_index in move_indices]
            line_features = iter(evaluate_lines(indices))
            return [
                {word: self._predict_acceptability(word, index, next(line_features)) for word, index in move.items()}
                for move in moves
            ]

        return LazyGreedySelector(evaluate_moves, self._select_initial_moves(moves))

    def _select_initial_moves(self, moves: Sequence[Move]) -> Iterator[int]:
        """Yield the indices of the moves that first-pass scores would select: the first for each phrase."""
        covered: set[Phrase] = set()
        for move_index, move in enumerate(moves):
            phrases = {self._phrase_by_word[word] for word in move}
            if covered.isdisjoint(phrases):
                covered |= phrases
                yield move_index

    def _predict_acceptability(self, word: Word, index: int, line_features: dict[str, float]) -> float:
        candidates = self._candidates[word]
        features = {name: values[index] for name, values in candidates.features.items()} | line_features
        return float(predict_acceptability(features, self._final_weights) * candidates.pronunciation_prior[index])

    def _score_candidates(self, word: Word) -> np.ndarray:
        candidates, weight = self._candidates[word], self._get_theme_weight()
        scores = _compute_expected_utility(candidates.acceptability, candidates.similarity_gain, weight)
        return np.asarray(scores + self._get_forced_bonus(word))

    def _estimate_move_score(self, move: Move) -> float:
        acceptabilities = {word: self._candidates[word].acceptability[index] for word, index in move.items()}
        return self._score_move(move, acceptabilities)

    def _score_move(self, move: Move, acceptabilities: dict[Word, float]) -> float:
        acceptability = np.array([acceptabilities[word] for word in move])
        scores = _compute_expected_utility(acceptability, self._get_similarity_gains(move), self._get_theme_weight())
        return float(scores.sum() + sum(map(self._get_forced_bonus, move)))

    def _get_forced_bonus(self, word: Word) -> float:
        """Return a bonus that exceeds any possible loss if `word` must change to restore a rhyme, and else 0."""
        return 1 + 2 * self._get_theme_weight() if word in self._filter.must_change else 0

    def _get_similarity_gains(self, move: Move) -> np.ndarray:
        return np.array([self._candidates[word].similarity_gain[index] for word, index in move.items()])

    def _get_entry_id(self, word: Word, index: int) -> int:
        return int(self._candidates[word].entry_ids[index])

    def _get_replacements(self, move: Move) -> dict[Word, str]:
        return {word: self._words.normalized_words[self._get_entry_id(word, index)] for word, index in move.items()}


def _compute_expected_utility(acceptability: np.ndarray, gain: np.ndarray, theme_weight: float) -> np.ndarray:
    """Return the expected utility of each replacement, given its `gain` in theme similarity."""
    margin = gain - _MIN_SIMILARITY_GAIN
    return np.asarray(theme_weight * np.where(margin > 0, acceptability * margin, margin) - (1 - acceptability))


def _rank_indices(scores: np.ndarray) -> IdArray:
    """Return the indices of the finite `scores`, in descending order of score."""
    finite_indices = np.flatnonzero(np.isfinite(scores))
    return finite_indices[np.argsort(-scores[finite_indices], kind="stable")]


def _split_passages(phrases: Sequence[Phrase]) -> Iterator[list[Phrase]]:
    """Yield `phrases` by stanza. Long stanzas are split, and those under three phrases are merged with the next."""
    passage: list[Phrase] = []
    for phrase in phrases:
        is_too_long = sum(len(other.words) for other in [*passage, phrase]) > _MAX_PASSAGE_WORDS
        if is_too_long or (len(passage) > 2 and phrase.stanza_index != passage[-1].stanza_index):
            yield passage
            passage = []
        passage.append(phrase)
    yield passage
