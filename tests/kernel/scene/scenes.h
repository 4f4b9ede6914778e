/* What the tests of the scene reader share: one small robot, and ways to load a scene from text. */
#ifndef YOKE_TESTS_SCENES_H
#define YOKE_TESTS_SCENES_H

#include <string.h>

#include "kernel/devices/actuators/motors.h"
#include "kernel/scene/scene.h"
#include "tests/support/unit.h"

#define NO_FLAGS ((struct scene_flags){.real_time_factor = NAN})

/* Starts a scene with the robot as `arm`. What follows is on line 4, indented by four. */
#define ARM "objects:\n  arm:\n    model: arm.urdf\n    "

#define LINK(name)                                                                                 \
    "<link name='" name "'><inertial><mass value='2'/>"                                            \
    "<inertia ixx='1' iyy='1' izz='1' ixy='0' ixz='0' iyz='0'/></inertial>"                        \
    "<collision><geometry><sphere radius='0.1'/></geometry></collision>"                           \
    "<visual><geometry><sphere radius='0.1'/></geometry></visual></link>\n"
#define JOINT(name, type, parent, child, rest)                                                     \
    "<joint name='" name "' type='" type "'><parent link='" parent "'/><child link='" child        \
    "'/><axis xyz='0 1 0'/>" rest "</joint>\n"
#define LIMIT(lower, upper) "<limit lower='" lower "' upper='" upper "' effort='30' velocity='2'/>"

enum { BASE, UPPER, FORE, HAND, LEFT_FINGER, RIGHT_FINGER, TOOL };
enum { SHOULDER, ELBOW, WRIST, LEFT, RIGHT };

/* clang-format off */
static const char ARM_URDF[] = "<robot name='robot'>\n"
    LINK("base") LINK("upper") LINK("fore") LINK("hand")
    LINK("left_finger") LINK("right_finger") LINK("tool")
    JOINT("shoulder", "revolute", "base", "upper", LIMIT("-2", "2"))
    JOINT("elbow", "revolute", "upper", "fore", LIMIT("-3", "-0.5"))
    JOINT("wrist", "continuous", "fore", "hand", "")
    JOINT("left", "prismatic", "hand", "left_finger", LIMIT("0", "0.04"))
    JOINT("right", "prismatic", "hand", "right_finger",
          LIMIT("-0.04", "0") "<mimic joint='left' multiplier='-1'/>")
    JOINT("flange", "fixed", "hand", "tool", "<origin xyz='0 0 0.5'/>")
    "</robot>\n";
/* clang-format on */

/* These hold the scene that was loaded last. */
static struct arena arena;
static struct report report;
static struct scene scene;

static inline bool same(const char *text, const char *expected)
{
    return text && !strcmp(text, expected);
}

/* The first object's sensors, which must be its last devices and that many. */
static inline const struct device *sensors_of_first(size_t count)
{
    const struct object *object = scene.objects;
    size_t found = 0;
    for (size_t i = 0; i < object->device_count; i++)
        found += object->devices[i].type->kind == DEVICE_SENSOR;
    REQUIRE(found == count);
    return object->devices + object->device_count - count;
}

static inline bool loads_file(const char *path, struct scene_flags flags)
{
    arena_free(&arena);
    report.error[0] = '\0';
    return scene_load(&scene, path, &flags, &arena, &report) == 0;
}

static inline bool loads_with(const char *text, struct scene_flags flags)
{
    unit_write("arm.urdf", ARM_URDF);
    return loads_file(unit_write("scene.yaml", text), flags);
}

/* Ends the test, and shows the error, unless the scene loads. */
#define LOAD_WITH(text, flags)                                                                     \
    (loads_with((text), (flags)) ? (void)0 : unit_abort(report.error, __FILE__, __LINE__))
#define LOAD(text) LOAD_WITH((text), NO_FLAGS)

static inline void check_refused(const char *text, int scene_line, const char *part,
                                 const char *file, int line)
{
    unit_check(!loads_with(text, NO_FLAGS), "the scene is refused", file, line);
    unit_contains(report.error, arena_format(&arena, "/scene.yaml:%d: ", scene_line), file, line);
    unit_contains(report.error, "; ", file, line);
    unit_contains(report.error, part, file, line);
}

/* The error must name that line of the scene, hold that text, and say what would be right. */
#define CHECK_REFUSED(text, scene_line, part)                                                      \
    check_refused((text), (scene_line), (part), __FILE__, __LINE__)

#define CHECK_VECTOR(vector, ...)                                                                  \
    CHECK_NEAR(vec3_norm(vec3_sub((vector), (struct vec3){__VA_ARGS__})), 0, 1e-12)

#endif
