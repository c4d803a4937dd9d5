import pytest

from hotlap.tracks.catalog import load_track
from hotlap_policies.cloning.recording import record
from hotlap_policies.drivers import load_driver


@pytest.fixture(scope="package")
def demos(tmp_path_factory):
    """Scripted keyboard demos of two tracks, in a folder."""
    folder = tmp_path_factory.mktemp("demos")
    for track, seconds in (("meadow", 60), ("chicane", 200)):
        record(load_driver("keyboard"), load_track(track), seconds, seed=1).save_in(folder)
    return folder
