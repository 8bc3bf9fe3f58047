"""`depth-sr evaluate depth` against the reference protocols, and the shipped models' quality."""

import cv2
import numpy as np
import pytest
from depth_support import blocks, noisy, walk

from depth_sr_ros.cli.main import main
from depth_sr_ros.evaluation.depth_protocols import camera_scores, scan_scores, table_scores
from depth_sr_ros.files.depth_sets import read_depth_set
from depth_sr_ros.scoring.depth_baselines import BASELINES
from depth_sr_ros.scoring.depth_metrics import depth_errors, ssim
from depth_sr_ros.simulation.depth_scenes import generated_scene
from depth_sr_ros.simulation.showcase import showcase


@pytest.fixture(scope="module")
def truths(data):
    return read_depth_set(data)


def method(upsampler):
    return lambda metres, _: upsampler(metres, edges=False).depth


def table(upsample, truths, scale):
    return [table_scores(upsample, levels, scale)[0] for levels in truths.levels.values()]


def test_bicubic_and_nearest_reproduce_the_published_rows(truths):
    assert table(BASELINES["bicubic"], truths, 4) == pytest.approx([3.8635, 2.8930, 8.7103, 1.9403], abs=2e-4)
    (scan,) = truths.scans.values()
    assert scan_scores(BASELINES["nearest"], scan, 4)[0] == pytest.approx(5.6044, abs=0.005)


@pytest.mark.parametrize(
    ("scale", "ms_net"), [(4, [2.725, 1.488, 5.046, 0.416]), (2, [1.077, 0.814, 2.380, 0.257])]
)
def test_clean_matches_the_protocol_and_beats_ms_net(upsampler, truths, protocols, scale, ms_net):
    upsample = method(upsampler(scale, "clean"))
    ours = table(upsample, truths, scale)
    assert ours == pytest.approx(protocols.table_rmse(upsample, scale), rel=0.005)
    assert (np.array(ours) < 0.9 * np.array(ms_net)).all()


@pytest.mark.parametrize("scale", [4, 2])
def test_paper_beats_bicubic_on_each_image(upsampler, truths, scale):
    ours, bicubic = (
        table(f, truths, scale) for f in (method(upsampler(scale, "paper")), BASELINES["bicubic"])
    )
    assert (np.array(ours) < bicubic).all()


@pytest.mark.parametrize(
    ("camera", "kind", "scale", "best_peer"),
    [("ToF", "tof", 4, 20.6), ("structured light", "structured_light", 4, 20.6), ("ToF", "tof", 2, 12.3)],
)
def test_sensor_matches_the_protocol_and_beats_its_peers(
    upsampler, truths, protocols, camera, kind, scale, best_peer
):
    upsample = method(upsampler(scale))
    ours = camera_scores(upsample, truths.metres.values(), camera, scale)
    assert ours == pytest.approx(protocols.sensor_scores(upsample, kind, scale), rel=0.003, abs=0.011)
    assert ours.mae_mm < 0.85 * best_peer


@pytest.fixture(scope="module")
def generated():
    """Scenes from a seed that no training used."""
    return [generated_scene(np.random.default_rng([2**31, index])) for index in range(6)]


@pytest.mark.parametrize(
    ("scale", "camera", "bound"),
    [(4, "ToF", 0.55), (2, "ToF", 0.5), (1, "ToF", 0.4), (1, "structured light", 0.5)],
)
def test_sensor_beats_nearest_on_generated_scenes(upsampler, generated, scale, camera, bound):
    ours, nearest = (
        camera_scores(f, generated, camera, scale) for f in (method(upsampler(scale)), BASELINES["nearest"])
    )
    assert ours.mae_mm < bound * nearest.mae_mm
    assert ours.dropped_percent < 2


@pytest.mark.parametrize("scale", [1, 2])
def test_sensor_halves_a_large_cameras_waves_in_one_frame(upsampler, scale):
    (truth,), _ = walk((480, 640), 1)
    seen = noisy(truth, 0.003 * truth, np.random.default_rng(0), wavy=True)
    cleaned = blocks(upsampler(scale)(seen).depth, truth.shape).mean(2)
    assert np.nanmean(abs(cleaned - truth)) < 0.5 * abs(seen - truth).mean()


@pytest.mark.parametrize(("model", "bound"), [("clean", 0.6), ("paper", 0.97)])
@pytest.mark.parametrize("scale", [4, 2])
def test_the_literatures_models_beat_bicubic_on_generated_scenes(upsampler, generated, model, bound, scale):
    maps = [np.rint(200 * scene.min() / scene[:128, :128]) for scene in generated[:3]]
    ours, bicubic = (
        np.mean([table_scores(f, levels, scale)[0] for levels in maps])
        for f in (method(upsampler(scale, model)), BASELINES["bicubic"])
    )
    assert ours < bound * bicubic


def test_errors_by_hand():
    truth = np.array([[1.0, 1, 2, 2, np.nan]])
    errors = depth_errors(np.array([[np.nan, 2, 1.5, 2, 7]]), truth, 1)
    assert errors == pytest.approx((500, 1000 * np.sqrt(1.25 / 3), 100 / 3, 25))
    assert ssim(np.full((20, 20), 10.0), np.full((20, 20), 20.0)) == pytest.approx(406.5025 / 506.5025)


def test_the_command_scores_a_folder_of_depth_images(tmp_path, capsys):
    cv2.imwrite(str(tmp_path / "room.png"), np.uint16(1000 * showcase(2)[1]))
    assert main(["evaluate", "depth", str(tmp_path), "--ablate"]) == 0
    rows = [line.split("|") for line in capsys.readouterr().out.split("\n\n")[0].splitlines()[2:]]
    error = {row[1].strip(): float(row[2]) for row in rows}
    assert error["sensor"] < error["solver without edges"] < error["nearest"]
