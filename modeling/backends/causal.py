"""The one wrapper of causal language models: prompts, and tree decoding through the public `forward`."""

import inspect
from collections.abc import Sequence
from copy import deepcopy
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch

from versebeat.modeling.backends.causal_prompt import CausalPrompt
from versebeat.modeling.backends.token_tree import TokenTree
from versebeat.modeling.decoding.beam import LogProbs
from versebeat.modeling.decoding.nodes import ROOT

_MAX_NODES_PER_PASS = 256
_MAX_PATHS_PER_PASS = 16
_PREFIX_CACHE_SIZE = 8
_DEFAULT_WINDOW = 1024
_TOLERANCE = 1e-4


class CausalModel:
    """A causal language model and its prompt format.

    Attributes:
        has_control_prefix: Whether an adapter has trained it on the control prefix.
        window: Its context length in tokens.
        supports_trees: Whether it respects a tree's attention mask and positions. If not, each path runs in full.

    """

    def __init__(self, model: Any, tokenizer: Any, *, has_control_prefix: bool = False) -> None:
        self.model, self.prompt, self.has_control_prefix = model, CausalPrompt(tokenizer), has_control_prefix
        self.window: int = getattr(model.config.get_text_config(), "max_position_embeddings", None) or _DEFAULT_WINDOW
        parameters = inspect.signature(model.forward).parameters
        self._cache_name = "cache" if "cache" in parameters else "past_key_values"
        self._keeps_logits = "logits_to_keep" in parameters
        self._get_prefix_cache = lru_cache(_PREFIX_CACHE_SIZE)(self._run_prefix)
        self.supports_trees = self._detect_tree_support()

    def copy_prefix_cache(self, prefix: tuple[int, ...]) -> Any:
        """Return a copy of the KV cache of `prefix`. The most recent prefixes are memoized.

        A prefix always runs by itself, so later scores do not depend on whether it was memoized.
        """
        return deepcopy(self._get_prefix_cache(prefix))

    def run_nodes(self, tree: TokenTree, nodes: range, output_nodes: Sequence[int], cache: Any) -> tuple[LogProbs, Any]:
        """Run `nodes` after those in `cache`. Return the log probabilities at `output_nodes`, and the new cache."""
        inputs = tree.build_inputs(nodes.start, nodes.stop, self.model.dtype)
        rows = torch.tensor([node - nodes.start for node in output_nodes], dtype=torch.long)
        if self._keeps_logits:
            inputs["logits_to_keep"] = rows
        inputs = {name: value.to(self.model.device) for name, value in inputs.items()}
        outputs = self.model(**inputs, **{self._cache_name: cache}, use_cache=True)
        logits = outputs.logits[0] if self._keeps_logits else outputs.logits[0, rows]
        return _compute_logprobs(logits), outputs[self._cache_name]

    def run_paths(self, tree: TokenTree, output_nodes: Sequence[int]) -> LogProbs:
        """Return the log probabilities at `output_nodes`, running each path from the root."""
        paths = [torch.tensor([tree.tokens[step] for step in tree.get_path(node)]) for node in output_nodes]
        ids = torch.nn.utils.rnn.pad_sequence(paths, batch_first=True).to(self.model.device)
        logits = self.model(input_ids=ids).logits
        return _compute_logprobs(logits[range(len(paths)), [len(path) - 1 for path in paths]])

    def _run_prefix(self, prefix: tuple[int, ...]) -> Any:
        tree = TokenTree()
        nodes = tree.add_path(prefix)
        return self.run_nodes(tree, range(len(tree)), nodes[-1:], None)[1]

    @torch.inference_mode()
    def _detect_tree_support(self) -> bool:
        """Return whether a node's scores depend on its position and not on a sibling branch.

        A comparison with a plain forward pass would fail from rounding alone in a quantized model.
        """
        config = self.model.config.get_text_config()
        # A sliding-window or recurrent cache cannot be cropped back to the prompt.
        layers = set(getattr(config, "layer_types", None) or ["full_attention"])
        if layers != {"full_attention"} or getattr(config, "sliding_window", None):
            return False
        try:
            baseline, other_branch, shifted = self._run_probe(14, 0), self._run_probe(15, 0), self._run_probe(14, 3)
        except TypeError, ValueError, RuntimeError, LookupError, AttributeError:
            return False
        ignores_siblings = np.allclose(baseline, other_branch, atol=_TOLERANCE)
        return ignores_siblings and not np.allclose(baseline, shifted, atol=_TOLERANCE)

    def _run_probe(self, sibling: int, shift: int) -> LogProbs:
        """Return the scores after a token that has the token `sibling` beside it and a position offset of `shift`."""
        tree, prefix = TokenTree(), (11, 12)
        parent = tree.add_path(prefix)[-1]
        _, leaf = tree.add_node(parent, sibling), tree.add_node(parent, 13)
        tree.depths[leaf] += shift
        return self.run_nodes(tree, range(len(prefix), len(tree)), [leaf], self.copy_prefix_cache(prefix))[0]


