"""Batches on real worker processes, and on a cluster of the user's."""

import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import dask
import numpy as np
import psutil
import pytest
import tifffile
from distributed import LocalCluster
from lab_files import hlrf, read_csv, start_hlrf, wait_for, write_clip
from rigs import overlaps, plate_of_wells

from napari_hlrf import Annotation, Settings, propagate, train_foreground
from napari_hlrf.batch import Result, cluster, find_jobs, run_batch
from napari_hlrf.io.settings_file import SettingsFile
from napari_hlrf.io.zones import Zone

LONG = 150


@pytest.fixture(scope="module")
def scheduler():
    """A user's own cluster. Its one worker is a thread, which starts at no cost."""
    with LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as own:
        yield "--scheduler", own.scheduler_address


def summary(out):
    return {row["name"]: row for row in read_csv(out / "summary.csv")}


def computed(project):
    return {file.name: file.stat().st_mtime_ns for file in project.glob("labels.zarr/c.*")}


def assert_resumed(out, name, before, wanted):
    assert 10 <= len(before) < LONG
    after = computed(out / f"{name}.hlrf")
    assert all(after[f"c.{t}.0.0"] == before[f"c.{t}.0.0"] for t in range(8))
    np.testing.assert_array_equal(tifffile.imread(out / f"{name}_labels.tif"), wanted)


def test_neither_a_bad_video_nor_a_killed_worker_stops_the_others(tmp_path, capsys):
    videos, out = tmp_path / "in", tmp_path / "out"
    first = write_clip(videos, "long", LONG)[0]
    for name in ("short", "broken", "unpainted"):
        write_clip(videos, name)
    (videos / "broken.tif").write_bytes(b"II*\0 and nothing more")
    (videos / "unpainted_labels.tif").unlink()
    SettingsFile(Settings.of(alpha=0.5)).save(tmp_path / "s.json")
    wanted = propagate(videos / "long.tif", {0: first}, alpha=0.5).compute()

    ended = threading.Event()

    def kill_the_worker():
        wait_for(lambda: len(computed(out / "long.hlrf")) >= 10 or ended.is_set())
        ours = [psutil.Process(), *psutil.Process().children()]
        (worker,) = (p for p in ours[1:] if any("long.hlrf" in f.path for f in p.open_files()))
        worker.suspend()
        hosts = {c.laddr.ip for p in ours for c in p.net_connections() if c.status == "LISTEN"}
        before = computed(out / "long.hlrf")
        worker.kill()
        return hosts, before

    arguments = ("batch", videos, "-o", out, "--settings", tmp_path / "s.json", "--workers", 2)
    with ThreadPoolExecutor() as pool:
        killed = pool.submit(kill_the_worker)
        try:
            assert hlrf(*arguments) == 1
        finally:
            ended.set()
    hosts, before = killed.result()
    assert hosts == {"127.0.0.1"}
    assert_resumed(out, "long", before, wanted)
    rows = summary(out)
    assert [name for name, row in rows.items() if row["status"] == "failed"] == [
        "broken",
        "unpainted",
    ]
    assert "broken.tif" in rows["broken"]["details"]
    assert "no starting labels" in rows["unpainted"]["details"]
    assert (rows["short"]["frames"], rows["short"]["objects"]) == ("6", "2")
    assert "2 failed" in capsys.readouterr().out


