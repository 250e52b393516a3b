import os
import stat
import sys
from pathlib import Path

import pytest

from engine.io.atomic_write import open_atomic


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits")
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o400])
def test_replaced_file_keeps_its_mode_and_partial_file_is_private(tmp_path, mode):
    path = tmp_path / "a.bin"
    path.write_bytes(b"old")
    path.chmod(mode)
    with open_atomic(path) as file:
        # FFmpeg opens the partial file by name, so its owner needs write permission.
        assert stat.S_IMODE(Path(file.name).stat().st_mode) == 0o600
        file.write(b"new")
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", mode)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits")
def test_group_permissions_do_not_pass_to_another_group(tmp_path, monkeypatch):
    path = tmp_path / "a.bin"
    path.write_bytes(b"old")
    path.chmod(0o664)
    other_group_stat = os.stat_result((0,) * 5 + (path.stat().st_gid + 1,) + (0,) * 4)
    monkeypatch.setattr(os, "fstat", lambda _descriptor: other_group_stat)
    with open_atomic(path) as file:
        file.write(b"new")
    assert stat.S_IMODE(path.stat().st_mode) == 0o644
