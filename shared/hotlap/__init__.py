"""The library under every part of Hotlap: tracks, physics, rules, wire messages and files."""

import gymnasium

# By name, so that the simulator is loaded only when someone makes the environment.
gymnasium.register(
    "Hotlap-v0",
    entry_point="hotlap.env.single:HotlapEnv",
    vector_entry_point="hotlap.env.vector:HotlapVectorEnv",
)
