/* Loads models from text, keeping the error and the warnings for a test to look at. */
#ifndef YOKE_KERNEL_FORMATS_LOADING_H
#define YOKE_KERNEL_FORMATS_LOADING_H

#include <stdlib.h>
#include <string.h>

#include "kernel/formats/load.h"
#include "kernel/model/kinematics.h"
#include "tests/support/unit.h"

#define ROBOT(body) "<robot name='r'>" body "</robot>"
#define LINK(name) "<link name='" name "'/>"
#define JOINT(name, type, parent, child, body)                                                     \
    "<joint name='" name "' type='" type "'><parent link='" parent "'/><child link='" child        \
    "'/>" body "</joint>"
#define COLLISION(geometry) "<collision><geometry>" geometry "</geometry></collision>"
#define VISUAL(geometry, material) "<visual><geometry>" geometry "</geometry>" material "</visual>"

#define CHECK_VECTOR(actual, X, Y, Z)                                                              \
    CHECK_NEAR(vec3_norm(vec3_sub((actual), (struct vec3){(X), (Y), (Z)})), 0, 1e-6)

static struct arena arena;
static struct report report;
static struct loader loader;
static char warnings[1 << 16];

__attribute__((destructor)) static inline void forget(void)
{
    if (report.warnings)
        fclose(report.warnings);
    arena_free(&arena);
}

/* Ends the life of every earlier model. */
static inline void start_afresh(void)
{
    forget();
    memset(warnings, 0, sizeof warnings);
    report = (struct report){.warnings = fmemopen(warnings, sizeof warnings - 1, "w")};
    setbuf(report.warnings, NULL);
    loader = (struct loader){.arena = &arena, .report = &report, .runs_no_code = true};
}

/* With the loader as it stands. */
static inline struct model load_file(const char *path)
{
    struct model model;
    if (model_load(&loader, path, NOWHERE, &model) < 0)
        unit_abort(report.error, __FILE__, __LINE__);
    return model;
}

static inline struct model load(const char *text)
{
    const char *path = unit_write("robot.urdf", text);
    start_afresh();
    return load_file(path);
}

/* The error, or "" if it loads. */
static inline const char *refusal_of_file(const char *path)
{
    struct model model;
    start_afresh();
    return model_load(&loader, path, NOWHERE, &model) < 0 ? report.error : "";
}

static inline const char *refusal(const char *text)
{
    return refusal_of_file(unit_write("robot.urdf", text));
}

static inline struct pose pose_of(const struct model *model, const char *link)
{
    struct pose *poses = ARENA_NEW(&arena, struct pose, model->link_count);
    size_t index = model_find_link(model, link, NOWHERE, &report);
    REQUIRE(index != NONE);
    model_link_poses(model, poses);
    return poses[index];
}

/* `pattern` many times between two texts, with each '#' the count so far and each '@' the next. */
static inline const char *repeat(const char *before, const char *pattern, int count,
                                 const char *after)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fputs(before, out);
    for (int i = 0; i < count; i++) {
        for (const char *c = pattern; *c; c++) {
            if (*c == '#' || *c == '@')
                fprintf(out, "%d", i + (*c == '@'));
            else
                fputc(*c, out);
        }
    }
    fputs(after, out);
    fclose(out);
    const char *kept = arena_text(&arena, text);
    free(text);
    return kept;
}

#endif
