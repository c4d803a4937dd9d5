"""`hotlap export`."""

from pathlib import Path
from typing import Annotated

import typer

from hotlap.errors import HotlapError
from hotlap.files.archive import write_atomically
from hotlap.latency.budget import Budget
from hotlap_cli.terminal.output import say
from hotlap_policies.drivers import model_file
from hotlap_policies.drivers.onnx_export import export_onnx
from hotlap_policies.drivers.spec import DriverSpec
from hotlap_policies.network.model import load_model


def export(
    model: Annotated[str, typer.Argument(help="mlp, td3, or a .npz file of `hotlap train`.")],
    out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="Where to write it.")],
    budget_ms: Annotated[
        float, typer.Option(help="The budget that a clone's steering is to be smoothed for.")
    ] = 10,
) -> None:
    if out.suffix.lower() != ".onnx":
        raise HotlapError(f"{out}: the name must end in .onnx")
    spec = DriverSpec.parse(model)
    loaded, budget = load_model(model_file(spec)), Budget(spec.budget_ms or budget_ms)
    write_atomically(out, export_onnx(loaded, budget.turn_ticks))
    say(f"{out}: 'state' [batch, {loaded.state_size}] to 'action' [batch, {loaded.action_size}]")
    if loaded.action_repeat > 1:
        say(f"Hold each action for {loaded.action_repeat} steps, as its training did.")
