"""Bags are read as other tools wrote them, and written so that other tools read them."""

import gc
import resource
import shutil
import sqlite3
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from rosbags.interfaces import QosDurability
from rosbags.rosbag2.storage_mcap import McapReader
from support.data import shared_file

from rig_nodes.formats.bag_files import Bag
from rig_nodes.formats.bag_writer import BagWriter, Offer
from rig_nodes.formats.bags import read_bag
from rig_nodes.formats.packing import pack_joint_state, pack_joy, pack_string, pack_trackers
from rig_nodes.model.errors import InputError

SECOND = 10**9
JOINT_STATE = "sensor_msgs/msg/JointState"
both_storages = pytest.mark.parametrize("storage", ["mcap", "sqlite3"])


def write_joints(path, stamps, storage="mcap", topics=("/joint_states",)):
    with BagWriter(path, storage) as bag:
        for topic in topics:
            bag.add_topic(topic, JOINT_STATE)
            for i, stamp in enumerate(stamps):
                bag.write(topic, (100 + i) * SECOND, pack_joint_state(stamp * SECOND, ["a"], [i]))
    return path


@pytest.mark.parametrize(
    ("name", "messages", "joints", "seconds"),
    [
        ("wx200_waist/waist_diagnostics.bag", 10_598, 8, 106),
        ("pr2_joint_states/joint_states_indexed.bag", 1598, 42, 16),
        ("abitobot_mcap", 1866, 10, 95),
        ("abitobot_mcap/rosbag2_2025_05_09-18_01_02_0.mcap", 1866, 10, 95),
    ],
)
def test_public_bags_hold_what_their_authors_say(name, messages, joints, seconds):
    track = read_bag(shared_file(f"bags/{name}")).joint_states
    assert track.positions.shape == (messages, joints)
    assert track.times[-1] == pytest.approx(seconds, rel=0.03)


def test_an_old_bag_without_definitions_opens_and_says_what_it_has():
    path = shared_file("bags/plotjuggler_sqlite")
    with Bag(path) as bag:
        assert sum(1 for _ in bag.messages(["/pose"])) == 1565
    with pytest.raises(InputError, match="/pose"):
        read_bag(path)


@both_storages
def test_an_operator_comes_back_as_written(tmp_path, storage):
    head, foot = [1, 2, 3, 0, 0, 0, 1], [4, 5, 6, 0, 1, 0, 0]
    with BagWriter(tmp_path / "bag", storage) as bag:
        bag.add_topic("/ada/trackers", "sensor_msgs/msg/MultiDOFJointState")
        bag.add_topic("/ada/controllers", "sensor_msgs/msg/Joy")
        bag.add_topic("/ada/calibration", "std_msgs/msg/String", Offer(latched=True))
        bag.write("/ada/calibration", 0, pack_string("größe: 1"))
        bag.write("/ada/trackers", 5 * SECOND, pack_trackers(5 * SECOND, ["head", "l_foot"], [head, foot]))
        bag.write("/ada/trackers", 6 * SECOND, pack_trackers(6 * SECOND, ["l_foot"], [foot]))
        bag.write("/ada/trackers", 7 * SECOND, pack_trackers(7 * SECOND, ["head"], [[0] * 7]))
        bag.write("/ada/trackers", 7 * SECOND, b"\0\1\0\0garbage")
        bag.write("/ada/controllers", 8 * SECOND, pack_joy(8 * SECOND, [0.5] * 8, [1] * 12))
    moved = (tmp_path / "bag").rename(tmp_path / "take #1?")

    recording = read_bag(moved)
    np.testing.assert_equal(recording.trackers.times, [0, 1])
    np.testing.assert_equal(recording.trackers.poses, [[head, foot], [[np.nan] * 7, foot]])
    np.testing.assert_equal(recording.controllers.times, [3])
    np.testing.assert_equal(recording.controllers.positions, [[0.5] * 8 + [1] * 12])
    assert recording.calibration == "größe: 1"
    assert "2 wrong messages" in recording.notes[0]


@pytest.mark.parametrize("stamps", [[0, 0, 0], [50, 51, 2], [5, 10**8, 7], [4, 4, 4]])
def test_unsound_stamps_give_way_to_the_times_of_recording(tmp_path, stamps):
    track = read_bag(write_joints(tmp_path / "bag", stamps)).joint_states
    np.testing.assert_equal((track.times, track.positions[:, 0]), [[0, 1, 2]] * 2)