class Continuation(NamedTuple):
    """Tokens to score, each with the tree node that predicts it."""

    nodes: list[int]
    tokens: list[int]


class TreeDecodingSession:
    """A growing token tree with a KV cache, in which each node is evaluated once.

    Args:
        model: The causal model.
        prefix: The first tokens, whose cache other sessions may share. Their scores are not available.

    """

    def __init__(self, model: CausalModel, prefix: Sequence[int] = ()) -> None:
        self.tree = TokenTree()
        self.tree.add_path(prefix)
        self._model, self._prefix = model, tuple(prefix)
        self._cache: Any = None
        self._evaluated_count = 0
        self._scores: dict[int, LogProbs] = {}

    def add_tokens(self, tokens: Sequence[int], start: int = ROOT) -> int:
        """Add `tokens` after the node `start`, and return the last node."""
        return [start, *self.tree.add_path(tokens, start)][-1]

    def add_continuation(self, tokens: list[int], start: int, *, is_extensible: bool = False) -> Continuation:
        """Add the nodes that score `tokens` after the node `start`. The last token has one only if `is_extensible`."""
        return Continuation([start, *self.tree.add_path(tokens if is_extensible else tokens[:-1], start)], tokens)

    def score_continuations(self, continuations: Sequence[Continuation]) -> list[np.ndarray]:
        """Return the log probability of each token of each continuation, evaluating all new nodes together."""
        self.get_next_token_logprobs([node for nodes, _ in continuations for node in nodes])
        return [
            np.array([self._scores[node][token] for node, token in zip(nodes, tokens, strict=False)])
            for nodes, tokens in continuations
        ]

    def get_next_token_logprobs(self, nodes: Sequence[int]) -> list[LogProbs]:
        """Return the scores after `nodes`. Each must be new since the last call, or previously requested."""
        output_nodes = sorted(set(nodes) - self._scores.keys())
        if not self._model.supports_trees:
            for start in range(0, len(output_nodes), _MAX_PATHS_PER_PASS):
                batch = output_nodes[start : start + _MAX_PATHS_PER_PASS]
                self._scores.update(zip(batch, self._model.run_paths(self.tree, batch), strict=True))
        elif self._evaluated_count < len(self._prefix):
            self._cache, self._evaluated_count = self._model.copy_prefix_cache(self._prefix), len(self._prefix)
        while self._model.supports_trees and self._evaluated_count < len(self.tree):
            node_range = range(self._evaluated_count, min(len(self.tree), self._evaluated_count + _MAX_NODES_PER_PASS))
            batch = [node for node in output_nodes if node in node_range] or [node_range[-1]]
            scores, self._cache = self._model.run_nodes(self.tree, node_range, batch, self._cache)
            self._scores.update(zip(batch, scores, strict=True))
            self._evaluated_count = node_range.stop
        return [self._scores[node] for node in nodes]

    def drop_scores(self, size: int) -> None:
        """Free the scores of all but the first `size` nodes. They cannot be requested again."""
        self._scores = {node: scores.copy() for node, scores in self._scores.items() if node < size}

    def truncate_tree(self, size: int) -> None:
        """Remove all but the first `size` nodes."""
        self.tree.truncate_nodes(size)
        self.drop_scores(size)
        if self._evaluated_count > size:
            self._cache.crop(size - self._evaluated_count)
            self._evaluated_count = size


def _compute_logprobs(logits: torch.Tensor) -> LogProbs:
    return logits.float().log_softmax(-1).cpu().numpy()