@pytest.mark.skipif(sys.platform == "win32", reason="no signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_restart_resumes(tmp_path, scheduler, capsys, stop):
    first, out = write_clip(tmp_path, "a", LONG)[0], tmp_path / "out"
    wanted = propagate(tmp_path / "a.tif", {0: first}).compute()
    arguments = ("batch", tmp_path / "a.tif", "-o", out)
    command = start_hlrf(*arguments)
    try:
        wait_for(lambda: len(computed(out / "a.hlrf")) >= 10 or command.poll() is not None)
        os.killpg(command.pid, signal.SIGSTOP)
        assert hlrf(*arguments) == 1
        assert "Another batch" in capsys.readouterr().err
    finally:
        os.killpg(command.pid, getattr(signal, stop))
        os.killpg(command.pid, signal.SIGCONT)
    assert "Traceback" not in command.communicate()[1]
    assert command.returncode == (130 if stop == "SIGINT" else -9)
    assert summary(out)["a"]["status"] == "not finished"
    before = computed(out / "a.hlrf")
    assert hlrf(*arguments, *scheduler) == 0
    assert_resumed(out, "a", before, wanted)


def test_a_video_that_kills_every_worker_fails_alone(tmp_path, monkeypatch):
    def run_job(job, ticket):
        return os._exit(1) if job.name == "b" else Result(job.name, "done")

    for name in "abc":
        write_clip(tmp_path, name, 2)
    monkeypatch.setattr(cluster, "run_job", run_job)
    with dask.config.set({"distributed.scheduler.allowed-failures": 0}):
        results = sorted(run_batch(find_jobs([tmp_path], tmp_path / "out"), workers=1))
    assert [result.status for result in results] == ["done", "failed", "done"]
    assert "worker died" in results[1].details


def test_a_second_batch_redoes_only_what_was_corrected(tmp_path, scheduler):
    truth, out = write_clip(tmp_path, "a"), tmp_path / "out"
    write_clip(tmp_path, "b")
    arguments = ("batch", tmp_path, "-o", out, *scheduler)
    assert hlrf(*arguments) == 0
    untouched = (out / "b_table.csv").stat().st_mtime_ns
    with Annotation.open(out / "a.hlrf") as work:
        work.set_labels(3, truth[3] * (truth[3] == 1))
    assert hlrf(*arguments) == 0
    assert (out / "b_table.csv").stat().st_mtime_ns == untouched
    assert [row["last_frame"] for row in read_csv(out / "a_tracks.csv")] == ["5", "2"]
    assert hlrf(*arguments, "--overwrite") == 0
    assert [row["last_frame"] for row in read_csv(out / "a_tracks.csv")] == ["5", "5"]


def test_a_file_of_the_users_is_not_replaced(tmp_path, scheduler):
    write_clip(tmp_path, "a")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/a_table.csv").write_text("mine")
    for _ in range(2):
        assert hlrf("batch", tmp_path / "a.tif", "-o", tmp_path / "out", *scheduler) == 1
    assert (tmp_path / "out/a_table.csv").read_text() == "mine"


def test_a_project_runs_where_it_lies_with_its_own_settings(tmp_path, scheduler):
    truth = write_clip(tmp_path, "a")
    with Annotation(tmp_path / "a.tif", tmp_path / "a.hlrf", preset="cells") as work:
        work.set_labels(2, truth[2])
    assert hlrf("batch", tmp_path, "-o", tmp_path / "out", "--alpha", 0.5, *scheduler) == 0
    with Annotation.open(tmp_path / "a.hlrf") as work:
        assert (work.pending, work.settings) == (0, Settings.of(preset="cells", alpha=0.5))
        np.testing.assert_array_equal(tifffile.imread(tmp_path / "out/a_labels.tif"), work.labels)


def test_a_video_that_is_cut_short_needs_review(tmp_path, scheduler):
    write_clip(tmp_path, "a")
    video = tmp_path / "a.tif"
    video.write_bytes(video.read_bytes()[:26_000])
    assert hlrf("batch", video, "-o", tmp_path / "out", *scheduler) == 0
    row = summary(tmp_path / "out")["a"]
    assert (row["status"], row["frames"]) == ("review", "4")
    assert "only 4 can be read" in row["details"]


@pytest.mark.parametrize("trained", [False, True])
def test_a_plate_is_tracked_with_no_painting(tmp_path, scheduler, trained):
    video, truth, wells = plate_of_wells(20)
    tifffile.imwrite(tmp_path / "plate.tif", video)
    zones = tuple(Zone.of(name=f"well {i}", polygon=w.tolist()) for i, w in enumerate(wells, 1))
    SettingsFile(zones=zones).save(tmp_path / "s.json")
    arguments = ["batch", tmp_path, "-o", tmp_path / "out", "--settings", tmp_path / "s.json"]
    if trained:
        train_foreground([(video, {5: truth[5], 15: truth[15]})]).save(tmp_path / "rig.npz")
        arguments += ["--model", tmp_path / "rig.npz"]
    assert hlrf(*arguments, "--count", 1, *scheduler) == 0
    found = tifffile.imread(tmp_path / "out/plate_labels.tif")
    assert all(overlaps(found == i, truth == i).mean() > 0.6 for i in range(1, 7))
    rows = read_csv(tmp_path / "out/plate_tracks.csv")
    assert [row[f"time_frame_in_well {row['id']}"] for row in rows] == ["20"] * 6
