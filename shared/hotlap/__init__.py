"""The library under every part of Hotlap: tracks, physics, rules, wire messages and files."""
