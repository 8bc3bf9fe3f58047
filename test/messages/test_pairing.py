import weakref

import pytest
from hypothesis import given
from hypothesis import strategies as st

from depth_sr_ros.messages.pairing import QUEUE_SIZE, Pairer
from depth_sr_ros.messages.types import Header, Time


class Stamped:
    def __init__(self, second):
        self.header = Header(Time(*divmod(round(second * 1e9), 10**9)), "")


def pairs(arrivals, **settings):
    """The positions in `arrivals`, such as "a1 b1", of the messages that get paired."""
    pairer, found = Pairer(**settings), []
    for position, word in enumerate(arrivals.split()):
        message = Stamped(float(word[1:]))
        message.position = position
        pairer.add(word[0], message)
        if pair := pairer.take("ab"):
            found.append((pair["a"].position, pair["b"].position))
    return found


def test_either_topic_may_lead_or_lose_messages():
    assert pairs("a1 b1 b2 a2 a3 a4 b4 b5 a6 b6") == [(0, 1), (3, 2), (5, 6), (8, 9)]


def test_full_queues_do_not_block_a_looping_bag():
    jam = " ".join(f"a{100 + 2 * index} b{101 + 2 * index}" for index in range(10))
    assert pairs(f"{jam} a1 a2 b1 b2") == [(20, 22), (21, 23)]


def test_a_message_from_before_a_jump_is_never_paired_with_one_after():
    assert pairs("b5 a9 a5 b5") == [(2, 3)]


def test_unstamped_messages_pair_by_arrival():
    assert pairs("a0 b0 a0 b0") == [(0, 1), (2, 3)]


@given(st.lists(st.integers(0, 30), min_size=1, max_size=40), st.booleans())
def test_every_frame_is_paired_however_the_clock_jumps(seconds, a_leads):
    order = "ab" if a_leads else "ba"
    assert len(pairs(" ".join(f"{topic}{second}" for second in seconds for topic in order))) == len(seconds)


@pytest.mark.parametrize("offset", [12e-6, -12e-6, 0.003])
def test_stamps_a_little_apart_make_a_pair(offset):
    arrivals = " ".join(f"a{1 + index / 30} b{1 + index / 30 + offset}" for index in range(8))
    assert pairs(arrivals) == [(2 * index, 2 * index + 1) for index in range(8)]
    assert pairs(arrivals, tolerance=0) == []


def test_cameras_out_of_step_are_paired_only_on_request():
    arrivals = " ".join(f"a{index / 30} b{index / 30 + 0.01}" for index in range(8))
    assert (len(pairs(arrivals)), len(pairs(arrivals, tolerance=0.012))) == (0, 8)


def test_no_tolerance_pairs_neighbouring_frames():
    assert pairs("a1 b1 a1.1 b1.2 a1.2 b1.3 a1.3", tolerance=1) == [(0, 1), (4, 3), (6, 5)]


@pytest.mark.parametrize(("size", "paired"), [(5, 5), (20, 20)])
def test_the_queue_bounds_how_far_a_topic_may_lag(size, paired):
    arrivals = " ".join(f"{topic}{second}" for topic in "ab" for second in range(20))
    assert len(pairs(arrivals, queue_size=size)) == paired


def test_messages_without_a_partner_are_let_go():
    pairer, alive = Pairer(), weakref.WeakSet()
    for second in range(100):
        message = Stamped(second)
        alive.add(message)
        pairer.add("a", message)
    assert len(alive) == QUEUE_SIZE
