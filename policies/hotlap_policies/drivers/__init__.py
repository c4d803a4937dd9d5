"""Turns the DRIVER that a user types into a driver."""

from pathlib import Path

from hotlap.errors import HotlapError
from hotlap.policy import Driver
from hotlap.setting import DEFAULT_SETTING, Setting
from hotlap_policies.drivers.keyboard import keyboard_driver
from hotlap_policies.drivers.onnx_model import onnx_driver
from hotlap_policies.drivers.remote import remote_driver
from hotlap_policies.drivers.rules import rules_driver
from hotlap_policies.drivers.user_code import user_driver

PRETRAINED = Path(__file__).parents[1] / "pretrained"
SHIPPED_MODELS = ("mlp", "td3")
CHOICES = "rules, keyboard, mlp, td3, a model file, file.py:function, file.py:Class or ws://..."


def load_driver(
    spec: str, setting: Setting = DEFAULT_SETTING, api_key: str | None = None
) -> Driver:
    """Any DRIVER that runs in this process, checked against the setting."""
    # Split from the right: a Windows path has a colon of its own.
    file, _, attribute = spec.rpartition(":")
    if spec == "rules":
        return rules_driver(setting)
    if spec == "keyboard":
        return keyboard_driver(setting)
    if spec in SHIPPED_MODELS:
        return model_driver(PRETRAINED / f"{spec}.npz", setting)
    if spec.startswith(("ws://", "wss://")):
        return _checked(remote_driver(spec, api_key), setting)
    if file.endswith(".py"):
        return user_driver(Path(file).expanduser(), attribute)
    if spec.endswith(".py"):
        raise HotlapError(f"name the function or class too, as in {spec}:act")
    if spec.lower().endswith(".onnx"):
        return onnx_driver(Path(spec).expanduser(), setting)
    if spec.endswith(".npz") or Path(spec).is_file():
        return model_driver(Path(spec).expanduser(), setting)
    raise HotlapError(f"unknown driver '{spec}'; use {CHOICES}")


def model_driver(path: Path, setting: Setting) -> Driver:
    from hotlap_policies.network.model import load_model  # Numba is slow to import

    model = load_model(path)
    if model.setting is None:
        raise HotlapError(f"{path} was trained for another environment, and cannot race")
    return _checked(
        Driver(path.stem, lambda: model.act, True, model.setting, model.sha256), setting
    )


def _checked(driver: Driver, setting: Setting) -> Driver:
    driver.require(setting)
    return driver
