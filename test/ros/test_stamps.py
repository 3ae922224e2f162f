from support.data import require

require("rclpy")

from rig_nodes.model.errors import InputError
from rig_nodes.ros.stamps import StampOrder


def accepted(stamps, source=lambda stamp: "one"):
    order, kept = StampOrder(), []
    for stamp in stamps:
        try:
            order.check(source(stamp), stamp)
        except InputError:
            continue
        kept.append(stamp)
    return kept


def test_repeated_and_stale_stamps_are_refused():
    assert accepted([10, 10, 11, 5, 12, 6, 13, 7, 7, 7, 7, 14]) == [10, 11, 12, 13, 14]


def test_a_bag_that_loops_is_followed():
    assert accepted([1, 2, 3, 4, 5, 6] * 2) == [1, 2, 3, 4, 5, 6, 3, 4, 5, 6]


def test_one_stamp_from_the_future_does_not_block_the_topic():
    assert accepted([1, 10**18, 2, 3, 4, 5])[-2:] == [4, 5]


def test_sources_with_different_clocks_do_not_refuse_each_other():
    stamps = [100, 1, 102, 3, 104, 5]
    assert accepted(stamps, source=lambda stamp: stamp % 2) == stamps
