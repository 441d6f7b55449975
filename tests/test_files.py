import os

import pytest

import bnet
from bnet.files import write_whole, writing_whole


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    path = tmp_path / "net.json"
    path.write_bytes(b"old")

    def disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match=r"No space left.*net\.json"):
        write_whole(path, b"new")
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"net.json": b"old"}


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")
def test_a_rewrite_keeps_permissions_and_links(tmp_path):
    private, link = tmp_path / "private", tmp_path / "link"
    private.touch(mode=0o600)
    link.symlink_to(private)
    write_whole(link, b"new")
    assert link.is_symlink()
    assert (private.read_bytes(), private.stat().st_mode & 0o777) == (b"new", 0o600)


def test_an_absent_folder_is_named(tmp_path):
    with pytest.raises(bnet.MissingFile, match=r"no folder .*absent"):
        write_whole(tmp_path / "absent" / "net.json", b"")


def test_a_streamed_write_shows_nothing_until_it_ends(tmp_path):
    path = tmp_path / "rows.csv"
    with writing_whole(path) as file:
        file.write(b"rows")
        assert not path.exists()
    assert path.read_bytes() == b"rows"


def test_an_error_about_another_file_keeps_its_name(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"input\.csv"), writing_whole(tmp_path / "out"):
        (tmp_path / "input.csv").read_bytes()
    assert not list(tmp_path.iterdir())
