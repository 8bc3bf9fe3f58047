"""Copies a bag, with the pipelines' results added."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from tqdm import tqdm

from depth_sr_ros.errors import InputError
from depth_sr_ros.files.bags.reader import Bag, Entry, Topic
from depth_sr_ros.files.bags.writer import BagWriter
from depth_sr_ros.replay.jobs import Job

if TYPE_CHECKING:
    from depth_sr_ros.pipelines.base import Frame


def entries_with_progress(bag: Bag, topics: Collection[Topic], progress: bool = True) -> Iterator[Entry]:
    total = sum(topic.count for topic in topics)
    disable = None if progress else True  # None leaves it to whether stderr is a terminal
    yield from tqdm(bag.entries(topics), total=total, unit="msg", leave=False, delay=0.5, disable=disable)


def frames_of(bag: Bag, job: Job) -> Iterator[tuple[int, Frame]]:
    """Each of the job's frames, with its time of recording."""
    for entry in entries_with_progress(bag, job.sources.values()):
        yield from job.frames(entry)
    yield from job.last_frames()


def replay(
    bag: Bag,
    jobs: Sequence[Job],
    writer: BagWriter,
    left_out: Collection[str] = (),
    namespace: str = "",
    progress: bool = True,
) -> list[str]:
    """Write every ROS message of `bag`, and the jobs' outputs but those `left_out`. Returns the new topics.

    A result is recorded at the time of its input, and keeps the input's header.
    """
    prefix = f"/{namespace}/" if namespace else "/"
    wanted = {job: [name for name in job.pipeline.outputs if name not in left_out] for job in jobs}
    copied = [topic for topic in bag.topics if topic.is_ros]
    for job, names in wanted.items():
        # Drivers use these names too, and the other results are still worth having.
        depth = [name for name in names if name.startswith("depth/")]
        if taken := sorted({prefix + name for name in depth} & {topic.name for topic in copied}):
            job.pipeline.warn(
                f"the bag already has {taken[0]}, so no depth is added; give a --namespace for it"
            )
            wanted[job] = [name for name in names if name not in depth]
    results = {prefix + name for names in wanted.values() for name in names}
    for topic in copied:
        if topic.name in results:
            raise InputError(f"{bag.path} already has {topic.name}; put the results under a --namespace")
        writer.declare(topic)
    written: set[str] = set()

    def write_results(job: Job, frames: Iterable[tuple[int, Frame]]) -> None:
        for time, frame in frames:
            with job.attempt():
                for name, message in job.pipeline.process(frame, wanted[job]):
                    writer.write(prefix + name, time, message)
                    written.add(prefix + name)

    for entry in entries_with_progress(bag, copied, progress):
        for job in jobs:
            write_results(job, job.frames(entry))
        writer.copy(entry)
    for job in jobs:
        write_results(job, job.last_frames())
    if not (written or jobs[0].done):
        jobs[0].fail_for_lack_of_frames()
    return sorted(written)
