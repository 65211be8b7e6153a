import stat

import pytest

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.files import check_writable, write_files


def test_a_replaced_file_keeps_its_permissions_and_the_links_to_it(tmp_path):
    real, link = tmp_path / "walk_v3.glb", tmp_path / "walk.glb"
    real.write_bytes(b"old")
    real.chmod(0o664)
    link.symlink_to(real.name)
    write_files({link: b"new"})
    assert (link.is_symlink(), real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == (True, b"new", 0o664)


def test_a_read_only_file_is_refused_and_nothing_else_is_written(tmp_path):
    locked = tmp_path / "locked.glb"
    locked.write_bytes(b"old")
    locked.chmod(0o444)
    with pytest.raises(KinetiqError, match="read-only"):
        check_writable(locked)
    with pytest.raises(KinetiqError, match="read-only"):
        write_files({tmp_path / "other.glb": b"new", locked: b"new"})
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"locked.glb": b"old"}
