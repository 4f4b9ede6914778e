/* The logic of the ros2_control plugin, called as its C++ class calls it, on a real kernel. */
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "adapters/ros2_control/hardware.h"
#include "shm/base/process.h"
#include "tests/support/unit.h"

#define PERIOD 0.01

/* A turntable with a lift 0.5 m out, which carries 2 kg, and a mimic joint on the axis. About that
 * axis the inertia is 3 * 0.1 + 2 * 0.5^2. The frame `base` faces backwards, as a UR's does. */
#define INERTIA 0.8
#define LINK(name, mass)                                                                           \
    "<link name='" name "'><inertial><mass value='" mass "'/><inertia ixx='0.1' iyy='0.1' "        \
    "izz='0.1' ixy='0' ixz='0' iyz='0'/></inertial></link>"
#define JOINT(name, type, parent, child, rest)                                                     \
    "<joint name='" name "' type='" type "'><parent link='" parent "'/><child link='" child        \
    "'/><axis xyz='0 0 1'/>" rest "</joint>"
#define LIMIT "<limit lower='-1' upper='1' effort='500' velocity='5'/>"
/* clang-format off */
static const char ROBOT[] =
    "<robot name='robot'><link name='root'/><link name='my_base'/>"
    LINK("table", "1") LINK("my_tool0", "2") LINK("weight", "1")
    JOINT("back", "fixed", "root", "my_base", "<origin rpy='0 0 3.141592653589793'/>")
    JOINT("turn", "continuous", "root", "table", "")
    JOINT("lift", "prismatic", "table", "my_tool0", "<origin xyz='0.5 0 1'/>" LIMIT)
    JOINT("twin", "prismatic", "table", "weight", LIMIT "<mimic joint='turn' multiplier='0.001'/>")
    "<ros2_control name='all' type='system'>"
    "<joint name='lift'><command_interface name='position'/></joint>"
    "<sensor name='wrist'><state_interface name='force.z'/></sensor>"
    "<sensor name='table'><state_interface name='orientation.x'/></sensor>"
    "</ros2_control></robot>";
/* clang-format on */

static pid_t run;
static yoke_client *tool;

static void start(const char *objects, const char *mode)
{
    char name[64];
    snprintf(name, sizeof name, "test-hardware-%d", getpid());
    setenv("YOKE_NAME", name, 1);
    unit_write("robot.urdf", ROBOT);
    const char *program = BUILD "/bin/yoke";
    run = process_spawn((const char *[]){program, "run", unit_write("scene.yaml", objects),
                                         "--quiet", "--mode", mode, NULL},
                        &(struct process_options){.parent_death_signal = SIGTERM});
    yoke_options options = yoke_default_options();
    options.role = YOKE_OBSERVER;
    options.attach_timeout = 60;
    REQUIRE(yoke_attach(NULL, &options, &tool) == YOKE_OK);
}

static void stop(void)
{
    yoke_hardware_close();
    yoke_stop(tool);
    yoke_detach(tool);
    CHECK(process_wait(run) == 0);
}

static struct yoke_interface named(const char *component, const char *name)
{
    return (struct yoke_interface){"", component, name, ""};
}

static double joint(const char *component, const char *name)
{
    int index = yoke_hardware_add_joint_state(named(component, name));
    return index < 0 ? NAN : yoke_hardware_state(index);
}

static double sensor(const char *component, const char *name)
{
    int index = yoke_hardware_add_sensor_state(named(component, name));
    return index < 0 ? NAN : yoke_hardware_state(index);
}

static void command(const char *component, const char *name, double value)
{
    int index = yoke_hardware_add_command(named(component, name));
    REQUIRE(index >= 0);
    yoke_hardware_command(index, value);
}

static int step(void)
{
    int result = YOKE_ERROR_TIMEOUT;
    for (int tries = 0; tries < 600 && result == YOKE_ERROR_TIMEOUT; tries++)
        result = yoke_hardware_step();
    return result;
}

static void run_for(double seconds)
{
    for (long cycle = 0; cycle < lround(seconds / PERIOD); cycle++)
        REQUIRE(step() == YOKE_OK);
}

/* Returns the angle at the end. */
static double go_through_every_mode(void)
{
    command("lift", "position", NAN);
    command("turn", "velocity", 1);
    run_for(0.5);
    CHECK_NEAR(yoke_hardware_time(), 0.5, 1e-12);
    CHECK_NEAR(joint("lift", "position"), 0, 1e-3); /* the scene's effort motor would drop it */
    CHECK_NEAR(sensor("wrist", "force.z"), -2 * 9.81, 1e-3);
    CHECK_NEAR(sensor("table", "angular_velocity.z"), 1, 1e-3);

    command("turn", "velocity", NAN);
    command("turn", "effort", 0.4);
    command("lift", "velocity", -1); /* a position wins over it */
    command("lift", "position", 0.25);
    run_for(1);
    double lifting_the_mimic = 0.001 * 9.81;
    CHECK_NEAR(joint("turn", "velocity"), 1 + (0.4 - lifting_the_mimic) / INERTIA, 1e-3);
    CHECK_NEAR(joint("turn", "effort"), 0.4, 1e-12);
    CHECK_NEAR(joint("lift", "position"), 0.25, 1e-3);

    double released_at = joint("turn", "position");
    command("turn", "effort", NAN);
    command("lift", "velocity", NAN);
    run_for(0.5);
    double angle = joint("turn", "position");
    CHECK_NEAR(angle, released_at, 1e-3);
    CHECK_NEAR(joint("twin", "position"), 0.001 * angle, 1e-6);
    CHECK_NEAR(sensor("table", "orientation.z"), sin(angle / 2), 1e-9);
    CHECK_NEAR(sensor("table", "orientation.w"), cos(angle / 2), 1e-9);
    CHECK_NEAR(sensor("my_tcp_pose", "position.y"), -0.5 * sin(angle), 1e-9);
    CHECK_NEAR(fabs(sensor("my_tcp_pose", "orientation.w")), sin(angle / 2), 1e-9);
    return angle;
}

