import errno

import pytest

from molflow import MolflowError
from molflow.files import atomic, check_output


def fail_midway(path, error):
    with atomic(path) as temporary:
        temporary.write_text("half")
        raise error


@pytest.mark.parametrize(
    ("error", "seen"), [(OSError(errno.ENOSPC, ""), MolflowError), (KeyboardInterrupt(), KeyboardInterrupt)]
)
def test_a_failed_write_leaves_the_old_file(tmp_path, error, seen):
    (path := tmp_path / "a.csv").write_text("old")
    with pytest.raises(seen):
        fail_midway(path, error)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_link_and_the_files_permissions_survive(tmp_path):
    (path := tmp_path / "a.csv").touch(mode=0o600)
    (link := tmp_path / "link.csv").symlink_to(path)
    with atomic(link) as temporary:
        temporary.write_text("new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_an_input_is_recognised_under_any_name(tmp_path):
    (path := tmp_path / "a.csv").touch()
    (tmp_path / "soft.csv").symlink_to(path)
    (tmp_path / "hard.csv").hardlink_to(path)
    for name in ("a.csv", "soft.csv", "hard.csv"):
        with pytest.raises(MolflowError, match="never overwritten"):
            check_output(tmp_path / name, "CCO", None, path)
