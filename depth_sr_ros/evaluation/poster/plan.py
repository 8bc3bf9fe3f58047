"""Which networks the poster's experiment trains, on what, and where each is scored."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from depth_sr_ros.confidence.measures.names import HAND_CRAFTED, LEARNED
from depth_sr_ros.errors import InputError
from depth_sr_ros.files.stereo_sets import PairFiles, find_pairs
from depth_sr_ros.training.stereo.measures import halves

TRAINING_FRAMES, TOLERANCE = 20, 3
TEST_SETS = KITTI_2012, KITTI_2015, MIDDLEBURY = "KITTI 2012", "KITTI 2015", "Middlebury v3"
VALIDATION_SET = "KITTI 2012 extra"
MEASURES, SIZE, SCHEDULE = "measures", "size", "schedule"
_MATCHERS = {"ad-census": (*HAND_CRAFTED, *LEARNED), "mc-cnn": ("pkr", "lrd", "ccnn")}
_SIZES = (5, 15, 25, 35)


@dataclass(frozen=True)
class Trial:
    """One "+" network. With no steps, it is the starting network itself."""

    matcher: str
    measure: str
    data: str  # names `files`
    files: tuple[PairFiles, ...]
    steps: int
    tolerance: int = TOLERANCE
    from_scratch: bool = False

    @property
    def name(self) -> str:
        origin = "_from_scratch" if self.from_scratch else ""
        return f"{self.matcher}_{self.measure}+_{self.data.replace(' ', '_')}_{self.steps}_steps{origin}"


@dataclass(frozen=True)
class Plan:
    sets: dict[str, list[PairFiles]]  # to score on
    measure_files: tuple[PairFiles, ...]  # for the learned measures; their "+" networks never see these
    studies: dict[str, list[Trial]]

    def trials(self, scored_on: str | None = None) -> list[Trial]:
        sets = {MEASURES: TEST_SETS, SIZE: (MIDDLEBURY,), SCHEDULE: (VALIDATION_SET,)}
        wanted = [trials for study, trials in self.studies.items() if scored_on in (None, *sets[study])]
        return list(dict.fromkeys(trial for trials in wanted for trial in trials))


def plan_experiment(data: Path, steps: int, measures: Collection[str]) -> Plan:
    """The trials of `measures`. The studies of data size and of schedule come with "pkr"."""
    kitti = find_pairs(data / "kitti2012")
    if len(kitti) <= TRAINING_FRAMES:
        raise InputError(
            f"{data / 'kitti2012'} has {len(kitti)} pairs; {TRAINING_FRAMES} train, and more must test"
        )
    sets = {
        KITTI_2012: kitti[TRAINING_FRAMES:],
        KITTI_2015: find_pairs(data / "kitti2015"),
        MIDDLEBURY: find_pairs(data / "MiddEval3"),
    }
    training = tuple(kitti[:TRAINING_FRAMES])
    seen, unseen = map(tuple, halves(training))

    def trial(matcher: str, measure: str, files: tuple[PairFiles, ...], count: int = steps) -> Trial:
        return Trial(matcher, measure, f"{len(files)} frames", files, count)

    studies = {
        MEASURES: [
            trial(matcher, name, unseen, 2 * steps) if name in LEARNED else trial(matcher, name, training)
            for matcher, names in _MATCHERS.items()
            for name in names
            if name in measures
        ]
    }
    if "pkr" in measures:
        sets[VALIDATION_SET] = find_pairs(data / "kitti2012_extra")
        control = (*find_pairs(data / "middlebury2005"), *find_pairs(data / "middlebury2006"))
        pool = (*training, *sets[VALIDATION_SET])
        usual, untuned = trial("ad-census", "pkr", training), trial("ad-census", "pkr", (), 0)
        sized = [trial("ad-census", "pkr", pool[:size]) for size in sorted((TRAINING_FRAMES, *_SIZES))]
        studies[SIZE] = [untuned, *sized, Trial("ad-census", "pkr", "Middlebury 2005-6", control, steps, 1)]
        lengths = [replace(usual, steps=count) for count in (-(-steps // 3), steps, 6 * steps)]
        studies[SCHEDULE] = [untuned, *lengths, replace(usual, from_scratch=True)]
    return Plan(sets, seen, studies)
