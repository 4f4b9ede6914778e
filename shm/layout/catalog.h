/* The directory as it lies in the segment: a catalog, then its tables. The kernel writes a whole
 * new one whenever the world changes shape, and clients work from a copy. Members that hold text
 * are offsets into TABLE_STRINGS. Part of the layout: see shm/layout/layout.h. */
#ifndef YOKE_LAYOUT_CATALOG_H
#define YOKE_LAYOUT_CATALOG_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#define LAYOUT_NONE UINT32_MAX

#define TABLES(X)                                                                                  \
    X(STRINGS, char)                                                                               \
    X(WORDS, uint32_t)                                                                             \
    X(NUMBERS, double)                                                                             \
    X(SIGNALS, struct signal_entry)                                                                \
    X(ELEMENTS, struct element_entry)                                                              \
    X(OBJECTS, struct object_entry)                                                                \
    X(LINKS, struct link_entry)                                                                    \
    X(SITES, struct site_entry)                                                                    \
    X(JOINTS, struct joint_entry)                                                                  \
    X(SENSORS, struct sensor_entry)                                                                \
    X(DEVICES, struct sensor_entry)                                                                \
    X(GROUPS, struct group_entry)                                                                  \
    X(MEMBERS, uint32_t)                                                                           \
    X(SHAPES, struct shape_entry)

enum table_id {
#define X(id, type) TABLE_##id,
    TABLES(X)
#undef X
        TABLE_COUNT
};

struct catalog {
    _Atomic uint64_t generation; /* the seqlock */
    uint64_t size;               /* with the tables */
    double step_size, origin[3], heading;
    uint32_t name, engine, file, capabilities, has_origin;
    uint32_t file_count, argument_count, reserved; /* TABLE_WORDS has the files, then these */
    struct {
        uint32_t offset, count;
    } tables[TABLE_COUNT];
};

struct object_entry {
    double mass;
    uint32_t name, base, first_link, link_count, root_link, first_joint, joint_count, parent;
    uint32_t id, urdf_bytes, controller_files, ros_namespace;
    uint64_t urdf; /* in REGION_GEOMETRY; 0: none */
};

/* Signals are given by their place in TABLE_SIGNALS, or as LAYOUT_NONE. */
struct link_entry {
    double mass, center[3], inertia[6];
    uint32_t name, object, parent;
    uint32_t pose_signal;         /* the twist is next */
    uint32_t acceleration_signal; /* the wrench is next */
    uint32_t reserved;
};

/* A named frame on a link. The one named "", if any, is what the object's own name stands for. */
struct site_entry {
    double pose[7]; /* in the link */
    uint32_t name, link;
};

struct joint_entry {
    double pose[7], direction[3];
    uint32_t name, type, parent_link, child_link, first_axis, axis_count, wrench_signal, broken;
    uint32_t leader, unused;
};

/* The numbers that a sensor_entry and a yoke_optics_info share. */
/* clang-format off */
#define OPTICS_NUMBERS(X)                                                                          \
    X(fov) X(min_range) X(max_range) X(noise) X(bias) X(resolution) X(heading)                     \
    X(fx) X(fy) X(cx) X(cy) X(skew) X(min_depth) X(max_depth)                                      \
    X(color_noise) X(color_bias) X(color_resolution)
/* clang-format on */

struct sensor_entry {
    double pose[7], period, delay;
    uint32_t name, type, object, link, first_signal, signal_count, ros_names, unused;
    /* Of a camera or a lidar; the width of any other is 0. */
#define X(name) double name;
    OPTICS_NUMBERS(X)
#undef X
    double distortion[5];
    uint64_t ring_offset; /* in REGION_OPTICS */
    uint32_t ring_index, width, height, slots, copies;
    uint8_t segmentation, depth_only, on_demand, tracks, gimbal, instant, reserved;
    uint8_t awaits_renderer;  /* it came at run time, and the run's renderer is sure to open it */
    uint32_t first_elevation; /* in TABLE_NUMBERS, or LAYOUT_NONE */
};

/* Signals may share elements and values. `added_in` is the directory generation that added the
 * signal, or 0 for the scene's own. REGION_HANDLES[handle] holds that number while the signal
 * exists, which is how a stale yoke_signal is detected. */
struct signal_entry {
    uint32_t path, first_value, size, first_element, handle, added_in;
};

struct element_entry {
    double lower, upper, variance, scale;
    uint32_t label, unit, mode, sets, scaled_unit, reserved;
};

struct group_entry {
    uint64_t slot_offset;   /* in REGION_CONTROLS, on a page boundary */
    uint32_t slot;          /* in REGION_HOLDERS */
    uint32_t first_initial; /* in REGION_INITIAL_CONTROLS */
    uint32_t name, control_signal, first_member, count, required, reserved;
};

struct shape_entry {
    double pose[7], size[3], texture_size;
    float color[4];
    uint64_t vertices, triangles, texture_points, texture; /* in REGION_GEOMETRY; 0: none */
    uint32_t link, type, visual, vertex_count, triangle_count, texture_bytes;
};

static inline size_t entry_size(enum table_id id)
{
#define X(id, type) sizeof(type),
    return (const size_t[]){TABLES(X)}[id];
#undef X
}

static inline const void *catalog_entry(const struct catalog *catalog, enum table_id id,
                                        size_t index)
{
    return (const char *)catalog + catalog->tables[id].offset + index * entry_size(id);
}

#define PIN_SIZE(type, size) _Static_assert(sizeof(struct type) == (size), "layout of " #type)
PIN_SIZE(catalog, 88 + 8 * 14);
PIN_SIZE(object_entry, 64);
PIN_SIZE(link_entry, 104);
PIN_SIZE(site_entry, 64);
PIN_SIZE(joint_entry, 120);
PIN_SIZE(sensor_entry, 320);
PIN_SIZE(signal_entry, 24);
PIN_SIZE(element_entry, 56);
PIN_SIZE(group_entry, 40);
PIN_SIZE(shape_entry, 160);

#endif
