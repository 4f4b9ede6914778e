"""The rover under a real ROS 2 node that uses only what Nav2 would."""

import cmath
import math

from pytest import approx

from harness import FIXTURES


def drive_a_square(peer):
    """Steers by odometry. Returns the last scan, odometry and truth at each corner."""
    import math

    from geometry_msgs.msg import Twist, TwistStamped
    from nav_msgs.msg import Odometry
    from rcl_interfaces.msg import Log
    from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
    from sensor_msgs.msg import LaserScan
    from std_msgs.msg import String

    def planar(message):
        at, turn = message.pose.pose.position, message.pose.pose.orientation
        return at.x, at.y, 2 * math.atan2(turn.z, turn.w)

    def seconds(message):
        return message.header.stamp.sec + message.header.stamp.nanosec / 1e9

    scans = peer.listen(LaserScan, "/scan", qos_profile_sensor_data)
    odometry, truth = peer.listen(Odometry, "/odom", 1), peer.listen(Odometry, "/ground_truth", 1)
    latched = QoSProfile(depth=5, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    descriptions = peer.listen(String, "/robot_description", latched)
    log = peer.listen(Log, "/rosout", latched)
    peer.node.create_publisher(Twist, "/cmd_vel_nav", 1).publish(Twist())
    peer.until(lambda: odometry and truth and descriptions)

    def steer(kind, law):
        """Applies the law, a speed and a turn rate for each pose, until the rover stands."""
        while True:
            message = kind()
            twist = getattr(message, "twist", message)
            twist.linear.x, twist.angular.z = law(*planar(odometry[-1]))
            if math.hypot(twist.linear.x, twist.angular.z) < 0.02:
                commands.publish(kind())
                return
            commands.publish(message)
            count = len(odometry)
            peer.until(lambda count=count: len(odometry) > count)

    corners, commands = [], None
    for side, (x1, y1) in enumerate([(0.5, 0), (0.5, 0.5), (0, 0.5), (0, 0)]):
        kind, heading = (Twist, TwistStamped)[side // 2], side * math.pi / 2
        if side % 2 == 0:
            if commands:
                peer.node.destroy_publisher(commands)
            commands = peer.publisher(kind, "/cmd_vel")

        def turn(_x, _y, yaw, heading=heading):
            return 0.0, 3 * math.remainder(heading - yaw, math.tau)

        def go(x, y, yaw, x1=x1, y1=y1):
            return 2.5 * ((x1 - x) * math.cos(yaw) + (y1 - y) * math.sin(yaw)), 0.0

        steer(kind, turn)
        steer(kind, go)
        rested = seconds(odometry[-1]) + 0.6
        peer.until(lambda t=rested: scans and min(map(seconds, (scans[-1], truth[-1]))) > t)
        scan = scans[-1]
        angles = [scan.angle_min + i * scan.angle_increment for i in range(len(scan.ranges))]
        rays = list(zip(angles, scan.ranges, strict=True))
        corners.append([planar(odometry[-1]), planar(truth[-1]), rays])
    # The robot is the same in a world without a wall, so RViz must not be made to load it again.
    peer.yoke("ctl", "remove", "east")
    peer.until(lambda: math.inf in scans[-1].ranges)
    assert len(descriptions) == 1 and '<robot name="rover"' in descriptions[0].data
    [hint] = peer.until(lambda: [x.msg for x in log if "nothing listens" in x.msg])
    assert hint.startswith("/cmd_vel_nav ") and hint.endswith("did you mean '/cmd_vel'?")
    names = odometry[-1].header.frame_id, odometry[-1].child_frame_id, scans[-1].header.frame_id
    return corners, names


def to_wall(at, direction):
    """In the room of rover.yaml."""
    along = [((3 if direction.real > 0 else -1) - at.real, direction.real)]
    along += [((2 if direction.imag > 0 else -1) - at.imag, direction.imag)]
    return min(gap / rate for gap, rate in along if rate)


def test_it_drives_round_a_square_and_its_scans_and_odometry_fit_the_room(yoke, ros2):
    yoke.start(FIXTURES / "rover.yaml", "--ros2", "--rtf", 5)
    corners, names = ros2.run(drive_a_square)
    assert names == ["odom", "base_footprint", "laser"]
    for (odometry, (x, y, yaw), rays), goal in zip(
        corners, [0.5, 0.5 + 0.5j, 0.5j, 0], strict=True
    ):
        assert complex(x, y) == approx(goal, abs=0.15)
        assert odometry[:2] == approx([x, y], abs=0.01)
        assert math.remainder(odometry[2] - yaw, math.tau) == approx(0, abs=0.02)
        laser = complex(x, y) + cmath.rect(0.03, yaw)
        assert len(rays) == 360 and rays[0][0] == approx(-math.pi)
        for angle, reach in rays:
            assert reach == approx(to_wall(laser, cmath.rect(1, yaw + angle)), abs=2e-3)
