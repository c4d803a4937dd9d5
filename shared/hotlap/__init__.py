"""The library under every part of Hotlap: tracks, physics, rules, wire messages and files."""

from types import ModuleType

import wrapt


def _register(gymnasium: ModuleType) -> None:
    # By name, so that the simulator is loaded only when someone makes the environment.
    gymnasium.register(
        "Hotlap-v0",
        entry_point="hotlap.env.single:HotlapEnv",
        vector_entry_point="hotlap.env.vector:HotlapVectorEnv",
    )


# Now if Gymnasium is loaded, and else once it is. Most of Hotlap has no use for it.
wrapt.register_post_import_hook(_register, "gymnasium")
