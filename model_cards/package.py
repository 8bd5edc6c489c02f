"""Build the package's wheel, which a release includes because versebeat is on no package index."""

import io
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from functools import cache
from importlib.metadata import PathDistribution, distributions
from pathlib import Path

from packaging.requirements import Requirement

import versebeat
from versebeat.utils.errors import InputError

WHEEL = f"versebeat-{versebeat.__version__}-py3-none-any.whl"

_DIST_INFO = f"versebeat-{versebeat.__version__}.dist-info"
_INSTALLER_FILES = ("INSTALLER", "REQUESTED", "RECORD", "direct_url.json", "uv_cache.json")
_ZIP_EPOCH = "315532800"  # 1980. A fixed timestamp makes the wheel reproducible.
_TIMEOUT_SECONDS = 600


@cache
def build_wheel() -> bytes:
    """Return a wheel of the running package."""
    site_directory = Path(versebeat.__file__).parents[1]
    with tempfile.TemporaryDirectory() as temp_directory:
        if site_directory.name == "src" and (site_directory.parent / "setup.cfg").is_file():
            _build_from_checkout(site_directory.parent, Path(temp_directory))
        else:
            _repack_installation(site_directory, Path(temp_directory))
        return Path(temp_directory, WHEEL).read_bytes()


def read_package_files() -> dict[str, bytes]:
    """Return the package's modules and data files, by installed path."""
    wheel = _open_wheel()
    return {name: wheel.read(name) for name in wheel.namelist() if name.startswith("versebeat/")}


def read_licence_files() -> dict[str, bytes]:
    """Return LICENSE and NOTICE."""
    return {name: _open_wheel().read(f"{_DIST_INFO}/licenses/{name}") for name in ("LICENSE", "NOTICE")}


def list_requirements(extra: str) -> list[str]:
    """Return the package's requirement specifiers, including those of `extra`."""
    requirements = map(Requirement, PathDistribution(zipfile.Path(_open_wheel(), f"{_DIST_INFO}/")).requires or [])
    selected = (entry for entry in requirements if not entry.marker or entry.marker.evaluate({"extra": extra}))
    return [f"{entry.name}{entry.specifier}" for entry in selected]


def _open_wheel() -> zipfile.ZipFile:
    return zipfile.ZipFile(io.BytesIO(build_wheel()))


def _build_from_checkout(checkout: Path, temp_directory: Path) -> None:
    """Build from `checkout` in `temp_directory`. The checkout's `build` directory may contain stale files."""
    settings = temp_directory / "scratch.cfg"
    text = f"[build]\nbuild_base = {temp_directory / 'build'}\n[egg_info]\negg_base = {temp_directory}\n"
    settings.write_text(text, "utf-8")
    arguments = ("--wheel", "--no-isolation", "--outdir", temp_directory, checkout)
    _run_module("build", *arguments, cwd=temp_directory, DIST_EXTRA_CONFIG=str(settings))


def _repack_installation(site_directory: Path, temp_directory: Path) -> None:
    """Pack the files installed in `site_directory` into a wheel: an installation has no `setup.py`."""
    installed = next(iter(distributions(name="versebeat", path=[str(site_directory)])), None)
    if installed is None or not installed.files:
        raise InputError('versebeat is not installed: run pip install ".[all]" in your versebeat clone')
    for file in installed.files:
        if file.parts[0] in ("versebeat", _DIST_INFO) and file.suffix != ".pyc" and file.name not in _INSTALLER_FILES:
            (copy := temp_directory / "files" / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(site_directory / file, copy)
    _run_module("wheel", "pack", temp_directory / "files", "--dest-dir", temp_directory, cwd=temp_directory)


def _run_module(module: str, *arguments: str | Path, cwd: Path, **variables: str) -> None:
    env = os.environ | variables | {"SOURCE_DATE_EPOCH": _ZIP_EPOCH}
    command = [sys.executable, "-m", module, *arguments]
    try:
        process = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=_TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise InputError(f"building the wheel took over {_TIMEOUT_SECONDS} seconds") from error
    if process.returncode:
        cause = (process.stderr or process.stdout).strip().rpartition("\n")[2]
        raise InputError(f"cannot build the wheel ({cause}): install the train extra, or give --package-url")
