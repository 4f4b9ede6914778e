/* Gazebo's and ROS's tags, as both readers describe them. */
#include "tests/kernel/formats/sdf_text.h"

/* clang-format off */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it joins string literals */
#define ARM(extra) ROBOT(CHAIN extra)
#define CHAIN LINK("a") LINK("b") LINK("c") JOINT("j", "continuous", "a", "b", "") JOINT("k", "continuous", "b", "c", "")
#define ON(reference, body) "<gazebo reference='" reference "'>" body "</gazebo>"
#define SENSOR(type, body) "<sensor name='s' type='" type "'>" body "</sensor>"
#define PLUGIN(file, body) "<plugin name='p' filename='" file "'>" body "</plugin>"
#define PARAM(name, value) "<param name='" name "'>" value "</param>"
#define CASE(type, body, key, ...)                                                                 \
    {ARM(ON("j", SENSOR(type, body))),                                                             \
     SDF_MODEL(LINK("a") LINK("b") JOIN("j", "revolute", "a", "b", SENSOR(type, body))),           \
     key, {(const double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double)}}
#define RANGE "<range><min>0.1</min><max>9</max><resolution>0.02</resolution></range>"
#define SWEEP(body) "<ray>" RANGE "<scan><horizontal>" body "</horizontal></scan></ray>"
#define GYRO_Y(body) "<imu><angular_velocity><y><noise type='gaussian'>" body "</noise></y></angular_velocity></imu>"
#define REFERENCE(body) "<imu><orientation_reference_frame>" body "</orientation_reference_frame></imu>"

TEST(a_sensor_gives_the_same_keys_in_urdf_and_in_sdf)
{
    const struct {
        const char *urdf, *sdf, *key;
        struct numbers expected;
    } cases[] = {
        CASE("imu", TAG("update_rate", "200"), "rate", 200),
        CASE("imu", GYRO_Y(TAG("stddev", "2")), "noise.angular_velocity", 0, 2, 0),
        CASE("imu", GYRO_Y(TAG("mean", "-2")), "bias.angular_velocity", 0, -2, 0),
        CASE("imu", GYRO_Y(TAG("precision", "2")), "resolution.angular_velocity", 0, 2, 0),
        CASE("imu", "<imu><noise><accel><bias_stddev>3</bias_stddev></accel></noise></imu>", "bias_spread.acceleration", 3),
        CASE("imu", REFERENCE(TAG("custom_rpy", "0 0 1")), "reference", 1),
        CASE("imu", REFERENCE("<custom_rpy parent_frame='world'>0 0 1</custom_rpy>"), "reference", 0),
        CASE("imu", GYRO_Y(TAG("stddev", "3")) PLUGIN("libgazebo_ros_imu_sensor.so", TAG("gaussianNoise", "4")),
             "noise.angular_velocity", 4, 5, 4),
        CASE("gps", "<gps><position_sensing><vertical><noise><stddev>2</stddev></noise></vertical></position_sensing></gps>",
             "noise.fix", 0, 0, 2),
        CASE("camera", "", "rate", 30),
        CASE("camera", PLUGIN("libgazebo_ros_camera.so", TAG("updateRate", "60")), "rate", 60),
        CASE("camera", TAG("update_rate", "9") PLUGIN("libgazebo_ros_camera.so", TAG("updateRate", "0")), "rate", 9),
        CASE("camera", "<camera><distortion><k1>1</k1><k2>2</k2><k3>3</k3><p1>4</p1><p2>5</p2></distortion></camera>",
             "distortion", 1, 2, 4, 5, 3),
        CASE("camera", "<camera><lens><projection><p_fy>99</p_fy></projection></lens></camera>", "fy", 99),
        CASE("depth", PLUGIN("libgazebo_ros_openni_kinect.so", TAG("pointCloudCutoff", "0.4")), "depth_range", 0.4, 100),
        CASE("depth_camera", "<camera><noise><stddev>2</stddev></noise></camera>", "noise.depth", 2),
        CASE("ray", SWEEP(""), "resolution.range", 0.02),
        CASE("gpu_ray", SWEEP(TAG("samples", "100") TAG("resolution", "0.5")), "columns", 50),
        CASE("gpu_lidar", SWEEP(TAG("min_angle", "1") TAG("max_angle", "2")), "heading", 1.5),
        CASE("lidar", SWEEP("") PLUGIN("libgazebo_ros_velodyne_laser.so", TAG("max_range", "5")), "range", 0.1, 5),
    };
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        struct model model = load(i % 2 ? cases[i / 2].sdf : cases[i / 2].urdf);
        REQUIRE(model.device_count == 1);
        struct numbers found = description_get(model.devices, cases[i / 2].key);
        REQUIRE(found.count == cases[i / 2].expected.count);
        for (size_t k = 0; k < found.count; k++)
            CHECK_NEAR(found.values[k], cases[i / 2].expected.values[k], 1e-12);
        CHECK(!*warnings && !strcmp(model.links[model.devices->link].name, "b"));
    }
}

