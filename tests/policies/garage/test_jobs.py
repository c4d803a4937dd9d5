from hotlap.setting import DEFAULT_SETTING
from hotlap.wire.codec import pack
from hotlap.wire.garage import Caller
from hotlap_policies.garage import jobs
from hotlap_policies.garage.events import SavedReplay
from hotlap_policies.garage.store import Job
from hotlap_policies.garage.uploads import checked_upload


def test_coaching_from_nothing_ends_with_a_model_a_curve_and_a_lap_for_each_point(monkeypatch):
    monkeypatch.setattr(jobs, "COACHING_STEPS", 8000)
    monkeypatch.setattr(jobs, "COACHING", {"evaluations": 2, "eval_episodes": 2})
    monkeypatch.setattr(jobs, "WATCHED_S", 5)
    caller = Caller(driver="a", setting=DEFAULT_SETTING, budget_ms=10)
    *events, product = jobs.run(
        Job("id", "coached", caller, pack({"content": b"", "name": "nothing"}))
    )
    saved = [event.id for event in events if isinstance(event, SavedReplay)]
    assert [point.replay for point in product.report.curve] == saved[:2]
    assert product.about == "TD3 from nothing"
    assert checked_upload(product.content, "coached.npz", DEFAULT_SETTING)