def test_a_recorder_that_fell_behind_on_one_topic_does_not_spoil_the_stamps(tmp_path):
    arrivals = [
        ("gloves", 0, 0),
        ("joint_states", 0, 0),
        ("gloves", 1, 1),
        ("gloves", 5, 5),
        ("joint_states", 1, 6),
    ]
    with BagWriter(tmp_path / "bag") as bag:
        bag.add_topic("/gloves", JOINT_STATE)
        bag.add_topic("/joint_states", JOINT_STATE)
        for topic, stamp, time in arrivals:
            bag.write(
                f"/{topic}", (9 + time) * SECOND, pack_joint_state((9 + stamp) * SECOND, ["l_ring_pip"], [0])
            )
    assert read_bag(tmp_path / "bag").joint_states.times.tolist() == [0, 1]


def test_two_robots_are_not_guessed_between(tmp_path):
    path = write_joints(tmp_path / "bag", [1, 2], topics=["/left/joint_states", "/right/joint_states"])
    with pytest.raises(InputError, match="/left, /right"):
        read_bag(path)
    assert read_bag(path, "right").namespace == "/right"


def test_an_existing_path_is_never_written_to(tmp_path):
    with pytest.raises(InputError, match="never overwritten"):
        BagWriter(tmp_path)


@both_storages
def test_a_flushed_bag_is_whole_to_another_tool(tmp_path, storage):
    with BagWriter(tmp_path / "bag", storage) as bag:
        bag.add_topic("/text", "std_msgs/msg/String", Offer(latched=True))
        for count in 1, 2:
            bag.write("/text", count, pack_string("hello"))
            bag.flush()
            with AnyReader([shutil.copytree(bag.path, tmp_path / f"copy_{count}")]) as reader:
                assert len(list(reader.messages())) == reader.message_count == count
                (offered,) = reader.connections[0].ext.offered_qos_profiles
                assert offered.durability == QosDurability.TRANSIENT_LOCAL


def test_a_long_recording_keeps_its_index_out_of_memory(tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        bag.add_topic("/text", "std_msgs/msg/String")
        tracemalloc.start()
        for time in range(1, 1501):
            bag.write("/text", time, pack_string(str(time)))
            bag.flush()
            if time == 500:
                gc.collect()
                before = tracemalloc.get_traced_memory()[0]
        gc.collect()
        growth = tracemalloc.get_traced_memory()[0] - before
        tracemalloc.stop()
    assert growth < 30_000
    assert sorted(path.name for path in (tmp_path / "bag").iterdir()) == ["bag.mcap", "metadata.yaml"]
    with AnyReader([tmp_path / "bag"]) as reader:
        assert [time for _, time, _ in reader.messages(start=700, stop=703)] == [700, 701, 702]
    index = McapReader(tmp_path / "bag/bag.mcap")
    index.open()
    assert [chunk.message_end_time for chunk in index.chunks] == list(range(1, 1501))
    index.close()


def test_a_cut_off_mcap_gives_what_is_left(tmp_path):
    (whole,) = shared_file("bags/abitobot_mcap").glob("*.mcap")
    (tmp_path / "cut.mcap").write_bytes(whole.read_bytes()[:2_000_000])
    cut = read_bag(tmp_path).joint_states
    assert len(cut.times) > 900
    np.testing.assert_equal(cut.positions, read_bag(whole).joint_states.positions[: len(cut.times)])


def test_a_database_left_in_the_middle_of_a_transaction_is_rolled_back(tmp_path):
    path = write_joints(tmp_path / "bag", [1, 2, 3], "sqlite3")
    database = sqlite3.connect(path / "bag.db3")
    database.execute("PRAGMA cache_size=1")
    database.execute("UPDATE messages SET data = zeroblob(1000000)")
    assert len(read_bag(shutil.copytree(path, tmp_path / "left")).joint_states.times) == 3
    database.close()


FILL = """
import sys
from rig_nodes.formats.bag_writer import BagWriter
from rig_nodes.formats.packing import pack_string
bag = BagWriter(*sys.argv[1:])
bag.add_topic("/text", "std_msgs/msg/String")
for count in range(1, 1000):
    bag.write("/text", count, pack_string("x" * 5000))
    bag.flush()
    print(count)
"""


@both_storages
def test_a_full_disk_leaves_every_flushed_message(tmp_path, storage):
    result = subprocess.run(
        [sys.executable, "-B", "-c", FILL, tmp_path / "bag", storage],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)),
        capture_output=True,
        text=True,
    )
    assert "the bag keeps what came before" in result.stderr
    with AnyReader([tmp_path / "bag"]) as reader:
        assert len(list(reader.messages())) == int(result.stdout.split()[-1]) > 10


@pytest.mark.parametrize("name", ["a.bag", "a.mcap", "a.db3"])
@pytest.mark.parametrize("content", [b"", b"#ROSBAG V2.0\n\xff\xff", b"\x89MCAP0\r\n\x01" + b"\xff" * 40])
def test_a_damaged_file_gets_a_clear_error(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        read_bag(tmp_path / name)
