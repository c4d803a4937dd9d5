"""The cases of client/vectors.json, with what they leave out filled in."""

import json
from pathlib import Path

import numpy as np

_ALL = json.loads((Path(__file__).parents[1] / "client" / "vectors.json").read_text())

INPUTS = [{"held": [], "stick": 0, "push": 0, "brake": 0} | case for case in _ALL["inputs"]]
TURNS = [{"pupil": False} | case for case in _ALL["turns"]]


def _arrivals_ms(case):
    """A frame that is late holds up those behind it."""
    sent = np.arange(case["frames"]) * 1000 / 60
    return np.maximum.accumulate(sent + np.resize(case["late_ms"], len(sent))).tolist()


PLAYOUTS = [(_arrivals_ms(case), case["tick_at_3_s"]) for case in _ALL["playouts"]]