TEST(joints_switch_modes_and_sensors_read_right_with_the_same_bits_after_a_reset)
{
    start("objects: {robot: {model: robot.urdf}}", "lockstep");
    REQUIRE(yoke_hardware_open(PERIOD) == YOKE_OK);
    double angle = go_through_every_mode();
    REQUIRE(yoke_reset(tool, NULL, NULL, 0) == YOKE_OK);
    CHECK(step() == YOKE_RESET && yoke_hardware_time() == 0);
    CHECK(go_through_every_mode() == angle);

    yoke_pause(tool);
    CHECK(yoke_hardware_step() == YOKE_ERROR_TIMEOUT && yoke_hardware_step() == YOKE_ERROR_TIMEOUT);
    yoke_resume(tool);
    CHECK(step() == YOKE_OK);
    CHECK_NEAR(yoke_hardware_time(), 2 + PERIOD, 1e-12);
    stop();
}

TEST(what_does_not_fit_the_simulation_is_named)
{
    start("objects:\n"
          "  left: {model: robot.urdf, controls: {lift: prescribed}}\n"
          "  right: {model: robot.urdf, position: [3, 0, 0]}",
          "lockstep");
    CHECK(yoke_hardware_open(1 / 300.0) == YOKE_ERROR_INVALID);
    CHECK_CONTAINS(yoke_hardware_error(), "update_rate");
    REQUIRE(yoke_hardware_open(PERIOD) == YOKE_OK);
    static const struct {
        struct yoke_interface interface;
        int result;
        const char *reason;
    } cases[] = {
        {{"", "lift", "position", ""}, YOKE_ERROR_INVALID, "several objects have 'lift'"},
        {{"left", "elbow", "position", ""}, YOKE_ERROR_NOT_FOUND, "no joint 'elbow'"},
        {{"left", "lift", "effort", ""}, YOKE_ERROR_UNSUPPORTED, "cannot be switched"},
        {{"right", "twin", "position", ""}, YOKE_ERROR_UNSUPPORTED, "mimic"},
        {{"right", "lift", "current", ""}, YOKE_ERROR_UNSUPPORTED, "lift/current is not"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        CHECK(yoke_hardware_add_command(cases[i].interface) == cases[i].result);
        CHECK_CONTAINS(yoke_hardware_error(), cases[i].reason);
    }
    CHECK(!yoke_hardware_describe(""));
    char *text = yoke_hardware_describe("left");
    REQUIRE(text);
    CHECK_CONTAINS(text,
                   "<joint name=\"lift\"><command_interface name=\"position\"/>"
                   "<state_interface name=\"position\"/><state_interface name=\"velocity\"/>");
    CHECK_CONTAINS(text, "<sensor name=\"wrist\"><state_interface name=\"force.x\"/>");
    free(text);
    stop();
}

/* As under the stock node, with two components. */
static void cycle(void)
{
    CHECK(yoke_hardware_before_read() >= 0 && yoke_hardware_before_read() >= 0);
    CHECK(yoke_hardware_after_write() >= 0 && yoke_hardware_after_write() >= 0);
}

TEST(a_manager_at_its_own_pace_steps_lockstep_once_a_cycle_and_keeps_up_with_realtime)
{
    start("objects: {robot: {model: robot.urdf}}", "lockstep");
    REQUIRE(yoke_hardware_open(PERIOD) == YOKE_OK && yoke_hardware_open(PERIOD) == YOKE_OK);
    command("lift", "position", 0.25);
    int cycles = 0;
    for (; cycles < 1000 && yoke_hardware_time() < 9.5 * PERIOD; cycles++)
        cycle();
    CHECK(cycles > 10 && cycles < 1000); /* more than 11 only if a step was slow to come */
    yoke_hardware_close();
    stop();

    start("objects: {robot: {model: robot.urdf}}", "realtime");
    REQUIRE(yoke_hardware_open(PERIOD) == YOKE_OK);
    command("turn", "velocity", 2);
    for (cycles = 0; cycles < 5000 && joint("turn", "position") < 0.2; cycles++, usleep(5000))
        cycle();
    CHECK_NEAR(joint("turn", "velocity"), 2, 1e-3);
    stop();
}
