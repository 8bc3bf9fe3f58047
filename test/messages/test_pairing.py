import weakref

from driver_messages import header
from hypothesis import given
from hypothesis import strategies as st

from depth_sr_ros.messages.pairing import QUEUE_LENGTH, Pairer


class Stamped:
    def __init__(self, second):
        self.header = header(second)


def pairs(arrivals):
    """The positions in `arrivals`, such as "a1 b1", of the messages that get paired."""
    pairer, found = Pairer(), []
    for position, word in enumerate(arrivals.split()):
        message = Stamped(int(word[1:]))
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


def test_messages_without_a_partner_are_let_go():
    pairer, alive = Pairer(), weakref.WeakSet()
    for second in range(100):
        message = Stamped(second)
        alive.add(message)
        pairer.add("a", message)
    assert len(alive) == QUEUE_LENGTH
