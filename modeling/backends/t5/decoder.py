"""T5 decoding over a prefix tree, so that no prefix or encoder state is computed or copied twice."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from versebeat.modeling.backends.t5.layers import KeyValues, PackedBatch, apply_feed_forward, apply_layer_norm
from versebeat.modeling.backends.t5.linear_kernels import apply_linear, prepack_weights
from versebeat.modeling.decoding.nodes import ROOT, Node


def pad_prompts(prompts: Sequence[tuple[list[int], list[int]]], device: torch.device) -> list[torch.Tensor]:
    """Return the padded input ids and attention mask of `prompts`."""
    width = max(len(ids) for ids, _ in prompts)
    columns = zip(*prompts, strict=True)
    return [torch.from_numpy(np.array([row + [0] * (width - len(row)) for row in rows])).to(device) for rows in columns]


class EncoderState:
    """A batch of encoded prompts, as the cross-attention keys and values of each decoder layer."""

    def __init__(self, model: Any, prompts: Sequence[tuple[list[int], list[int]]]) -> None:
        self.model, encoder = model, model.encoder
        prepack_weights(model)
        self.mask = pad_prompts(prompts, model.device)[1].bool()[:, None, None]
        batch = PackedBatch([len(ids) for ids, _ in prompts], model.device)
        tokens = torch.tensor([token for ids, _ in prompts for token in ids], device=model.device)
        hidden = encoder.embed_tokens(tokens).float()
        bias = encoder.block[0].layer[0].SelfAttention.compute_bias(batch.max_length, batch.max_length)
        bias = bias.contiguous().masked_fill(~self.mask, -torch.inf)
        for self_layer, dense_layer in (block.layer for block in encoder.block):
            attention, normed = self_layer.SelfAttention, apply_layer_norm(self_layer.layer_norm, hidden)
            hidden += batch.apply_attention(attention, normed, batch.project_key_values(attention, normed), bias)
            hidden += apply_feed_forward(dense_layer, hidden)
        hidden = apply_layer_norm(encoder.final_layer_norm, hidden)
        cross_attentions = (block.layer[1].EncDecAttention for block in model.decoder.block)
        self.key_values = [batch.project_key_values(attention, hidden) for attention in cross_attentions]


class TreeDecoder:
    """Decodes one growing token tree per prompt. A node attends only to its ancestors and itself."""

    def __init__(self, encoder_state: EncoderState) -> None:
        self._model = encoder_state.model
        self._active_rows = list(range(len(encoder_state.mask)))
        self._cross_cache, self._cross_mask = encoder_state.key_values, encoder_state.mask
        self._self_cache: list[KeyValues] = []
        self._paths: list[list[list[int]]] = [[] for _ in self._active_rows]
        self._cache_length = 0
        self._bias_table = torch.empty(0)

    def extend_trees(self, nodes: Sequence[Sequence[Node]]) -> list[NDArray[np.float32]]:
        """Add `nodes` to each prompt's tree, and return the next-token log probabilities of each node.

        Nodes are indexed in insertion order. A prompt that gets no nodes is removed from the batch permanently.
        """
        self._select_rows([index for index, row in enumerate(self._active_rows) if nodes[row]])
        logprobs = self._run_decoder(nodes).numpy()
        return np.split(logprobs, np.cumsum([len(added) for added in nodes[:-1]], dtype=int))

    def _run_decoder(self, nodes: Sequence[Sequence[Node]]) -> torch.Tensor:
        decoder, config, bias = self._model.decoder, self._model.config, self._insert_nodes(nodes)
        batch = PackedBatch([len(nodes[row]) for row in self._active_rows], bias.device)
        tokens = torch.tensor([token for added in nodes for _, token in added], device=bias.device)
        hidden, past, cache = decoder.embed_tokens(tokens).float(), self._self_cache, []
        for index, (self_layer, cross_layer, dense_layer) in enumerate(block.layer for block in decoder.block):
            normed = apply_layer_norm(self_layer.layer_norm, hidden)
            keys, values = batch.project_key_values(self_layer.SelfAttention, normed)
            if past:
                keys, values = torch.cat([past[index][0], keys], 2), torch.cat([past[index][1], values], 2)
            cache.append((keys, values))
            hidden += batch.apply_attention(self_layer.SelfAttention, normed, (keys, values), bias)
            attention, normed = cross_layer.EncDecAttention, apply_layer_norm(cross_layer.layer_norm, hidden)
            hidden += batch.apply_attention(attention, normed, self._cross_cache[index], self._cross_mask)
            hidden += apply_feed_forward(dense_layer, hidden)
        self._self_cache = cache
        scale = config.d_model**-0.5 if config.scale_decoder_outputs else 1
        hidden = apply_layer_norm(decoder.final_layer_norm, hidden) * scale
        return apply_linear(self._model.lm_head, hidden).float().log_softmax(-1).cpu()

    def _select_rows(self, indices: list[int]) -> None:
        if len(indices) < len(self._active_rows):
            self._active_rows = [self._active_rows[index] for index in indices]
            self._cross_mask = self._cross_mask[indices]
            self._cross_cache = [(keys[indices], values[indices]) for keys, values in self._cross_cache]
            self._self_cache = [(keys[indices], values[indices]) for keys, values in self._self_cache]

    def _insert_nodes(self, nodes: Sequence[Sequence[Node]]) -> torch.Tensor:
        """Record each node's path, and return its attention bias: relative positions for ancestors, else -inf."""
        width = max(map(len, nodes))
        distances = np.zeros((len(self._active_rows), width, self._cache_length + width), dtype=np.int64)
        for index, row in enumerate(self._active_rows):
            paths = self._paths[row]
            distances[index, len(nodes[row]) :, 0] = 1
            for column, (parent, _) in enumerate(nodes[row]):
                paths.append([self._cache_length + column, *(paths[parent] if parent != ROOT else ())])
                distances[index, column, paths[-1]] = range(1, len(paths[-1]) + 1)
        self._cache_length += width
        if (depth := int(distances.max())) >= len(self._bias_table):
            attention = self._model.decoder.block[0].layer[0].SelfAttention
            table = attention.compute_bias(1, depth + 16, past_seen_tokens=depth + 15)[0, :, 0].T.flip(0)
            self._bias_table = torch.cat([torch.full_like(table[:1], -torch.inf), table])
        bias = functional.embedding(torch.from_numpy(distances).to(self._bias_table.device), self._bias_table)
        return bias.permute(0, 3, 1, 2).contiguous()


def score_sequences(
    encoder_state: EncoderState, sequences: Sequence[Sequence[Sequence[int]]], prefix_length: int
) -> list[list[float]]:
    """Return the log probability of each prompt's `sequences` after their first `prefix_length` tokens, in one pass."""
    trees: list[dict[Node, int]] = [{} for _ in sequences]
    paths: list[list[list[int]]] = [[] for _ in sequences]
    for tree, row_paths, row in zip(trees, paths, sequences, strict=True):
        for sequence in row:
            path = [ROOT]
            for token in sequence[:-1]:
                path.append(tree.setdefault((path[-1], token), len(tree)))
            row_paths.append(path[prefix_length:])
    if not any(trees):
        return [[] for _ in sequences]
    logprobs = TreeDecoder(encoder_state).extend_trees([list(tree) for tree in trees])
    return [
        [float(table[path, sequence[prefix_length:]].sum()) for path, sequence in zip(row_paths, row, strict=True)]
        for table, row_paths, row in zip(logprobs, paths, sequences, strict=True)
    ]
