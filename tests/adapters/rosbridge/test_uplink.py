"""The adapter as a client, against a stand-in for rosbridge_server."""

import contextlib
import queue
import ssl
import threading

import pytest
from pytest import approx
from ros import CAMERA, Peer, seconds, start, vehicle_scene
from websockets.sync.server import serve

from harness import FIXTURES
from robots import wheel


@contextlib.contextmanager
def server(**options):
    """Yields its port, and a function that waits for the next connection."""
    peers = queue.Queue()
    done = threading.Event()

    def keep(socket):
        peers.put(Peer(socket))
        done.wait(120)

    with serve(keep, "127.0.0.1", 0, close_timeout=0.2, **options) as listener:
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        try:
            yield listener.socket.getsockname()[1], lambda: peers.get(timeout=30)
        finally:
            done.set()


@pytest.mark.parametrize(("version", "infix"), [(1, ""), (2, "msg/")])
def test_it_advertises_again_after_each_reconnection(yoke, version, infix):
    type = f"sensor_msgs/{infix}JointState"
    with server() as (port, accept):
        start(yoke, wheel(yoke), connect=f"ws://127.0.0.1:{port}", ros=version)
        for turn in 1, 2, 3:
            peer = accept()
            peer.expect("advertise", topic="/robot/joint_states", type=type)
            peer.expect("advertise", topic="/tf_static", latch=True)
            peer.expect("subscribe", topic="/robot/joint_commands", type=type)
            peer.expect("advertise_service", service="/sim/step")
            peer.next("/tf_static")
            peer.socket.send("not JSON")
            peer.publish("/robot/joint_commands", {"name": ["hinge"], "effort": [1]})
            assert peer.call("/sim/step", steps=100)["success"]
            states = [x["msg"] for x in peer.unread if x.get("topic") == "/robot/joint_states"]
            assert seconds(states[-1]["header"]["stamp"]) == approx(turn / 10)
            assert states[-1]["velocity"] == approx([turn / 10])
            peer.socket.close()


def test_it_writes_what_either_version_takes_until_the_server_shows_its_own(yoke):
    probe, info = "/yoke/version_probe", "/sim/camera/camera_info"
    # What the two real servers send back, and then the fields that their messages have.
    ros1 = {"seq": 1, "stamp": {"secs": 0, "nsecs": 0}, "frame_id": ""}, "K", ""
    ros2 = {"stamp": {"sec": 0, "nanosec": 0}, "frame_id": ""}, "k", "msg/"
    with server() as (port, accept):
        start(yoke, vehicle_scene({"eye": CAMERA}), connect=f"ws://127.0.0.1:{port}")
        for echo, matrix, infix in ros1, ros2:
            peer = accept()
            peer.expect("subscribe", topic=probe, type="std_msgs/Header")
            peer.expect("subscribe", topic="/sim/gps_position", type="sensor_msgs/NavSatFix")
            peer.expect("advertise_service", service="/sim/step", type="std_srvs/Trigger")
            assert peer.next("/uav/odom")["header"] == {
                "stamp": ros1[0]["stamp"],
                "frame_id": "world",
            }
            assert peer.expect("publish", topic="/tf_static")["latch"]
            peer.publish(probe, echo)
            peer.expect("unadvertise", topic=probe)
            peer.expect("advertise", topic=info, type=f"sensor_msgs/{infix}CameraInfo")
            message = peer.next(info)
            assert matrix in message and message["header"].keys() == echo.keys()
            assert message["header"]["stamp"] == echo["stamp"]
            peer.socket.close()
        assert "k" in accept().next(info), "a server that never answers still gets it"


def test_it_asks_for_a_drives_commands_in_the_type_that_is_set(yoke):
    scene = {"ground": True, "objects": {"r": {"model": f"{FIXTURES}/rover.urdf", "robot": True}}}
    with server() as (port, accept):
        start(yoke, scene, connect=f"ws://127.0.0.1:{port}", ros=2, stamped=True)
        peer = accept()
        peer.expect("subscribe", topic="/cmd_vel", type="geometry_msgs/msg/TwistStamped")
        peer.publish("/cmd_vel", {"twist": {"linear": {"x": 0.1}}})
        assert peer.call("/sim/step", steps=300)["success"]
        odometry = [x for x in peer.unread if x.get("topic") == "/odom"][-1]["msg"]
        assert odometry["twist"]["twist"]["linear"]["x"] == approx(0.1, abs=1e-3)


def test_in_lockstep_the_server_gets_each_state_once_and_its_answers_move_time(yoke):
    commands, states = "/robot/joint_commands", "/robot/joint_states"
    with server() as (port, accept):
        url = f"ws://127.0.0.1:{port}"
        start(yoke, wheel(yoke), connect=url, ros=2, lockstep=commands, period=0.01)
        peer = accept()
        for turn in range(3):
            state = peer.next(states)
            assert seconds(state["header"]["stamp"]) == approx(turn / 100)
            assert state["effort"] == [turn]
            peer.publish(commands, state | {"effort": [turn + 1]})


def tls_for(yoke, host):
    key, certificate = yoke.folder / "key.pem", yoke.folder / "certificate.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    yoke.execute(*request, "-addext", f"subjectAltName={host}", "-keyout", key, "-out", certificate)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


def test_wss_works_with_a_trusted_certificate(yoke):
    with server(ssl=tls_for(yoke, "IP:127.0.0.1")) as (port, accept):
        url = f"wss://127.0.0.1:{port}/bridge?a=b"
        start(yoke, wheel(yoke), connect=url, ca="certificate.pem", token="sesame")
        peer = accept()
        assert peer.socket.request.path == "/bridge?a=b"
        assert peer.socket.request.headers["Authorization"] == "Bearer sesame"
        assert peer.next("/robot/joint_states")["name"] == ["hinge"]


@pytest.mark.parametrize(
    ("host", "trust"), [("IP:127.0.0.1", {}), ("DNS:other.example", {"ca": "certificate.pem"})]
)
def test_wss_refuses_an_unknown_or_misnamed_certificate(yoke, host, trust):
    with server(ssl=tls_for(yoke, host)) as (port, _):
        start(yoke, wheel(yoke), connect=f"wss://127.0.0.1:{port}", **trust)
        assert "no connection" in next(x for x in yoke.run.stderr if x.startswith("rosbridge:"))


def test_a_ros_2_server_is_offered_the_actions_and_passes_goals_on(yoke):
    action = "/arm_controller/follow_joint_trajectory"
    point = {"positions": [0.01], "time_from_start": {"nanosec": 50_000_000}}
    with server() as (port, accept):
        start(yoke, wheel(yoke, mode="position"), connect=f"ws://127.0.0.1:{port}", ros=2)
        peer = accept()
        peer.expect(
            "advertise_action", action=action, type="control_msgs/action/FollowJointTrajectory"
        )
        peer.expect("advertise_service", type="simulation_interfaces/srv/SpawnEntity")
        for joint, status in ("knee", 6), ("hinge", 4):
            goal = {"trajectory": {"joint_names": [joint], "points": [point]}}
            peer.send("send_action_goal", id=joint, action=action, args=goal)
            peer.call("/sim/step", steps=500)
            peer.expect("action_result", id=joint, status=status, result=True)
