"""After a race against models, the next rung of the ladder: up after a win, down after a loss."""

from hotlap.wire.api import THROTTLE_CAPS, RaceSettings
from hotlap.wire.party import Offer
from hotlap_server.results.duel import Duel

PACES = list(THROTTLE_CAPS)


def next_challenge(settings: RaceSettings, duel: Duel, tracks: list[str]) -> Offer | None:
    rung = PACES.index(duel.pace) + (1 if duel.winner == "humans" else -1)
    if 0 <= rung < len(PACES):
        opponents = [one.model_copy(update={"pace": PACES[rung]}) for one in settings.opponents]
        changed = settings.model_copy(update={"opponents": opponents})
        return Offer(action="change", label=f"Try {PACES[rung]} pace", settings=changed)
    later = tracks[tracks.index(settings.track) + 1 :]
    if duel.winner == "models" or not later:
        return None
    changed = settings.model_copy(update={"track": later[0], "ghost": None})
    return Offer(action="change", label=f"Next track: {later[0]}", settings=changed)
