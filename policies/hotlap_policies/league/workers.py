"""Where heats run: on this machine's cores, or on a Ray cluster."""

import contextlib
import dataclasses
import logging
import os
import site
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import TypeAlias

import platformdirs

from hotlap.errors import HotlapError
from hotlap.system.processes import SPAWN, follow_parent
from hotlap_policies.league.draw import Heat

RunHeat: TypeAlias = Callable[[Heat], bytes]
Finished: TypeAlias = Generator[tuple[Heat, bytes], None, None]  # with replays, in any order


def on_cores(run: RunHeat, heats: Sequence[Heat], cores: int) -> Finished:
    with ProcessPoolExecutor(cores, SPAWN, initializer=follow_parent) as pool:
        try:
            futures = {pool.submit(run, heat): heat for heat in heats}
            for future in as_completed(futures):
                yield futures.pop(future), future.result()
        except BrokenProcessPool as error:
            raise HotlapError(
                "a worker was killed; run the same command again to resume"
            ) from error
        finally:
            for worker in SPAWN.active_children():
                worker.kill()


def on_ray(run: RunHeat, heats: Sequence[Heat], address: str) -> Finished:
    """Each node needs Hotlap. The entries' files travel with the heats."""
    with _on_this_machine() if address == "local" else contextlib.nullcontext():
        yield from _on_cluster(run, heats, address)


@contextlib.contextmanager
def _on_this_machine() -> Iterator[None]:
    """The environment in which a cluster that Ray starts keeps to loopback.

    Even with usage statistics off, its dashboard asks the clouds' metadata addresses where it
    runs, unless it finds a cluster's configuration in its home. So it gets a home with one.
    """
    before = os.environ.copy()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("max_workers: 0")
        os.environ.setdefault("PYTHONUSERBASE", site.getuserbase())
        os.environ.setdefault("NUMBA_CACHE_DIR", platformdirs.user_cache_dir("hotlap"))
        os.environ |= {"HOME": home, "USERPROFILE": home}
        os.environ |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
        # At Ray's usual low priority, a busy machine makes an entry seem to hang.
        os.environ["RAY_worker_niceness"] = "0"  # noqa: SIM112 - Ray spells it so
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(before)


def _on_cluster(run: RunHeat, heats: Sequence[Heat], address: str) -> Finished:
    try:
        import ray  # noqa: PLC0415 - an extra
    except ImportError as error:
        raise HotlapError("--ray needs Ray: pip install ray") from error
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise HotlapError(f"cannot reach Ray at {address}: {str(error).splitlines()[0]}") from error
    try:
        entries = {c.driver.file: c for heat in heats for c in heat.competitors if not c.problem}
        contents = ray.put(
            {
                main: {file.relative_to(main.parent): file.read_bytes() for file in entry.files}
                for main, entry in entries.items()
                if main is not None
            }
        )
        task = ray.remote(_with_files)
        pending = {task.remote(run, heat, contents): heat for heat in heats}
        while pending:
            (done,), _ = ray.wait(list(pending))
            yield pending.pop(done), ray.get(done)
    except ray.exceptions.RayError as error:
        raise HotlapError(f"Ray failed: {str(error).strip().splitlines()[-1]}") from error
    finally:
        ray.shutdown()


def _with_files(run: RunHeat, heat: Heat, contents: dict[Path, dict[Path, bytes]]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        competitors = []
        for seat, competitor in enumerate(heat.competitors):
            if (file := competitor.driver.file) in contents:
                own = Path(folder, str(seat))
                for name, content in contents[file].items():
                    (own / name).parent.mkdir(parents=True, exist_ok=True)
                    (own / name).write_bytes(content)
                driver = dataclasses.replace(competitor.driver, file=own / file.name)
                competitor = dataclasses.replace(competitor, driver=driver)
            competitors.append(competitor)
        return run(dataclasses.replace(heat, competitors=tuple(competitors)))
