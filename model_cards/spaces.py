"""The Space repositories: one per metric, which `evaluate.load` reads, and the demo."""

from importlib.metadata import PackageNotFoundError, version

from huggingface_hub import SpaceCard, SpaceCardData
from packaging.requirements import Requirement

from versebeat.model_cards.cards import METRICS, NAMES, Publisher
from versebeat.model_cards.licences import PACKAGE_LICENCE
from versebeat.model_cards.package import list_requirements, read_licence_files, read_package_files
from versebeat.model_cards.repository import Files, Repository


def build_metric_repositories(publisher: Publisher) -> list[Repository]:
    """Assemble a static Space for each metric."""
    repositories = []
    for name, (metric, title) in METRICS.items():
        data = SpaceCardData(title=title, sdk="static", license="apache-2.0", tags=["evaluate", "metric", "versebeat"])
        module = f"versebeat.eval.{name}.{name}"
        files: Files = {
            "README.md": publisher.render_card(SpaceCard, data, f"{name}.md"),
            f"{name}.py": publisher.render_file("shim.py.jinja", module=module, name=metric, loader=False),
            "index.html": publisher.render_file("index.html.jinja", title=title, repository=f"{publisher.org}/{name}"),
        }
        repositories.append(Repository(name, "space", files, sdk="static"))
    return repositories


def build_demo_repository(publisher: Publisher) -> Repository:
    """Assemble the demo with the package's files included: a Space installs requirements before copying its files."""
    data = SpaceCardData(
        title="versebeat",
        sdk="gradio",
        sdk_version=_get_gradio_version(),
        python_version="3.15",
        app_file="app.py",
        **PACKAGE_LICENCE,
    )
    files: Files = {
        "README.md": publisher.render_card(SpaceCard, data, "demo.md"),
        "app.py": publisher.render_file("app.py.jinja"),
        "requirements.txt": "".join(f"{line}\n" for line in list_requirements("app")).encode(),
        **read_licence_files(),
        **read_package_files(),
    }
    return Repository(NAMES["demo"], "space", files, sdk="gradio")


def _get_gradio_version() -> str:
    """Return the installed Gradio version or, without the `app` extra, the lowest that the extra allows."""
    try:
        return version("gradio")
    except PackageNotFoundError:
        (gradio,) = (entry for entry in map(Requirement, list_requirements("app")) if entry.name == "gradio")
        minimum = next(bound.version for bound in gradio.specifier if bound.operator == ">=")
        return minimum + ".0" * (2 - minimum.count("."))
