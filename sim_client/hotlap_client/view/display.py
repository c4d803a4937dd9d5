"""What the window shows besides the race itself."""

from dataclasses import dataclass, field

from hotlap_client.race_editor import RaceEditor
from hotlap_client.wheel import DriverInput

TOAST_S = 4.0


@dataclass
class Display:
    caption: str = ""
    invite: str = ""
    rematch: bool = True
    whole_track: bool = False
    telemetry: bool = False
    hints: bool = True  # of the keys
    lost: bool = False
    leaving: bool = False  # they are being asked if they mean it
    editor: RaceEditor | None = None
    driver_input: DriverInput = field(default_factory=DriverInput)
    turn: float = 0.0  # added to the angle at which the person's own car is drawn
    round_trip_s: float | None = None  # of that person's inputs
    toast_text: str = ""
    toast_until: float = 0.0

    def toast(self, text: str, now: float) -> None:
        self.toast_text, self.toast_until = text, now + TOAST_S
