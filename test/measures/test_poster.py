import json
import shutil

import numpy as np
import pytest

from depth_sr_ros import ConfidenceEstimator, Matcher
from depth_sr_ros.cli.main import main
from depth_sr_ros.confidence.measures.names import HAND_CRAFTED, LEARNED
from depth_sr_ros.evaluation.poster import plan as poster_plan
from depth_sr_ros.evaluation.poster import training as poster_training
from depth_sr_ros.files.stereo_sets import find_pairs
from depth_sr_ros.scoring.sparsification import auc, scored_pixels


def test_the_plan_has_the_posters_trials_and_trains_on_nothing_that_it_tests(data):
    plan = poster_plan.plan_experiment(data / "stereo", 150, (*HAND_CRAFTED, *LEARNED))
    assert [trial.matcher for trial in plan.studies["measures"]] == ["ad-census"] * 23 + ["mc-cnn"] * 3
    assert [len(trial.files) for trial in plan.studies["size"]] == [0, 5, 15, 20, 25, 35, 25]
    assert len({trial.name for trial in plan.trials()}) == len(plan.trials())
    for name, pairs in plan.sets.items():
        for trial in plan.trials(name):
            assert not set(pairs) & {*trial.files, *plan.measure_files}
            assert trial.measure not in LEARNED or not set(trial.files) & set(plan.measure_files)


def test_the_experiment_scores_its_networks_and_resumes(write_kitti, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(poster_plan, "TRAINING_FRAMES", 2)
    monkeypatch.setattr(poster_training, "_START_STEPS", 1)
    for name, count in (("kitti2012", 3), ("kitti2015", 1), ("MiddEval3", 1)):
        write_kitti(tmp_path / name, count, (40, 128))
    output = tmp_path / "out"
    words = [
        "evaluate",
        "poster",
        str(tmp_path),
        "--output",
        str(output),
        "--measures",
        "lrd",
        "--stride",
        "1",
    ]
    assert main([*words, "--steps", "1", "--device", "cpu"]) == 0

    pair = find_pairs(tmp_path / "kitti2015")[0].read()
    match = Matcher(pair.disparities, "ad-census")(pair.left, pair.right)
    scored, wrong = scored_pixels(match.disparity, pair.truth, 3)
    trial = "ad-census_lrd+_2_frames_1_steps"
    measures = "lrd", output / f"models/{trial}.npz", "lrd+"
    expected = [
        auc(ConfidenceEstimator(measure, device="cpu")(*match)[scored], wrong) for measure in measures
    ]
    kept = json.loads((output / "scores/KITTI_2015/0_000000_10.json").read_text())
    np.testing.assert_allclose(kept[trial][1:], expected, atol=1e-4)
    report = (output / "results.md").read_text()
    assert f"{expected[0]:.4f}" in report and "Measures on mc-cnn" in report
    assert (output / "deltas.png").read_bytes().startswith(b"\x89PNG")

    shutil.rmtree(output / "scores/KITTI_2015")
    capsys.readouterr()
    assert main([*words, "--steps", "1", "--device", "cpu"]) == 0
    assert "training" not in capsys.readouterr().out
    assert (output / "results.md").read_text() == report

    assert main([*words, "--steps", "2"]) == 1
    assert "other settings" in capsys.readouterr().err


@pytest.mark.parametrize(("folder", "message"), [("stereo", "is not empty"), ("depth", "is not a folder")])
def test_a_foreign_output_or_missing_data_is_refused(data, tmp_path, capsys, folder, message):
    (tmp_path / "results.md").write_text("mine")
    assert main(["evaluate", "poster", str(data / folder), "--output", str(tmp_path)]) == 1
    assert message in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
