"""Each write, flush and rename of a sync fails in turn; and a disk really fills up."""

import ctypes
import mmap
import multiprocessing
import subprocess
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import pytest

from tests.fleet.faults.scene import Forker, Scene

CLONE_NEWNS = 0x20000


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    built = tmp_path_factory.mktemp("shim") / "failing_disk.so"
    source = Path(__file__).with_name("failing_disk.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-O", "-o", built, source, "-ldl"], check=True)
    return built


@pytest.fixture
def countdown(tmp_path):
    (tmp_path / "countdown").write_bytes(bytes(8))
    with (tmp_path / "countdown").open("r+b") as file:
        return ctypes.c_longlong.from_buffer(mmap.mmap(file.fileno(), 8))


@pytest.mark.timeout(900)
@pytest.mark.parametrize("side", ["host", "aggregator"])
def test_each_call_fails_in_turn(scene, library, countdown, side):
    failing = {
        "LD_PRELOAD": str(library),
        "FAILING_DISK_COUNTDOWN": str(scene.folder / "countdown"),
        "FAILING_DISK_FOLDER": str(scene.aggregator.folder),
    }
    if side == "aggregator":
        scene.aggregator.environ |= failing
    scene.begin()
    log, failed_syncs = scene.folder / "sync.log", 0
    with closing(Forker(scene.desk.environ | (failing if side == "host" else {}))) as forker:
        for call in count(1):
            scene.work()
            countdown.value = call
            code = forker.wait(forker.start(scene.desk, "sync", log=log))
            was_reached, countdown.value = countdown.value <= 0, 0
            assert code in (0, 1), log.read_text()
            failed_syncs += code
            if code:
                assert forker.wait(forker.start(scene.desk, "sync", log=log)) == 0, log.read_text()
            scene.delete_sources()
            if not was_reached:
                break
    assert failed_syncs > 15
    scene.check()


def fill_up(folder):
    filler = folder / "filler"
    with suppress(OSError), filler.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))
    return filler


def sync_on_a_full_disk(folder, place):
    """Runs in a process of its own, whose mounts go with it."""
    assert ctypes.CDLL(None).unshare(CLONE_NEWNS) == 0, "this test needs root"
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    scene = Scene(folder)
    disk = scene.aggregator.folder / place
    disk.mkdir(parents=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", disk], check=True)
    try:
        scene.begin()
        for room in (0, 40_000, 200_000):
            filler = fill_up(disk)
            with filler.open("r+b") as file:
                file.truncate(filler.stat().st_size - room)
            scene.work(words=60_000)
            complaint = scene.desk.sync(expect=1).stderr
            assert "disk" in complaint, complaint
            assert "Traceback" not in complaint, complaint
            filler.unlink()
        scene.check()
    finally:
        scene.aggregator.stop()


@pytest.mark.parametrize("place", ["desk/fleetmem", "aggregator/fleetmem", "vault"])
def test_a_full_disk_is_named_and_costs_nothing(tmp_path, place):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as apart:
        apart.submit(sync_on_a_full_disk, tmp_path, place).result()
