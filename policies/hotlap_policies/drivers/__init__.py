"""Turns the DRIVER that a user types into a driver."""

from pathlib import Path
from typing import TYPE_CHECKING

from hotlap.errors import HotlapError
from hotlap.policy import Driver
from hotlap.setting import DEFAULT_SETTING, Setting
from hotlap_policies.drivers.keyboard import keyboard_driver
from hotlap_policies.drivers.onnx_model import onnx_driver
from hotlap_policies.drivers.remote import remote_driver
from hotlap_policies.drivers.spec import DriverSpec
from hotlap_policies.drivers.user_code import user_driver

if TYPE_CHECKING:
    from hotlap_policies.network.model import Model

PRETRAINED = Path(__file__).parents[1] / "pretrained"
CHOICES = "rules, keyboard, mlp, td3, planner, a model file, file.py:NAME, ws://... or http://..."
_EXPORTS = {
    **dict.fromkeys(
        (".pt", ".pth", ".ckpt", ".safetensors"),
        'with torch.onnx.export(model.eval(), (torch.zeros(1, 9),), "model.onnx")',
    ),
    **dict.fromkeys((".pkl", ".joblib"), "as with skl2onnx.to_onnx for scikit-learn"),
    **dict.fromkeys((".h5", ".keras"), 'with model.export("model.onnx", format="onnx")'),
    ".zip": "as examples/stable_baselines3_to_onnx.py does for a Stable-Baselines3 agent",
}


def load_driver(
    spec: str | DriverSpec, setting: Setting = DEFAULT_SETTING, api_key: str | None = None
) -> Driver:
    """Any DRIVER that runs in this process, checked against the setting."""
    if isinstance(spec, str):
        spec = DriverSpec.parse(spec, api_key=api_key).without_budget()
    driver = _load(spec, setting)
    driver.require(setting)
    return driver


def model_file(spec: DriverSpec) -> Path:
    if spec.kind != "model":
        raise HotlapError(f"{spec.name} is no model of Hotlap's; use a .npz file, mlp or td3")
    return spec.file or PRETRAINED / f"{spec.text}.npz"


def racing_model(path: Path) -> tuple["Model", Setting]:
    from hotlap_policies.network.model import load_model  # noqa: PLC0415 - it loads Numba

    model = load_model(path)
    if model.setting is None:
        raise HotlapError(f"{path} was trained for another environment, and cannot race")
    return model, model.setting


def _load(spec: DriverSpec, setting: Setting) -> Driver:
    match spec.kind, spec.file:
        case "rules", _:
            from hotlap_policies.drivers.rules import rules_driver  # noqa: PLC0415 - it loads Numba

            return rules_driver(setting)
        case "planner", _:
            from hotlap_policies.planner.driver import planner_driver  # noqa: PLC0415 - as above

            return planner_driver(racing_model(PRETRAINED / "td3.npz")[0].driver("planner"))
        case "keyboard", _:
            return keyboard_driver(setting)
        case "remote", _:
            return remote_driver(spec.text, spec.api_key)
        case "python", Path() as file if spec.attribute:
            return user_driver(file, spec.attribute)
        case "python", _:
            raise HotlapError(f"name the function or class too, as in {spec.source}:act")
        case "onnx", Path() as file:
            return onnx_driver(file, setting)
        case "model", Path() as file if file.suffix.lower() in _EXPORTS:
            raise HotlapError(f"{file}: export it as ONNX first, {_EXPORTS[file.suffix.lower()]}")
        case "model", file if file is None or file.suffix.lower() == ".npz" or file.is_file():
            return racing_model(model_file(spec))[0].driver(spec.name)
    raise HotlapError(f"unknown driver '{spec.source}'; use {CHOICES}")