TEST(classic_plugins_and_stereo_cameras_add_sensors)
{
    struct model model = load(ARM(
        LINK("world") JOINT("free", "floating", "world", "a", "")
        ON("a", SENSOR("multicamera", "<camera name='left'/><camera name='right'><pose>0 -0.1 0 0 0 0</pose></camera>"))
        TAG("gazebo", PLUGIN("libgazebo_ros_imu.so", TAG("bodyName", "c") TAG("topicName", "imu"))
                      PLUGIN("libgazebo_ros_ft_sensor.so", TAG("joint_name", "j")))));
    REQUIRE(model.device_count == 4);
    CHECK(!strcmp(model.devices[1].name, "s_right") && model.devices[1].pose.position.y == -0.1);
    CHECK(!strcmp(model.devices[2].type, "imu") && !strcmp(model.links[model.devices[2].link].name, "c"));
    CHECK(!strcmp(model.devices[3].type, "force_torque") && !strcmp(model.links[model.devices[3].link].name, "b"));
    CHECK(!*warnings);
    model = load(ARM("<ros2_control><sensor name='wrist'><state_interface name='force.x'/>"
                     PARAM("frame_id", "c") "</sensor></ros2_control>"));
    CHECK(model.device_count == 1 && !strcmp(model.devices->type, "force_torque") && model.devices->link == 2);
    model = load(ARM("<ros2_control><joint name='j'><command_interface name='effort'/></joint>"
                     "<sensor name='wrist'><state_interface name='torque.z'/></sensor>"
                     "<sensor name='tool'><state_interface name='position.x'/></sensor>"
                     "<sensor name='c'><state_interface name='orientation.w'/></sensor></ros2_control>"));
    REQUIRE(model.device_count == 2 && !*warnings);
    CHECK(!strcmp(model.links[model.devices[0].link].name, "b") && !strcmp(model.devices[1].type, "imu"));
}

TEST(plugins_of_one_name_are_told_apart_by_their_joint_or_link)
{
#define NAMED(file, tag) TAG("gazebo", "<plugin name='same' filename='" file "'>" tag "</plugin>")
    struct model model = load(ARM(NAMED("libgazebo_ros_ft_sensor.so", TAG("jointName", "j"))
                                  NAMED("libgazebo_ros_ft_sensor.so", TAG("jointName", "k"))
                                  NAMED("libgazebo_ros_imu.so", TAG("bodyName", "c"))));
    REQUIRE(model.device_count == 3);
    CHECK(!strcmp(model.devices[0].name, "same") && !strcmp(model.devices[1].name, "k::same"));
    CHECK(!strcmp(model.devices[2].name, "c::same") && !*warnings);
}

TEST(ros2_control_wins_over_a_plugin_and_that_over_a_transmission)
{
#define EFFORT(joint) "<transmission><joint name='" joint "'><hardwareInterface>hardware_interface/" \
                      "EffortJointInterface</hardwareInterface></joint></transmission>"
    CHECK(load(ARM(EFFORT("j"))).axes[0].drive->mode == YOKE_EFFORT);
    struct model model = load(ARM(
        EFFORT("j") EFFORT("k")
        TAG("gazebo", PLUGIN("gz-sim-joint-position-controller-system",
                             TAG("joint_name", "j") TAG("joint_name", "k") TAG("p_gain", "7") TAG("cmd_max", "3")))
        "<ros2_control><joint name='j'><command_interface name='velocity'>" PARAM("min", "-2") PARAM("max", "2")
        "</command_interface></joint></ros2_control>"));
    const struct file_drive *j = model.axes[0].drive, *k = model.axes[1].drive;
    CHECK(j->mode == YOKE_VELOCITY && j->max_velocity == 2 && isnan(j->kp));
    CHECK(k->mode == YOKE_POSITION && k->kp == 7 && k->max_effort == 3 && !*warnings);
}

