"""Where Hotlap keeps what outlasts a run."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    return Path(os.environ.get("HOTLAP_DATA") or platformdirs.user_data_dir("hotlap"))
