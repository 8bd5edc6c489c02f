import os
import stat

import pytest

from versebeat.utils.atomic_write import atomic_path, write_atomically


@pytest.fixture
def existing_file(tmp_path):
    path = tmp_path / "song.abc"
    path.write_bytes(b"old")
    return path


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("mode", [0o600, 0o444, 0o666, 0o755])
def test_an_existing_file_keeps_its_mode(existing_file, mode):
    existing_file.chmod(mode)
    write_atomically(existing_file, b"new")
    assert (existing_file.read_bytes(), get_mode(existing_file)) == (b"new", mode)


def test_a_new_file_gets_the_default_mode_and_its_directory(tmp_path, existing_file):
    write_atomically(path := tmp_path / "songs" / "new.abc", b"new")
    assert (path.read_bytes(), get_mode(path)) == (b"new", get_mode(existing_file))


def test_a_private_file_is_private_during_the_write(existing_file):
    existing_file.chmod(0o600)
    with atomic_path(existing_file) as temporary_path:
        temporary_path.write_bytes(b"new")
        assert get_mode(temporary_path) == 0o600


@pytest.mark.parametrize("target_name", ["song.abc", "missing.abc"])
@pytest.mark.usefixtures("existing_file")
def test_a_symbolic_link_is_followed(tmp_path, target_name):
    (link := tmp_path / "link.abc").symlink_to(target_name)
    write_atomically(link, b"new")
    assert link.is_symlink() and (tmp_path / target_name).read_bytes() == b"new"


def test_a_symbolic_link_loop_is_an_error(tmp_path):
    (link := tmp_path / "link.abc").symlink_to("link.abc")
    with pytest.raises(OSError, match="symbolic links"):
        write_atomically(link, b"new")
    assert link.is_symlink()


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(pipe, b"new")
        assert reader.read() == b"new" and pipe.is_fifo()


def test_an_interrupted_write_changes_nothing(tmp_path, existing_file):
    with pytest.raises(KeyboardInterrupt), atomic_path(existing_file) as temporary_path:
        temporary_path.write_bytes(b"ne")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [existing_file] and existing_file.read_bytes() == b"old"
