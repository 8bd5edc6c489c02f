import pytest

from versebeat import InputError, read_melody, write_melody
from versebeat.commands import _options

FIRST, SECOND = "Silver water, carry me", "Over mountains far away"
NAMES = ["tune.abc", "tune.musicxml", "tune.mxl", "tune.mid", "tune.txt"]


def read_lyrics(path):
    return " ".join(line["text"] for line in read_melody(path)["lines"])


@pytest.mark.parametrize("name", NAMES)
def test_an_earlier_output_is_replaced(samples, tmp_path, name):
    write_melody(FIRST, samples[name], tmp_path / name)
    write_melody(SECOND, samples[name], tmp_path / name)
    assert read_lyrics(tmp_path / name) == SECOND


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("tune.abc", b"X:1\n", b"X:1\nT:Edited\n"),
        ("tune.abc", b"C2", b"G2"),
        ("tune.musicxml", b"kept", b"edited"),
        ("tune.mid", b"Kit", b"Hat"),
        ("tune.txt", b"Seven", b"Eight"),
        ("tune.abc", b"K:C", b"not a tune"),
    ],
)
def test_an_edited_or_unrelated_file_needs_force(samples, tmp_path, name, old, new):
    path = tmp_path / name
    write_melody(FIRST, samples[name], path)
    path.write_bytes(edited := path.read_bytes().replace(old, new))
    with pytest.raises(InputError, match=r"not an earlier output.*--force"):
        write_melody(SECOND, samples[name], path)
    assert path.read_bytes() == edited
    write_melody(SECOND, samples[name], path, force=True)
    assert read_lyrics(path) == SECOND


def test_the_command_refuses_before_loading_a_model(samples, tmp_path, run_failing_command, cli, monkeypatch):
    monkeypatch.setattr(_options, "build_service", lambda _: pytest.fail("a model was loaded"))
    tune, output = tmp_path / "tune.abc", tmp_path / "notes.abc"
    tune.write_bytes(samples["tune.abc"])
    output.write_text("my notes")
    assert "--force" in run_failing_command("fill", "--melody", tune, "--out", output)
    assert "never overwritten" in run_failing_command("fill", "--melody", tune, "--out", tune, "--force")
    assert output.read_text() == "my notes"
    assert cli("fill", FIRST, "--melody", tune, "--out", output, "--force")[0] == 0
    assert read_lyrics(output) == FIRST


def test_the_mode_and_the_symlink_of_an_earlier_output_are_kept(samples, tmp_path, cli):
    tune, target, link = tmp_path / "tune.abc", tmp_path / "song.abc", tmp_path / "link.abc"
    tune.write_bytes(samples["tune.abc"])
    write_melody(FIRST, tune, target)
    target.chmod(0o640)
    link.symlink_to(target)
    assert cli("fill", SECOND, "--melody", tune, "--out", link)[0] == 0
    assert (link.is_symlink(), target.stat().st_mode & 0o777, read_lyrics(target)) == (True, 0o640, SECOND)
