"""The model repositories: a beat-infill checkpoint, the thematic transform and the package."""

import filecmp
import re
import tempfile
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from versebeat.eval.infill import COLUMNS, format_table
from versebeat.model_cards.cards import NAMES, TAGS, Publisher, escape_markdown, wrap_record_errors
from versebeat.model_cards.licences import PACKAGE_LICENCE, build_model_licensing
from versebeat.model_cards.package import WHEEL, build_wheel, read_licence_files
from versebeat.model_cards.repository import (
    Files,
    Repository,
    check_hub_name,
    read_json,
    read_public_json,
    serialize_json,
    write_files,
)
from versebeat.modeling.backends.masked import DEFAULT_MASKED_MODELS
from versebeat.modeling.digest import compute_model_digest, find_prior_file, list_weight_files
from versebeat.modeling.prompts import PromptFormat
from versebeat.modeling.shipped import PRIOR_FILE, SHIPPED_MODEL, SHIPPED_PRIOR
from versebeat.modeling.theme import DEFAULT_EMBEDDERS
from versebeat.pipelines import BeatInfillPipeline, ThematicTransformPipeline
from versebeat.pipelines.base import TextPipeline, load_pipeline
from versebeat.pipelines.loading import REMOTE_CODE_KEYS
from versebeat.service.checkpoints import POINTER
from versebeat.utils.errors import InputError

_JSON_FILES = (
    *("config.json", "generation_config.json", "model.safetensors.index.json", "training.json", "evaluation.json"),
    *("tokenizer_config.json", "added_tokens.json", "special_tokens_map.json"),
)
_EXAMPLES = {"beat": "110", "cv": "CVCVC", "stress": "/x"}
_OFFLINE_SCORERS = ["byt5", "prior"]


def build_model_repository(
    publisher: Publisher, directory: Path, name: str, licence: str | None, terms: str
) -> Repository:
    """Assemble the checkpoint in `directory` with its prior and card, and verify that the result fills a gap."""
    weights = {path.name: path for path in list_weight_files(directory)}
    if not weights or not (directory / "config.json").is_file():
        raise InputError(f"{directory} is not a model directory: it needs config.json and model.safetensors")
    settings = {file: read_public_json(directory / file) for file in _JSON_FILES if (directory / file).is_file()}
    config = {key: value for key, value in settings["config.json"].items() if key not in REMOTE_CODE_KEYS}
    settings["config.json"] = config = {"versebeat": {}} | config
    warnings = _drop_stale_evaluation(settings, directory)
    prior = find_prior_file(directory)
    files: Files = {**{file: serialize_json(value) for file, value in settings.items()}, **weights, PRIOR_FILE: prior}
    identical_files, _, _ = filecmp.cmpfiles(directory, SHIPPED_MODEL, list(weights), shallow=False)
    has_shipped_prior = filecmp.cmp(prior, SHIPPED_PRIOR, shallow=False)
    shipped = {"shipped_weights": bool(identical_files), "shipped_prior": has_shipped_prior}
    template_values: dict[str, Any] = _run_card_example(files, directory)
    template_values.update(shipped, name=name, licence=licence, downloads=_get_partner_models(directory))
    stated, private_reason = build_model_licensing(licence, terms, all(shipped.values()))
    with wrap_record_errors(directory):
        files |= {"README.md": _render_model_card(publisher, settings, template_values, stated.header), **stated.files}
    code = _render_remote_code(publisher, BeatInfillPipeline, config)
    return Repository(name, "model", files, code, private_reason=private_reason, warnings=warnings)


def build_transform_repository(publisher: Publisher) -> Repository:
    """Assemble the thematic transform, whose configuration redirects to BERTimbau."""
    config = {"model_type": "bert", "versebeat": {POINTER: DEFAULT_MASKED_MODELS["pt"]}}
    data = ModelCardData(language=["pt", "en"], license="apache-2.0", library_name="transformers", tags=[*TAGS])
    defaults = {"models": DEFAULT_MASKED_MODELS, "embedders": DEFAULT_EMBEDDERS}
    card = publisher.render_card(ModelCard, data, "transform.md", **defaults)
    files: Files = {"README.md": card, "config.json": serialize_json(config)}
    code = _render_remote_code(publisher, ThematicTransformPipeline, config)
    return Repository(NAMES["transform"], "model", files, code)


def build_package_repository(publisher: Publisher) -> Repository:
    """Assemble the wheel that the other repositories' cards install."""
    card = publisher.render_card(ModelCard, ModelCardData(tags=[*TAGS], **PACKAGE_LICENCE), "package.md")
    files: Files = {"README.md": card, WHEEL: build_wheel(), **read_licence_files()}
    return Repository(NAMES["package"], "model", files, cumulative=True)  # Earlier cards install earlier wheels.


