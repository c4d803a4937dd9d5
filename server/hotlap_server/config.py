"""What an operator sets in `hotlap.toml`."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from hotlap.latency.budget import DEFAULT_BUDGET
from hotlap.race.plan import MAX_LAPS, BudgetMs
from hotlap.setting import DEFAULT_SETTING, Setting
from hotlap.toml_file import Strict
from hotlap.tracks.catalog import SEEDED, SHIPPED
from hotlap.wire.api import Name
from hotlap.wire.dialling import api_key_in
from hotlap.wire.policy.addresses import check_address, dialler
from hotlap.wire.policy.link import Service


class ServiceConfig(Strict):
    url: Annotated[str, AfterValidator(check_address)]
    budget_ms: BudgetMs | None = None  # the server's, unless given
    api_key_env: str | None = None  # the environment variable that holds its key

    @model_validator(mode="before")
    @classmethod
    def _address_alone(cls, value: object) -> object:
        return {"url": value} if isinstance(value, str) else value


class ServerConfig(Strict):
    services: dict[Name, ServiceConfig] = Field(default_factory=dict)
    tracks: tuple[str, ...] = Field(default=SHIPPED, min_length=1)
    budget_ms: BudgetMs = DEFAULT_BUDGET.ms
    always_on: bool = True  # keep a race of all the services going
    laps: int = Field(default=2, ge=1, le=MAX_LAPS)  # of that race
    contact: bool = False  # likewise
    # Whether to start a garage, or the address of one. Its key is in HOTLAP_GARAGE_KEY, if any.
    garage: bool | Annotated[str, StringConstraints(pattern=r"^https?://[^/]+$")] = True
    keep_results_mb: float | None = Field(default=None, ge=1)  # None leaves the file's own limit
    setting: Setting = DEFAULT_SETTING

    def dialled_services(self) -> list[Service]:
        return [
            Service(name, dialler(one.url, api_key_in(one.api_key_env)), one.budget_ms)
            for name, one in self.services.items()
        ]

    def track_specs(self, file: Path | None) -> list[str]:
        """The tracks, with paths taken from the folder of the file that named them."""
        return [
            spec
            if file is None or spec in SHIPPED or SEEDED.fullmatch(spec)
            else str(file.parent / spec)
            for spec in self.tracks
        ]
