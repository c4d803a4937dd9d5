"""Whatever is done to a stored file, its reader takes it or refuses it in words."""

import contextlib
import io
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotlap.errors import HotlapError
from hotlap.files.archive import HEADER
from hotlap.files.demo import load_demo
from hotlap.files.replay import load_replay
from hotlap_policies.drivers import PRETRAINED
from hotlap_policies.network.model import load_model
from support.mangling import ODD_VALUES, mangled

STORED = Path(__file__).parent / "stored"
READERS = {
    STORED / "replay-1.npz": lambda path: load_replay(path).verify(),
    STORED / "demo-1.npz": lambda path: list(load_demo(path).log.play()),
    PRETRAINED / "td3.npz": lambda path: load_model(path).act(np.zeros((1, 9), np.float32)),
}
each_file = pytest.mark.parametrize("file", READERS, ids=lambda file: file.stem)

ARRAY_DAMAGE = [
    lambda array: array[:0],
    lambda array: array[:1],
    lambda array: array[::-1],
    lambda array: array[None],
    lambda array: array.astype(str),
    lambda array: array.astype(object),
    lambda array: array * 0,
    lambda array: array * np.nan,
    lambda array: array.astype(float) * 1e300,
    lambda array: -1 - array.astype(float),
]


def read(file, content, folder):
    (folder / file.name).write_bytes(content)
    READERS[file](folder / file.name)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


@each_file
@given(data=st.data())
def test_a_cut_file_is_refused(file, folder, data):
    content = file.read_bytes()
    with pytest.raises(HotlapError, match=file.name):
        read(file, content[: data.draw(st.integers(0, len(content) - 1))], folder)


@each_file
@given(data=st.data())
def test_changed_bytes(file, folder, data):
    content = bytearray(file.read_bytes())
    # Most of all the directory at its end, which no checksum covers.
    places = st.integers(-600, -1) | st.integers(0, len(content) - 1)
    for place, byte in data.draw(st.lists(st.tuples(places, st.integers(0, 255)), max_size=4)):
        content[place] = byte
    with contextlib.suppress(HotlapError):
        read(file, content, folder)


@each_file
@settings(max_examples=2 * settings.default.max_examples)
@given(data=st.data())
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_changed_headers_and_arrays(file, folder, data):
    arrays = dict(np.load(file))
    name = data.draw(st.just(HEADER) | st.sampled_from(sorted(arrays)))
    if name == HEADER:
        header = data.draw(mangled(json.loads(str(arrays[name])), ODD_VALUES))
        arrays[name] = np.array(json.dumps(header))
    else:
        arrays[name] = data.draw(st.sampled_from(ARRAY_DAMAGE))(arrays[name])
    np.savez(buffer := io.BytesIO(), **arrays)
    with contextlib.suppress(HotlapError):
        read(file, buffer.getvalue(), folder)


def test_each_reader_names_a_file_of_another_kind():
    for file, reader in READERS.items():
        for other in READERS.keys() - {file}:
            with pytest.raises(HotlapError, match=r"this is a \w+, not a \w+"):
                reader(other)