def _drop_stale_evaluation(settings: dict[str, dict[str, Any]], directory: Path) -> tuple[str, ...]:
    """Remove `evaluation.json` from `settings` unless its digest matches `directory`, and return the warning."""
    evaluation = settings.get("evaluation.json")
    if evaluation is None or evaluation.get("digest") == compute_model_digest(directory):
        return ()
    del settings["evaluation.json"]
    reason = "is for other weights, settings or prior" if "digest" in evaluation else "has no model digest"
    path = directory / "evaluation.json"
    return (f"{path} {reason}, so the card has no scores: run 'versebeat evaluate infill' again",)


def _get_partner_models(directory: Path) -> dict[str, str]:
    """Return the pretrained models that the checkpoint in `directory` uses, by scorer name."""
    settings = read_json(directory / "config.json").get("versebeat") or {}
    named = {scorer: str(model) for scorer in ("masked", "writer") if (model := settings.get(f"{scorer}_model"))}
    for model in named.values():
        check_hub_name(model, directory / "config.json")
    return named


def _render_remote_code(publisher: Publisher, pipeline: type[TextPipeline], config: dict[str, Any]) -> Files:
    """Return the files with which `trust_remote_code=True` resolves the pipeline and its loader."""
    auto, name = pipeline.auto_class.__name__, pipeline.__name__
    entries = {
        "custom_pipelines": {pipeline.task_name: {"impl": f"pipeline.{name}", "pt": [auto]}},
        "auto_map": {auto: "pipeline.Loader"},
    }
    code = publisher.render_file("shim.py.jinja", module=pipeline.__module__, name=name, loader=True)
    return {"config.json": serialize_json(config | entries), "pipeline.py": code}


def _run_card_example(files: Files, source: Path) -> dict[str, Any]:
    """Run the card's example on the assembled `files`, and return the resulting template values."""
    with tempfile.TemporaryDirectory() as temp_directory:
        write_files(files, Path(temp_directory))
        try:
            fill = load_pipeline("beat-infill", temp_directory, device="cpu")
        except InputError as error:
            raise InputError(str(error).replace(temp_directory, str(source))) from error
        if type(fill.tokenizer).__name__ != "ByT5Tokenizer":
            raise InputError(f"{source} is not a ByT5 checkpoint with its tokenizer's files")
        prompt = PromptFormat.from_config(fill.model.config)
        pattern = _EXAMPLES[prompt.patterns[0]]
        best = fill(f"The <{pattern}> is calling me home", top_k=1, scorers=_OFFLINE_SCORERS)[0]["sequence"]
        return {"prompt": prompt, "pattern": pattern, "best": best, "parameters": fill.model.num_parameters()}


def _render_model_card(
    publisher: Publisher, settings: dict[str, dict[str, Any]], template_values: dict[str, Any], licence: dict[str, Any]
) -> bytes:
    training, evaluation = settings.get("training.json"), settings.get("evaluation.json")
    recipe = training["recipe"] if training else {}
    base_model = (recipe.get("model") or "").partition("@")[0]
    training_dataset = training.get("dataset", "").partition("@")[0] if training else ""
    if training_dataset:
        validate_repo_id(training_dataset)  # It is written into the card's code.
    released_dataset = f"{publisher.org}/{publisher.dataset_name}" if publisher.dataset_name else ""
    data = ModelCardData(
        datasets=[training_dataset] if training_dataset else None,
        language="en",
        library_name="transformers",
        tags=[*TAGS, "beat-infill", "byt5"],
        base_model=base_model if "/" in base_model and not recipe.get("architecture") else None,
        inference=False,
        model_name=template_values["name"],
        eval_results=_build_eval_results(evaluation) if evaluation else None,
        **licence,
    )
    rows, intervals = (
        {escape_markdown(system): values for system, values in (evaluation or {}).get(key, {}).items()}
        for key in ("rows", "intervals")
    )
    return publisher.render_card(
        ModelCard,
        data,
        "model.md",
        training=training,
        from_shipped=bool(training) and not (base_model or recipe.get("architecture")),
        evaluation=evaluation,
        scores=format_table(rows, intervals),
        dataset=released_dataset or training_dataset or f"{publisher.org}/{NAMES['dataset']}",
        has_dataset=bool(released_dataset or training_dataset),
        embedder=DEFAULT_EMBEDDERS["en"],
        offline=_OFFLINE_SCORERS,
        **template_values,
    )


def _build_eval_results(evaluation: dict[str, Any]) -> list[EvalResult]:
    """Return the `constrained` and `unconstrained` scores in `evaluation` as `model-index` entries."""
    source = evaluation["source"]
    dataset = re.sub(r"[^a-z0-9]+", "-", source.lower()).strip("-") or "items"
    return [
        EvalResult("beat-infill", dataset, source, name, round(value, 4), metric_name=f"{COLUMNS[name]} ({row})")
        for row in ("constrained", "unconstrained")
        for name, value in evaluation["rows"].get(row, {}).items()
        if name in COLUMNS
    ]
