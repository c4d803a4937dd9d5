import pytest

from hotlap.setting import DEFAULT_SETTING, Car, Setting
from hotlap.wire.garage import Caller
from hotlap.wire.refusal import Refused
from hotlap_policies.garage import store as stores
from hotlap_policies.garage.limits import MODELS, Limit
from hotlap_policies.garage.store import Store


def caller(driver, name="Ann", setting=DEFAULT_SETTING):
    return Caller(driver=driver, name=name, setting=setting, budget_ms=10)


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "garage.sqlite")


def test_jobs_are_served_in_turn_with_clones_first_and_a_second_press_makes_none(store):
    asked = [("a", "coached"), ("b", "clone"), ("c", "clone"), ("b", "clone")]
    coaching, first, second, again = (store.enqueue(caller(d), kind, b"") for d, kind in asked)
    assert again == first
    assert [store.jobs(driver)[0].place for driver in "abc"] == [3, 1, 2]
    assert [store.claim(coaching=True).id, store.claim(coaching=False).id] == [first, second]
    assert store.claim(coaching=False) is None and store.claim(coaching=True).id == coaching


def test_a_job_that_is_running_when_the_garage_dies_is_taken_up_once(store):
    store.enqueue(caller("a"), "clone", b"")
    states = []
    for blameless in (True, False, False):
        store.claim(coaching=True)
        store.take_up(blameless=blameless)
        states.append(store.jobs("a")[0].state)
    assert states == ["queued", "queued", "failed"] and "twice" in store.jobs("a")[0].problem


def test_models_and_disk_are_limited_for_each_driver_and_in_all(store, monkeypatch):
    for _ in range(MODELS.each - 1):
        store.add_upload(caller("a"), "same", b"model", "")
    store.enqueue(caller("a"), "clone", b"")
    with pytest.raises(Refused, match="may keep 10 models"):
        store.add_upload(caller("a"), "same", b"model", "")
    monkeypatch.setattr(stores, "MEGABYTES", Limit(2, 3))
    store.enqueue(caller("b"), "clone", bytes(1_900_000))
    for driver, complaint in (("b", "may keep 2 MB"), ("c", "full: it keeps 3 MB")):
        with pytest.raises(Refused, match=complaint):
            store.enqueue(caller(driver), "coached", bytes(1_500_000))


def test_labels_differ_and_the_hand_in_is_the_chosen_or_the_latest_that_fits(store):
    first, _, _ = (store.add_upload(caller(driver), "same", b"", "") for driver in "aab")
    store.add_upload(caller("a", setting=Setting(car=Car(grip_mps2=9))), "other", b"", "")

    def hand_ins():
        return [model.label for model in store.models(caller(None)) if model.hand_in]

    assert hand_ins() == ["Ann 3: same", "Ann 2: same"]
    store.hand_in(first, caller("a"))
    assert hand_ins() == ["Ann 3: same", "Ann: same"]
