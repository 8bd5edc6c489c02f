import doctest
import importlib
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src/versebeat"
PACKAGE_DIRECTORIES = {"versebeat": "src/versebeat"} | {
    f"versebeat.{link.name}": link.name for link in PACKAGE.iterdir() if link.is_symlink()
}
EXPECTED_FILES = {
    Path(*package.split("."), path.relative_to(ROOT / directory)): path
    for package, directory in PACKAGE_DIRECTORIES.items()
    for path in sorted((ROOT / directory).rglob("*"))
    if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
}
DOCTEST_MODULES = [
    ".".join(name.with_suffix("").parts).removesuffix(".__init__")
    for name, path in EXPECTED_FILES.items()
    if path.suffix == ".py" and b">>> " in path.read_bytes()
]


@pytest.mark.parametrize("module", DOCTEST_MODULES)
def test_doctests_pass(module):
    failed, attempted = doctest.testmod(importlib.import_module(module))
    assert (failed, attempted > 0) == (0, True)


def test_wheel_contains_exactly_the_package_files_and_notices(tmp_path):
    for directory in [*PACKAGE_DIRECTORIES.values(), "benchmarks", "tools"]:
        shutil.copytree(ROOT / directory, tmp_path / directory, symlinks=True)
    for name in ("setup.cfg", "setup.py", "pyproject.toml", "README.md", "LICENSE", "NOTICE"):
        shutil.copy(ROOT / name, tmp_path)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=tmp_path, check=True, timeout=300)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        names = [Path(name) for name in wheel.namelist()]
    assert {name for name in names if name.parts[0].endswith(".dist-info")} | set(EXPECTED_FILES) == set(names)
    assert {"LICENSE", "NOTICE"} <= {name.name for name in names}
