"""A GPU that fails, and a TorchScript that cannot compile, cost speed and nothing else."""

import contextlib
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn

from depth_sr_ros import InputError, Upsampler
from depth_sr_ros.cli.main import main
from depth_sr_ros.models import cuda_graphs, devices, runtime
from depth_sr_ros.models.cuda_graphs import CudaGraphs, keep_channels_last
from depth_sr_ros.models.runtime import Runner

CPU, GPU = torch.device("cpu"), torch.device("cuda")
NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"
FRAME = np.random.default_rng(0).uniform(1, 2, (12, 16)).astype(np.float32)


@pytest.fixture(autouse=True)
def nothing_said_yet():
    devices.warn_once.cache_clear()


def failing(text):
    def fail(*_, **__):
        raise RuntimeError(f"{text}\nCUDA kernel errors might be asynchronously reported")

    return fail


class Doubler(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return 2 * x.view(12, 16)


@pytest.fixture
def pretend_cuda(monkeypatch):
    """torch.cuda's streams and graphs, played on the CPU. A replay reruns the captured call in place."""
    cuda = SimpleNamespace(captures=[], calls=[], fault=None)

    class Graph:
        def replay(self):
            self.packed.copy_(torch.cat([output.flatten() for output in compute(self.inputs)]))

    def compute(tensors):
        return [2 * tensors["x"], tensors["x"].sum(0)]

    def forward(tensors, _options):
        cuda.calls.append(tensors)
        return compute(tensors)

    @contextlib.contextmanager
    def capture(graph, **options):
        cuda.captures.append(options)
        if cuda.fault:
            cuda.fault()
        joined, cat = [], torch.cat
        with monkeypatch.context() as patch:
            patch.setattr(torch, "cat", lambda parts: joined.append(cat(parts)) or joined[-1])
            yield
        graph.inputs, graph.packed = cuda.calls[-1], joined[-1]

    stream = SimpleNamespace(synchronize=lambda: None)
    stand_ins = {"CUDAGraph": Graph, "graph": capture, "graph_pool_handle": object}
    stand_ins |= dict.fromkeys(["Stream", "current_stream", "synchronize"], lambda *_: stream)
    stand_ins |= dict.fromkeys(["device", "stream"], contextlib.nullcontext)
    for name, stand_in in stand_ins.items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
    monkeypatch.setattr(torch.Tensor, "pin_memory", lambda tensor: tensor)
    graphs = CudaGraphs(forward, CPU)

    def check(shape, times):
        frames = [{"x": torch.rand(shape)} for _ in range(times)]
        results = [graphs(frame, ()) for frame in frames]
        torch.testing.assert_close(results, [compute(frame) for frame in frames])

    cuda.check = check
    return cuda


def test_graphs_are_recorded_for_sizes_that_keep_coming_and_share_a_pool(pretend_cuda):
    pretend_cuda.check((16, 16), times=2)  # as a warm-up does
    assert pretend_cuda.captures == []
    pretend_cuda.check((24, 32), times=10)
    pretend_cuda.check((48, 64), times=10)
    first, second = pretend_cuda.captures
    assert first["pool"] is second["pool"] and first["capture_error_mode"] == "thread_local"
    assert len(pretend_cuda.calls) == 2 + 4 + 4


def test_a_pool_is_not_reused_once_its_graphs_are_gone(pretend_cuda):
    pretend_cuda.check((24, 32), times=4)
    for height in range(1, cuda_graphs._KEPT_SIZES + 1):
        pretend_cuda.check((height, 8), times=1)
    pretend_cuda.check((24, 32), times=4)
    first, second = pretend_cuda.captures
    assert first["pool"] is not second["pool"]


def test_a_failed_capture_is_logged_and_never_tried_again(pretend_cuda, caplog):
    pretend_cuda.fault = failing("operation not permitted when stream is capturing")
    pretend_cuda.check((24, 32), times=10)
    pretend_cuda.check((48, 64), times=10)
    assert len(pretend_cuda.captures) == 1
    (message,) = caplog.messages
    assert "(operation not permitted when stream is capturing); running without graphs" in message


def test_a_gpu_without_kernels_is_passed_over_by_auto_and_refused_by_name(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", failing(NO_KERNEL))
    assert devices.choose_device("auto") == devices.choose_device("auto") == CPU
    (message,) = caplog.messages
    assert f"({NO_KERNEL}); running on the CPU" in message
    with pytest.raises(InputError, match="no kernel image"):
        devices.choose_device("cuda")


@pytest.fixture
def gpu_runner(monkeypatch):
    """Makes a runner on a GPU whose calls are those of the given stand-in for CudaGraphs."""

    def make(graphs):
        frozen = runtime._frozen
        monkeypatch.setattr(runtime, "_frozen", lambda network, _device: frozen(network, CPU))
        monkeypatch.setattr(runtime, "CudaGraphs", graphs)
        return Runner(Doubler(), GPU, ["y"])

    return make


@pytest.mark.parametrize(
    "graphs",
    [failing("CUDA out of memory"), lambda *_, **__: failing("CUDA out of memory")],
    ids=["while loading", "on a frame"],
)
def test_a_failing_gpu_loses_no_frame(gpu_runner, graphs, caplog):
    runner = gpu_runner(graphs)
    for _ in range(2):
        np.testing.assert_array_equal(runner(x=FRAME)["y"], 2 * FRAME)
    assert runner.device == CPU
    assert caplog.messages == ["the GPU cannot run a network (CUDA out of memory); running it on the CPU"]


def test_a_bad_input_does_not_cost_the_gpu(gpu_runner):
    runner = gpu_runner(lambda forward, *_, **__: forward)
    with pytest.raises(RuntimeError, match="invalid for input"):
        runner(x=FRAME[1:])
    assert runner.device == GPU


def test_without_torchscript_the_same_network_runs_and_that_is_said_once(
    monkeypatch, caplog, tmp_path, capsys
):
    expected = Upsampler(2, device="cpu")(FRAME).depth
    assert caplog.messages == []
    monkeypatch.setattr(torch.jit, "script", failing("Unsupported annotation"))
    np.testing.assert_allclose(Upsampler(2, device="cpu")(FRAME).depth, expected, rtol=1e-4)
    Upsampler(4, device="cpu")
    (message,) = caplog.messages
    assert "run eagerly" in message
    assert main(["export", str(tmp_path / "model.pt")]) == 1
    assert "Unsupported annotation" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("factor", [2, 4])
def test_the_gpus_pixel_shuffle_is_the_same_and_stays_channels_last(factor, device):
    plain = nn.Sequential(nn.Sequential(nn.PixelShuffle(factor)))
    x = torch.rand(2, 3 * factor**2, 5, 7, device=device).contiguous(memory_format=torch.channels_last)
    expected = plain(x)
    replaced = keep_channels_last(plain)
    assert not any(isinstance(module, nn.PixelShuffle) for module in replaced.modules())
    shuffled = runtime.script(replaced)(x)
    assert torch.equal(shuffled, expected) and shuffled.is_contiguous(memory_format=torch.channels_last)


@pytest.mark.cuda
def test_real_graphs_give_what_the_first_calls_gave(caplog):
    upsampler = Upsampler(4, device="cuda")
    frames = [FRAME, FRAME[::-1], np.tile(FRAME, (2, 2))]
    rounds = [[upsampler(frame).depth for frame in frames] for _ in range(6)]
    for first, last in zip(rounds[0], rounds[-1], strict=True):
        np.testing.assert_allclose(last, first, rtol=1e-5)
    assert caplog.messages == []
