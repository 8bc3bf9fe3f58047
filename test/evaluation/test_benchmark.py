"""That the benchmark measures what it says. No test here depends on how long anything takes."""

import importlib.util
import sys

import numpy as np
import pytest
import torch
from cli_support import refusal, succeed
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from torch.utils.flop_counter import FlopCounterMode

from depth_sr_ros.cli.benchmark import TABLES, with_table
from depth_sr_ros.evaluation.benchmark import (
    baselines,
    inputs,
    interfaces,
    library,
    stages,
    streams,
    timing,
    workloads,
)
from depth_sr_ros.evaluation.benchmark.machine import peak_megabytes
from depth_sr_ros.messages.rvl import decode_rvl

CPU = torch.device("cpu")


@pytest.fixture
def tiny(monkeypatch):
    monkeypatch.setattr(timing, "ROUNDS", 0)
    monkeypatch.setattr(timing, "WARM_UP_ROUNDS", 1)
    monkeypatch.setattr(inputs, "DEPTH_SIZES", [(24, 32)])
    monkeypatch.setattr(inputs, "STREAMS", [(24, 32, 1)])
    monkeypatch.setattr(inputs, "STEREO_SIZES", [(32, 64, 16)])
    monkeypatch.setattr(inputs, "KITTI", (32, 64, 16))
    monkeypatch.setattr(interfaces, "_SECONDS", 1e-6)


def test_jobs_take_turns_and_warm_up_is_not_counted(monkeypatch):
    now, order = [0.0], []
    monkeypatch.setattr(timing, "perf_counter", lambda: now[0])

    def job(name, seconds):
        def run():
            now[0] += seconds * (1 if name in order else 2)
            order.append(name)

        return run

    assert timing.side_by_side(job("a", 0.001), job("b", 1), seconds=2.5) == pytest.approx([1, 1000])
    assert order == ["a", "b"] * 2 + ["a"] * 16


def test_the_baselines_do_the_reference_networks_work(data):
    spec = importlib.util.spec_from_file_location("reference", data.parent / "baselines.py")
    reference = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(reference)

    def work(job):
        with FlopCounterMode(display=False) as counter:
            return job().shape, counter.get_total_flops()

    assert work(baselines.msnet(12, 16, CPU)) == work(reference.frame(reference.msnet_x4(), 12, 16))
    assert work(baselines.ccnn(12, 16, CPU)) == work(reference.frame(reference.ccnn(), 12, 16))


def test_a_stage_is_charged_its_own_work_and_arrays():
    spent = [0]

    def inner(array):
        spent[0] += 5
        return array[:2]

    def outer(array):
        spent[0] += 2
        inner(array)

    def job():
        outer(np.zeros(10, np.uint8))
        spent[0] += 1

    shares, moved = stages.split(job, {outer: "outer", inner: "inner"}, lambda: spent[0])
    assert (shares, moved) == ({"outer": 2, "inner": 5, "the rest": 1}, {"outer": 10, "inner": 12})


def test_every_stage_is_one_that_runs(tiny):
    _, rows = stages.stages_table()
    for _, stage, _, _, multiply, copy in rows:
        assert (copy == "-") == (stage == "the rest")
        if torch.__version__ >= "2.2":  # before that, torch counts no convolution in inference mode
            assert (multiply != "-") == stage.startswith("CNN")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_peak_memory_sees_a_passing_allocation():
    assert peak_megabytes(lambda: np.ones(60_000_000, np.uint8).sum()) == pytest.approx(60, abs=8)


@given(arrays(np.uint16, array_shapes(min_dims=2, max_dims=2), elements=st.sampled_from([0, 1, 900, 65535])))
def test_the_timed_rvl_is_real_rvl(counts):
    np.testing.assert_array_equal(decode_rvl(inputs.rvl_bytes(counts)), counts)


def test_the_wide_tables_are_filled(tiny):
    every = workloads.all_workloads(CPU)
    tables = [
        library.depth_table(CPU),
        library.stereo_table(CPU),
        library.measures_table(CPU),
        library.messages_table(),
        interfaces.replay_table(every),
        streams.streams_table(CPU),
    ]
    assert [len(rows) for _, rows in tables] == [3, 7, 21, 8, 6, 1]
    assert all(len(row) == len(header) for header, rows in tables for row in rows)


def test_the_command_rewrites_only_its_table(tmp_path, capfd):
    page = tmp_path / "speed.md"
    page.write_text("# Speed\n\n<!-- benchmark machine -->\n\n| old |\n| --- |\n\nText.\n\n| kept |\n")
    assert "<!-- benchmark nodes -->" in refusal(capfd, "benchmark", "--only", "nodes", "--update", page)
    succeed("benchmark", "--only", "machine", "--cores", 1, "--update", page)
    table = capfd.readouterr().out.strip()
    assert "GFLOP/s" in table
    assert page.read_text() == f"# Speed\n\n<!-- benchmark machine -->\n\n{table}\n\nText.\n\n| kept |\n"


def test_the_speed_page_has_a_place_for_every_table(request):
    page = (request.config.rootpath / "docs/speed.md").read_text("utf-8")
    assert all("| new |" in with_table(page, name, "| new |") for name in TABLES)


def test_a_command_and_a_live_node_are_timed(tiny, monkeypatch):
    pytest.importorskip("rclpy")
    from depth_sr_ros.demo.live_node import live_node

    monkeypatch.setattr(interfaces, "_NODE_FRAMES", 10)
    depth = [next(workloads.depth_workloads((24, 32), CPU))]
    for header, (row,) in (interfaces.commands_table(depth), interfaces.nodes_table(depth, live_node)):
        assert (row[:2], len(row)) == (["depth", "32x24"], len(header))
        assert float(row[2]) > 0
