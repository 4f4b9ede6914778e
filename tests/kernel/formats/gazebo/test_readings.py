"""The sensors and drives of a file read and move as its tags say, and a saved world keeps them."""

from math import cos, pi, sin

from pytest import approx

from harness import YOKE, G, values
from robots import cube, joint, link

TILT = 0.5
ARM = f"""<robot name="arm">{link("base")}{link("arm", 2, center=(1, 0, 0))}
  {joint("j", "continuous", "base", "arm", (0, 1, 0))}
  <ros2_control><joint name="j"><command_interface name="position"/>
    <state_interface name="position"><param name="initial_value">{TILT}</param></state_interface>
  </joint></ros2_control>
  <gazebo reference="arm">
    <sensor name="imu" type="imu"><imu>
      <orientation_reference_frame><localization>NWU</localization></orientation_reference_frame>
      <linear_acceleration><x><noise type="gaussian"><mean>0.25</mean></noise></x>
      </linear_acceleration></imu></sensor>
    <sensor name="numb" type="contact"/></gazebo>
  <gazebo reference="j">
    <sensor name="child" type="force_torque"/>
    <sensor name="parent" type="force_torque"><force_torque><frame>parent</frame>
      <measure_direction>parent_to_child</measure_direction></force_torque></sensor></gazebo>
</robot>"""


def test_a_urdfs_sensors_read_in_their_frames_also_once_saved(yoke):
    run = yoke(
        "run", yoke.write("arm.urdf", ARM), "--controls=model", "--", YOKE, "ctl", "save", "w.sdf"
    )
    assert "the contact sensor 'numb' can never read anything" in run.stderr
    for file in ("arm.urdf", "w.sdf"):
        state = yoke.check(yoke.folder / file, "--controls=model", steps=500)
        for path, expected in {
            "imu/rpy": [0, TILT, -pi / 2],
            "imu/acceleration": [0.25 - G * sin(TILT), 0, G * cos(TILT)],
            "child/force": [2 * G * sin(TILT), 0, -2 * G * cos(TILT)],
            "parent/force": [0, 0, 2 * G],
            "parent/torque": [0, -2 * G * cos(TILT), 0],
        }.items():
            assert values(state, f"arm/sensors/{path}") == approx(expected, abs=0.02), (file, path)


def test_a_contact_sensor_feels_only_the_collisions_that_it_names(yoke, engine):
    parts = "".join(
        f"""<collision name="{name}"><pose>0 0 {z} 0 0 0</pose>
              <geometry><box><size>1 1 0.2</size></box></geometry></collision>
            <sensor name="{name}" type="contact"><contact><collision>{name}</collision></contact>
            </sensor>"""
        for name, z in (("lid", 0.5), ("foot", 0.1))
    )
    model = f'<sdf version="1.9"><model name="m"><link name="l">{parts}</link></model></sdf>'
    yoke("run", yoke.write("m.sdf", model), "--", YOKE, "ctl", "save", "w.sdf")
    for file in ("m.sdf", "w.sdf"):
        state = yoke.check(yoke.folder / file, steps=50)
        assert values(state, "m/sensors/foot/force") == approx([G], rel=1e-3), engine
        assert values(state, "m/sensors/lid/touching") == [0]


def test_a_urdfs_contact_sensor_takes_the_names_that_gazebo_gives_collisions(yoke):
    shapes = "".join(
        f"""<collision {name}><origin xyz="0 0 {z}"/>
              <geometry><box size="1 1 0.2"/></geometry></collision>"""
        for name, z in (("", 0.5), ("", 0.1), ('name="lid"', 0.9))
    )
    touches = {"l_collision": 0, "l_collision_1": 1, "lid": 0, "lid_collision_2": 0}
    touches["base_fixed_joint_lump__lid_collision_5"] = 0
    sensors = "".join(
        f'<sensor name="{x}" type="contact"><contact><collision>{x}</collision></contact></sensor>'
        for x in touches
    )
    body = link("l", 1).replace("</link>", shapes + "</link>")
    robot = f'<robot name="m">{body}<gazebo reference="l">{sensors}</gazebo></robot>'
    scene = {"objects": {"m": {"model": yoke.write("m.urdf", robot).name, "base": "free"}}}
    state = yoke.check(scene | {"ground": True}, steps=50)
    assert {x: values(state, f"m/sensors/{x}/touching")[0] for x in touches} == touches


