"""One optimizer for `Trainer` that applies Muon to weight matrices and AdamW to all other parameters."""

from typing import Any

import torch

# Both were chosen manually, and the shipped models were trained with them.
_EMBEDDING_SCALE = 10.0
_ADAM_BETAS = (0.9, 0.98)


class MuonWithAdamW(torch.optim.Optimizer):
    """Shares parameter groups and state between Muon and AdamW, so that one scheduler and checkpoint cover both.

    Args:
        model: Its hidden matrices use Muon, scaled to match AdamW's RMS update.
        lr: The learning rate. Embeddings, whose values are larger, use ten times `lr`.
        weight_decay: Applies to the matrices only.
        query_scale: Multiplies `lr` for T5's `q` matrices, which include the attention scale and so are smaller.

    """

    def __init__(self, model: torch.nn.Module, lr: float, weight_decay: float, query_scale: float = 1.0) -> None:
        embedding_weights = {module.weight for module in model.modules() if isinstance(module, torch.nn.Embedding)}
        groups: dict[str, list[torch.nn.Parameter]] = {"embeddings": [], "vectors": [], "queries": [], "matrices": []}
        for name, parameter in model.named_parameters():
            if parameter in embedding_weights:
                groups["embeddings"].append(parameter)
            elif parameter.ndim != 2:
                groups["vectors"].append(parameter)
            else:
                groups["queries" if name.endswith(".q.weight") else "matrices"].append(parameter)
        muon_groups: list[dict[str, Any]] = [
            {"params": groups["matrices"]},
            # Decay is proportional to `lr`, so dividing by `query_scale` keeps it equal for all matrices.
            {"params": groups["queries"], "lr": lr * query_scale, "weight_decay": weight_decay / query_scale},
        ]
        adam_groups: list[dict[str, Any]] = [
            {"params": groups["vectors"]},
            {"params": groups["embeddings"], "lr": lr * _EMBEDDING_SCALE},
        ]
        self._muon: torch.optim.Optimizer = torch.optim.Muon(
            muon_groups, lr, weight_decay, adjust_lr_fn="match_rms_adamw"
        )
        self._adam = torch.optim.AdamW(adam_groups, lr, _ADAM_BETAS, weight_decay=0.0)
        super().__init__([*self._muon.param_groups, *self._adam.param_groups], {"lr": lr})

    def step(self, closure: None = None) -> Any:  # type: ignore[override]
        """Update every parameter."""
        # `load_state_dict` replaces `param_groups` and `state`, so reassign them to both optimizers.
        muon_group_count = len(self._muon.param_groups)
        self._muon.param_groups = self.param_groups[:muon_group_count]
        self._adam.param_groups = self.param_groups[muon_group_count:]
        for optimizer in (self._muon, self._adam):
            optimizer.state = self.state
            optimizer.step()
