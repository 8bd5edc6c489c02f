"""Install the top-level packages under the name `versebeat`. All other metadata is in setup.cfg."""

import runpy

from setuptools import find_packages, setup

# The symlinks in src/versebeat are for editors. The build avoids them: Windows and source archives lose symlinks.
TOP_LEVEL_PACKAGES = [name for name in find_packages(exclude=["benchmarks", "tools", "tests"]) if "." not in name]
PACKAGE_DIRECTORIES = {"versebeat": "src/versebeat"} | {f"versebeat.{name}": name for name in TOP_LEVEL_PACKAGES}
SUBPACKAGES = {f"{package}.{name}" for package, path in PACKAGE_DIRECTORIES.items() for name in find_packages(path)}

VERSION = runpy.run_path("src/versebeat/version.py")["__version__"]

setup(version=VERSION, package_dir=PACKAGE_DIRECTORIES, packages=sorted({*PACKAGE_DIRECTORIES, *SUBPACKAGES}))