def test_a_worlds_heading_turns_fixes_and_compass_attitudes_also_once_saved(yoke):
    place = "<latitude_deg>0</latitude_deg><heading_deg>90</heading_deg>"
    world = f"""<sdf version="1.9"><world name="w"><gravity>0 0 0</gravity>
      <spherical_coordinates>{place}</spherical_coordinates>
      <model name="m"><pose>1000 0 0 0 0 0.25</pose><link name="l">
        <sensor name="gps" type="navsat"/><sensor name="plain" type="imu"/>
        <sensor name="imu" type="imu"><imu><orientation_reference_frame>
          <localization>NWU</localization></orientation_reference_frame></imu></sensor>
      </link></model></world></sdf>"""
    yoke("run", yoke.write("m.sdf", world), "--", YOKE, "ctl", "save", "w.sdf")
    sensors = {"gps": {"type": "gps", "velocity": True}, "plain": {"type": "imu"}}
    sensors["imu"] = {"type": "imu", "reference": "enu", "reference_rpy": [0, 0, "90 deg"]}
    box = cube(position=[1000, 0, 0], rpy=[0, 0, 0.25], twist=[2, 0, 0, 0, 0, 0], sensors=sensors)
    scene = {"origin": {"latitude": 0, "longitude": 0, "heading": 90}, "objects": {"m": box}}
    for source in yoke.folder / "m.sdf", yoke.folder / "w.sdf", scene:
        state = yoke.check(source)
        # x is north, and a degree of latitude at the equator is 110,574 m.
        assert values(state, "m/sensors/gps/fix") == approx([1000 / 110_574, 0, 0], abs=1e-7)
        for name in "imu", "plain":
            assert values(state, f"m/sensors/{name}/rpy") == approx([0, 0, 0.25])
    assert values(state, "m/sensors/gps/velocity") == approx([0, 2, 0])
    ned = world.replace(place, "<world_frame_orientation>NED</world_frame_orientation>")
    assert "can only be ENU" in yoke("check", yoke.write("ned.sdf", ned), status=2).stderr


def test_check_lists_a_files_sensors_and_devices(yoke):
    rotor = '<gazebo><plugin filename="libgazebo_motor_model.so"><jointName>j</jointName></plugin>'
    file = yoke.write("arm.urdf", ARM.replace("</robot>", rotor + "</gazebo></robot>"))
    rows = [line.split()[:3] for line in yoke("check", file).stdout.splitlines()]
    assert ["imu", "imu", "arm"] in rows and ["j", "rotor", "arm"] in rows


def test_keys_can_be_added_to_a_files_own_drives(yoke):
    yoke.write("arm.urdf", ARM)
    arm = {"model": "arm.urdf", "controls": {"*": {"mode": "model", "value": 0, "kp": 100}}}
    scene = {"objects": {"arm": arm}}
    assert values(yoke.check(scene), "arm/joints/position") == [TILT]
    (angle,) = values(yoke.check(scene, steps=3000), "arm/joints/position")
    assert 100 * angle == approx(2 * G * cos(angle), rel=1e-3)

    arm["sensors"] = {"imy": {"delay": 0.01}}
    assert "did you mean 'imu'?" in yoke("check", yoke.scene(scene), status=2).stderr


def test_a_resolution_that_looks_like_counts_is_warned_of(yoke):
    yoke.write("arm.urdf", ARM)
    for step, warns in (4096, True), (0.0015, False):
        encoder = {"type": "joint", "joint": "j", "resolution": {"position": step}}
        scene = yoke.scene({"objects": {"arm": {"model": "arm.urdf", "sensors": {"e": encoder}}}})
        assert ("counts in a turn, give 0.00153398" in yoke("check", scene).stderr) == warns


def test_a_wheel_has_no_more_torque_than_its_drive_plugin_allows(yoke):
    robot = f"""<robot name="cart">{link("base")}{link("wheel", 1)}
      {joint("axle", "continuous", "base", "wheel", (0, 1, 0))}
      <gazebo><plugin name="drive" filename="libgazebo_ros_diff_drive.so">
        <left_joint>axle</left_joint><max_wheel_torque>0.001</max_wheel_torque>
      </plugin></gazebo></robot>"""
    controls = {"axle": {"mode": "model", "value": 50}}
    cart = {"model": yoke.write("cart.urdf", robot).name, "controls": controls}
    assert values(yoke.check({"objects": {"cart": cart}}, steps=5), "cart/joints/effort") == [0.001]
