"""The tracks that a run trains on and is judged on: the user's own, or else two generated sets."""

import numpy as np

from hotlap.tracks.catalog import load_tracks
from hotlap.tracks.generator import generate_track
from hotlap.tracks.hard import hard_track
from hotlap.tracks.track import Track
from hotlap_policies.td3.job import Job
from hotlap_policies.td3.recipe import RacingRecipe

# Seeds of generated tracks. Both runs lie far from the `random:SEED` that people type.
FIRST_TRAINING_TRACK = 1_000_000
FIRST_HELD_OUT_TRACK = 2_000_000


def training_tracks(job: Job, recipe: RacingRecipe) -> list[Track]:
    count = recipe.generated_tracks
    return load_tracks(job.tracks) or _generated(FIRST_TRAINING_TRACK, count, recipe.hard_share)


def judging_tracks(job: Job, recipe: RacingRecipe) -> list[Track]:
    count = recipe.eval_episodes
    return load_tracks(job.tracks) or _generated(FIRST_HELD_OUT_TRACK, count, recipe.hard_share)


def _generated(first: int, count: int, hard_share: float) -> list[Track]:
    hard = int(np.rint(hard_share * count))
    return [generate_track(first + n) for n in range(count - hard)] + [
        hard_track(first + n) for n in range(hard)
    ]
