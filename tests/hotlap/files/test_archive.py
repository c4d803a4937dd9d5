import errno
import os
import pickle

import numpy as np
import pytest
from pydantic import BaseModel

from hotlap.errors import HotlapError
from hotlap.files.archive import pack_archive, read_archive, write_atomically


class Meta(BaseModel):
    size: int = 1


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file.npz"


@pytest.mark.parametrize(
    ("kind", "version", "cause"), [("demo", 1, "is a demo, not a model"), ("model", 2, "upgrade")]
)
def test_another_kind_or_a_newer_format_is_named(path, kind, version, cause):
    path.write_bytes(pack_archive(kind, version, Meta(), {}))
    with pytest.raises(HotlapError, match=cause):
        read_archive(path).meta("model", 1, Meta)


def test_pickles_are_never_loaded(path):
    np.savez(path, s=np.array([{}], object))
    with pytest.raises(HotlapError, match="not a readable"):
        read_archive(path)
    path.write_bytes(pickle.dumps([1]))
    with pytest.raises(HotlapError, match="not a readable"):
        read_archive(path)


def test_a_file_that_unpacks_past_the_limit_is_refused(path):
    np.savez_compressed(path, s=np.zeros(2**18))
    with pytest.raises(HotlapError, match="more than 1 MiB"):
        read_archive(path, max_bytes=2**20)


def test_a_full_disk_leaves_the_old_file_and_no_litter(path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(HotlapError, match="No space left"):
        write_atomically(path, b"new")
    assert path.read_bytes() == b"old" and list(path.parent.iterdir()) == [path]