TEST(gazebo_takes_gravity_off_a_link_and_colours_it)
{
    struct model model = load(ROBOT("<link name='a'>" VISUAL("<sphere radius='1'/>", "") "</link>"
                                    ON("a", TAG("turnGravityOff", "true") TAG("material", "Gazebo/Blue"))));
    CHECK(model.links->weightless && model.links->visuals->color[0] == 0 && model.links->visuals->color[2] == 1);
}

TEST(each_kind_of_omission_gets_one_line)
{
    load(ARM("\n" ON("a", TAG("kp", "1")) "\n" ON("b", TAG("kp", "2")) ON("c", TAG("kp", "3"))));
    CHECK_CONTAINS(warnings, ":2: warning: <kp> in <gazebo> is not simulated (the first of 3)\n");
    CHECK(strchr(warnings, '\n') == strrchr(warnings, '\n'));
}

TEST(what_is_unknown_or_misplaced_or_in_degrees_gets_a_warning)
{
#define HINGE(body) ROBOT(LINK("a") LINK("b") JOINT("j", "revolute", "a", "b", body))
    static const char *const cases[][2] = {
        {ARM(ON("a", SENSOR("imu", TAG("update_rat", "1")))), "did you mean 'update_rate'?"},
        {ARM(ON("a", SENSOR("camera", "<camera><image><format>L8</format></image></camera>"))), "<format>"},
        {ARM(ON("a", SENSOR("rfid", ""))), "'rfid' is not simulated"},
        {ARM(ON("a", SENSOR("force_torque", ""))), "can read nothing here; put it on a joint"},
        {ARM(TAG("gazebo", SENSOR("imu", ""))), "can read nothing here; put it on a link"},
        {ARM(ON("a", SENSOR("imu", PLUGIN("libgazebo_ros_camera.so", "")))), "can read nothing"},
        {ARM(ON("a", SENSOR("imu", PLUGIN("libgazebo_ros_imu_sensor.so", TAG("rpyOffset", "0 0 1"))))), "<rpyOffset>"},
        {ARM(ON("j", TAG("mu1", "1"))), "<mu1> does nothing here"},
        {ARM("<sensor name='s'/>"), "<sensor> in <robot>"},
        {ARM("<ros2_control><gpio/></ros2_control>"), "<gpio>"},
        {ARM("<ros2_control><joint name='z'/></ros2_control>"), "drives nothing"},
        {ARM("<ros2_control><joint name='j'><command_interface name='position'>" PARAM("min", "{-pi}")
             "</command_interface></joint></ros2_control>"), "'min' is no number"},
        {ROBOT("<link name='a' heavy='1'/>"), "heavy in <link>"},
        {SDF_MODEL("<link name='a'><drake:soft/></link>"), "<drake:soft>"},
        {SDF_MODEL("<link name='a'><inertial><mass unit='g'>1</mass></inertial></link>"), "unit in <mass>"},
        {HINGE("<origin rpy='0 0 90'/>"), "<origin> holds more than a full turn"},
        {HINGE("<limit lower='-90' upper='90'/>"), "<limit> holds more than a full turn"},
        {SDF_MODEL(BODY("a", "0 0 0 0 -45 0", "")), "<pose> holds more than a full turn"},
        {SDF_MODEL(LINK("a") JOIN("j", "revolute", "world", "a", AXIS("0 0 1", "<limit><lower>0</lower><upper>135</upper></limit>"))),
         "not degrees"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        load(cases[i][0]);
        CHECK_CONTAINS(warnings, cases[i][1]);
    }
    static const char *const sound[] = {
        HINGE("<origin rpy='0 0 7.854'/><limit lower='-47.12' upper='47.12'/>"),
        HINGE("<limit lower='-100' upper='100'/>"),
        HINGE("<limit lower='-1000' upper='1000'/>"),
        SDF_MODEL("<link name='a'><pose degrees='true'>0 0 0 0 0 90</pose><light name='l'/></link>"),
    };
    for (size_t i = 0; i < COUNT_OF(sound); i++) {
        load(sound[i]);
        CHECK(!*warnings);
    }
}
/* clang-format on */

TEST(a_world_that_names_no_gravity_has_that_of_sdf)
{
    struct model_file file = load_world(SDF_WORLD(""));
    CHECK(file.gravity.z == -9.8 && !file.sets_gravity);
}
