"""The folders that TensorBoard and MLflow write."""

import csv
import re
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from accuracy.errors import LogError
from accuracy.parsing.folders import read_folder
from accuracy.parsing.log import Options, read_log
from accuracy.parsing.notices import describe

CURVE = [(10, 4.8123), (20, 4.5517), (30, 4.3309), (40, 4.1046), (50, 3.9752)]


def curve(log, metric="loss"):
    return list(zip(log.rows["step"].tolist(), log.rows[metric].tolist(), strict=True))


def write_events(folder, name, rows):
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.summary.writer.event_file_writer import EventFileWriter

    writer = EventFileWriter(str(folder / "new"))
    for step, loss in rows:
        writer.add_event(Event(step=step, summary={"value": [{"tag": "train/loss", "simple_value": loss}]}))
    writer.close()
    next((folder / "new").iterdir()).rename(folder / f"events.out.tfevents.{name}")
    (folder / "new").rmdir()


def test_a_folder_of_several_event_files(tmp_path):
    for name, rows in ("1", CURVE[:3]), ("2", []), ("3", CURVE[3:]):
        write_events(tmp_path / "run", name, rows)
    log = read_folder(tmp_path / "run", Options())
    assert curve(log) == [(step, float(np.float32(loss))) for step, loss in CURVE]
    assert "stored as float32" in next(describe(log))
    assert log.resolution["loss"].unit([4.8123]) == pytest.approx([2**-21])


def test_an_mlflow_run_and_a_folder_of_two(tmp_path):
    for run in "a", "b":
        (tmp_path / "mlruns" / run / "metrics" / "train").mkdir(parents=True)
        (tmp_path / "mlruns" / run / "meta.yaml").touch()
        (tmp_path / "mlruns" / run / "metrics" / "train" / "loss").write_text(
            "".join(f"17672000{s}000 {x} {s}\n" for s, x in CURVE)
        )
        (tmp_path / "mlruns" / run / "metrics" / "lr").write_text(
            "".join(f"17672000{s}000 0.5 {s}\n" for s, _ in CURVE)
        )
    log = read_folder(tmp_path / "mlruns" / "a", Options())
    assert (curve(log), log.table["lr"].tolist()) == (CURVE, [0.5] * 5)
    with pytest.raises(LogError, match="several runs"):
        read_folder(tmp_path / "mlruns", Options())


def test_curves_that_add_scalars_put_in_subfolders(tmp_path):
    write_events(tmp_path / "run", "1", [])
    write_events(tmp_path / "run" / "loss_train", "1", CURVE)
    assert read_folder(tmp_path / "run", Options()).table["step"].tolist() == [10, 20, 30, 40, 50]
    write_events(tmp_path / "run" / "loss_val", "1", CURVE)
    with pytest.raises(LogError, match=r"Name one of: .*loss_train, .*loss_val"):
        read_folder(tmp_path / "run", Options())


def test_the_export_that_is_offered_for_a_database_of_mlflow_can_be_read(tmp_path):
    with closing(sqlite3.connect(tmp_path / "mlflow.db")) as database, database:
        database.execute("create table metrics (key, value, timestamp, run_uuid, step, is_nan)")
        rows = [("loss", 2.5, 1, "RUN_ID", 1, 0), ("loss", 9.5, 2, "other", 1, 0), ("loss", 0, 3, "RUN_ID", 2, 1)]
        database.executemany("insert into metrics values (?, ?, ?, ?, ?, ?)", rows)
        database.commit()
        with pytest.raises(LogError, match="SQLite") as refusal:
            read_folder(tmp_path, Options())
        exported = database.execute(re.search('"(select .*)"', str(refusal.value))[1])
        with (tmp_path / "run.csv").open("w") as file:
            csv.writer(file).writerows([[column[0] for column in exported.description], *exported])
    assert repr(curve(read_log(tmp_path / "run.csv"))) == "[(1, 2.5), (2, nan)]"
