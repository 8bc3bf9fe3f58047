"""`depth-sr train confidence` for the learned measures and the "+" networks."""

import numpy as np
import pytest

from depth_sr_ros import ConfidenceEstimator
from depth_sr_ros.cli.main import main
from depth_sr_ros.confidence.measures.names import FORESTS
from depth_sr_ros.models.store import load_model, shipped
from depth_sr_ros.scoring.sparsification import auc, scored_pixels
from depth_sr_ros.training.stereo import any_maps, measure_frames


@pytest.fixture(scope="module")
def kitti(write_kitti, tmp_path_factory):
    return write_kitti(tmp_path_factory.mktemp("data") / "kitti", 4)


@pytest.fixture
def train(tmp_path):
    def run(measure, *options, steps=1):
        output = tmp_path / f"{measure}.npz"
        words = ["train", "confidence", "--measure", measure, "--steps", steps, "--output", output, *options]
        return None if main(list(map(str, words))) else output

    return run


@pytest.mark.parametrize("name", FORESTS)
def test_a_trained_forest_beats_the_peak_ratio(train, pair, match, name):
    pytest.importorskip("sklearn")
    path = train(name, steps=6)
    scored, wrong = scored_pixels(match.disparity, pair.truth, 3)
    forest = ConfidenceEstimator(path)(*match, left=pair.left, right=pair.right)
    assert auc(forest[scored], wrong) < auc(ConfidenceEstimator("pkr")(*match)[scored], wrong)
    assert ConfidenceEstimator(f"{name}+", model=path).measure == f"{name}+"


def test_the_posters_network_resumes_from_another_and_loads_by_path(train, kitti, match):
    first = train("lrd+", "--recipe", "poster", "--data", kitti)
    second = train("pkr+", "--recipe", "poster", "--data", kitti, "--start", first)
    before, after = (load_model(path, "confidence").weights["spatial.0.weight"] for path in (first, second))
    np.testing.assert_allclose(after, before, atol=1e-3)
    estimator = ConfidenceEstimator(second)
    assert (estimator.measure, estimator.needs) == ("pkr+", {"costs"})
    assert np.ptp(estimator(match.disparity[:20, :40], match.costs[:20, :40])) > 0


def test_a_learned_measures_plus_network_trains_on_other_frames(train, kitti, match, tmp_path):
    pytest.importorskip("sklearn")
    path = train("o1+", "--recipe", "poster", "--data", kitti)
    facts = load_model(path, "confidence").provenance
    assert (facts["base"]["data"], facts["data"]) == (["000000_10", "000001_10"], ["000002_10", "000003_10"])
    assert list(tmp_path.iterdir()) == [path]
    assert np.ptp(ConfidenceEstimator(path)(match.disparity[:20, :40])) > 0


@pytest.mark.parametrize("name", ["ccnn", "external+"])
def test_the_shipped_recipes_run(train, match, monkeypatch, name):
    monkeypatch.setattr(measure_frames, "_VARIED_FRAMES", 2)
    monkeypatch.setattr(measure_frames, "_VALIDATION_FRAMES", 1)
    monkeypatch.setattr(any_maps, "_LEARNED_SHARE", 1)
    path, disparity = train(name, "--precision", "bfloat16"), match.disparity[:20, :40]
    assert load_model(path, "confidence").provenance["validation"]["cross_entropy"] > 0
    assert np.ptp(ConfidenceEstimator(path)(disparity, confidence=disparity)) > 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["pkr"], "cannot train 'pkr'"),
        (["pkr+", "--recipe", "poster"], "--data"),
        (["pkr+", "--start", shipped("ccnn")], "cannot start a plus network from ccnn"),
        (["gcp", "--start", shipped("ccnn")], "gcp is a forest"),
    ],
)
def test_a_run_that_cannot_work_says_why_and_writes_nothing(train, tmp_path, capsys, words, message):
    assert train(*words) is None
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
