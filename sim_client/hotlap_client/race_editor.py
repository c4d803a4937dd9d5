"""The host's menu for the next race. Up and Down choose a row, and Left and Right change it."""

from dataclasses import dataclass

from hotlap.race.plan import MAX_LAPS
from hotlap.wire.api import THROTTLE_CAPS, OpponentChoice, RaceSettings
from hotlap_client.connection import Catalogue

OFF = "off"


@dataclass
class Row:
    label: str
    values: list[str]
    value: str


class RaceEditor:
    def __init__(self, settings: RaceSettings, catalogue: Catalogue) -> None:
        paces = {opponent.name: opponent.pace for opponent in settings.opponents}
        self.rows = [
            Row("Track", catalogue.tracks, settings.track),
            Row("Laps", [str(laps + 1) for laps in range(MAX_LAPS)], str(settings.laps)),
            Row("Contact", [OFF, "on"], "on" if settings.contact else OFF),
            *(
                Row(name, [OFF, *THROTTLE_CAPS], paces.get(name, OFF))
                for name in catalogue.opponents
            ),
        ]
        self.chosen = 0
        self._before = settings

    def choose(self, step: int) -> None:
        self.chosen = (self.chosen + step) % len(self.rows)

    def change(self, step: int) -> None:
        row = self.rows[self.chosen]
        row.value = row.values[min(max(row.values.index(row.value) + step, 0), len(row.values) - 1)]

    @property
    def settings(self) -> RaceSettings:
        """An opponent keeps its budgets, and its number of cars."""
        track, laps, contact, *models = self.rows
        opponents = [
            choice.model_copy(update={"pace": row.value})
            for row in models
            if row.value != OFF
            for choice in [one for one in self._before.opponents if one.name == row.label]
            or [OpponentChoice(name=row.label)]
        ]
        changes = {
            "track": track.value,
            "laps": int(laps.value),
            "contact": contact.value != OFF,
            "opponents": opponents,
            "ghost": self._before.ghost if track.value == self._before.track else None,
        }
        return self._before.model_copy(update=changes)
