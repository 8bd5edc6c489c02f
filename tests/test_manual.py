"""The manual's examples. Deterministic output must match exactly, and a model's output must have the shown form."""

import ast
import doctest
import re
import shlex
from pathlib import Path

import pytest

import versebeat

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
CODE_BLOCK = re.compile(r"(?P<prose>.*?)^```(?P<language>\w+)\n(?P<code>.*?)^```", re.MULTILINE | re.DOTALL)
SHELL_COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
GAP = re.compile(r"<([^ >]+)(?: rhyme=(\w+))?>")
ELLIPSIS = "…\n"


def iterate_blocks(page):
    """Yield each block's language and code, and the files that the page has defined up to it.

    A `text` block is the file that its paragraph names, and "Change `a` to `b`" edits the latest file.
    """
    files = {}
    for prose, language, code in CODE_BLOCK.findall(PAGES[page]):
        names = re.findall(r"`(\w+\.(?:txt|abc))`", prose.strip().rpartition("\n\n")[2])
        if language == "text" and names:
            files = files | {names[-1]: code}
        for old, new in re.findall(r"Change `(\w+)` to `(\w+)`", prose):
            files = files | {name: files[name].replace(old, new) for name in list(files)[-1:]}
        yield language, code, files


def collect_blocks(language, prefix=""):
    return [
        pytest.param(code, files, id=f"{page}: {code.splitlines()[0][:40]}")
        for page in PAGES
        for block_language, code, files in iterate_blocks(page)
        if block_language == language and code.startswith(prefix)
    ]


@pytest.fixture
def example_directory(files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")  # `rhymes` wraps at the terminal width.
    for name, text in files.items():
        Path(name).write_text(text, encoding="utf-8")


def get_option(arguments, flag):
    return arguments[arguments.index(flag) + 1] if flag in arguments else None


def read_input(arguments):
    path = get_option(arguments, "-f")
    return Path(path).read_text(encoding="utf-8").strip() if path else arguments[1]


def assert_output_equals(actual, expected):
    """Compare exactly, except that a line of `ELLIPSIS` in `expected` matches any lines."""
    if not re.fullmatch(r"(?:.*\n)+".join(map(re.escape, expected.split(ELLIPSIS))), actual):
        assert actual == expected


def split_candidates(output, source):
    return [text.strip() for text in output.split("---\n")] if "\n" in source else output.splitlines()


def assert_candidate_fits(candidate, arguments):
    """Verify `candidate` against the pattern, rhymes and fixed text that the command's `arguments` ask for."""
    source = read_input(arguments)
    if arguments[0] == "transform":
        assert candidate != source and versebeat.check(candidate, against=source)["fits"], candidate
    elif arguments[0] == "fit":
        assert versebeat.check(candidate, get_option(arguments, "--pattern"))["fits"], candidate
    else:
        match = re.fullmatch("(.+)".join(map(re.escape, GAP.split(source)[::3])), candidate)
        assert match, candidate
        for words, (pattern, rhyme) in zip(match.groups(), GAP.findall(source), strict=True):
            assert versebeat.check(words, pattern.replace("_", ""))["fits"], candidate
            if rhyme.islower():
                assert versebeat.rhyme_kind(words.split()[-1], rhyme) == "perfect", candidate


def verify_command(cli, arguments, expected):
    if expected.startswith("versebeat: error:"):
        assert cli(*arguments) == (2, "", expected)
        return
    if arguments[0] not in ("fit", "transform") and not (arguments[0] == "fill" and GAP.search(read_input(arguments))):
        status, stdout, stderr = cli(*arguments)
        assert status in ((0, 1) if arguments[0] == "check" else (0,)), stderr
        assert_output_equals(stdout, expected)
        return
    source = read_input(arguments)
    shown = split_candidates(expected.removesuffix("---\n" + ELLIPSIS), source)
    for candidate in shown:
        assert_candidate_fits(candidate, arguments)
    if arguments[0] == "transform":  # It needs downloaded models, so only the shown output is verified.
        return
    if "--theme" in arguments:  # A theme needs a download too, and does not affect the form.
        index = arguments.index("--theme")
        arguments = arguments[:index] + arguments[index + 2 :]
    status, stdout, stderr = cli(*arguments)
    assert status == 0, stderr
    candidates = split_candidates(stdout, source)
    assert len(set(candidates)) == len(candidates)
    assert len(candidates) > len(shown) if expected.endswith(ELLIPSIS) else len(candidates) == len(shown)
    for candidate in candidates:
        assert_candidate_fits(candidate, arguments)


@pytest.mark.usefixtures("example_directory")
@pytest.mark.parametrize(("code", "files"), collect_blocks("console"))
def test_console_example_matches_output(cli, code):
    commands = SHELL_COMMAND.findall(code)
    assert commands
    for command, shown in commands:
        expected = shown.rstrip("\n") + "\n" if shown.strip() else ""
        match shlex.split(command, comments=True):
            case ["cat", name]:
                Path(name).write_text(expected, encoding="utf-8")
            case ["tail", count, name]:
                assert Path(name).read_text(encoding="utf-8").splitlines()[int(count) :] == expected.splitlines()
            case ["versebeat", *arguments]:
                verify_command(cli, arguments, expected)
            case _:
                pytest.fail(f"unsupported command in a console block: {command}")


@pytest.mark.usefixtures("example_directory")
@pytest.mark.parametrize(("code", "files"), collect_blocks("python", "import versebeat\n"))
def test_python_example_returns_commented_values(code):
    """Run a block that loads no model. A comment that is a literal gives its line's value, or with `...` its start."""
    namespace, compared_count = {}, 0
    for line in code.splitlines():
        statement, _, comment = line.partition("  # ")
        try:
            expected = ast.literal_eval(comment)
        except SyntaxError, ValueError:
            exec(statement, namespace)
            continue
        actual = eval(statement, namespace)
        if isinstance(expected, list) and expected[-1] is ...:
            actual = [*actual[: len(expected) - 1], ...]
        assert actual == expected
        compared_count += 1
    assert compared_count


@pytest.mark.parametrize("page", [page for page in PAGES if ">>> " in PAGES[page]])
def test_doctests_pass(page):
    code = "\n".join(code for language, code, _ in iterate_blocks(page) if language in ("python", "pycon"))
    examples = doctest.DocTestParser().get_doctest(code, {}, page, page, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_resolve(page):
    directory = ROOT if page == "README.md" else ROOT / "docs"
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        assert (directory / (file or page)).exists(), file
        headings = re.findall(r"^#+ (.*)", PAGES.get(Path(file or page).name, ""), re.MULTILINE)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
