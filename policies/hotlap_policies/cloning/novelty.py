"""How far a state is from those that a network learned from. Far from them, it only guesses."""

import numpy as np
from scipy.spatial import KDTree

from hotlap.arrays import Doubles, Floats
from hotlap.setting import STEERING, Setting
from hotlap_policies.network.coding import InputCoding, Mirror

EXAMPLES = 2000  # states that stand for a training set
USUAL_SHARE = 0.99  # of the examples have a neighbour within the usual distance


def examples_of(states: Floats) -> Floats:
    return states[:: -(-len(states) // EXAMPLES)].copy()


class Novelty:
    """The neighbourhood of some examples and, if `mirror` is given, of their mirror images."""

    def __init__(self, examples: Floats, setting: Setting, mirror: Mirror | None = None) -> None:
        self._coding = InputCoding.log_rays(setting)
        states = np.vstack([examples, mirror.states(examples)]) if mirror else examples
        self._tree = KDTree(self._places(states))
        # Each example's nearest is itself, so ask for the second.
        gaps = self._tree.query(self._places(examples), k=[2])[0]
        self._usual = max(float(np.quantile(np.minimum(gaps, 1e6), USUAL_SHARE)), 1e-6)

    def distances(self, states: Floats) -> Doubles:
        """Distance to the nearest example. Up to 1 is as near as they are to each other."""
        return np.asarray(self._tree.query(self._places(states))[0] / self._usual)

    def _places(self, states: Floats) -> Floats:
        # The previous steering is the driver's doing, not a part of the situation.
        return self._coding.encode(states)[:, :STEERING]
