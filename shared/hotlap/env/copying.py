"""What lets an environment be copied or pickled in the middle of an episode."""

import pickle

import cloudpickle


class Copyable:
    """A copy shares nothing with its original, and so goes on as that would.

    The standard library would share a closure, such as a traffic car's memory, or refuse it.
    """

    def __getstate__(self) -> bytes:
        return bytes(cloudpickle.dumps(vars(self)))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))
