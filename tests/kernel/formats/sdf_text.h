/* Short ways to write SDF in a test. */
#ifndef YOKE_KERNEL_FORMATS_SDF_TEXT_H
#define YOKE_KERNEL_FORMATS_SDF_TEXT_H

#include "tests/kernel/formats/loading.h"

#define TAG(name, body) "<" name ">" body "</" name ">"
#define SDF(version, body) "<sdf version='" version "'>" body "</sdf>"
#define MODEL(name, body) "<model name='" name "'>" body "</model>"
#define SDF_MODEL(body) SDF("1.11", MODEL("m", body))
#define SDF_WORLD(body) SDF("1.11", "<world name='w'>" body "</world>")
#define BODY(name, pose, body) "<link name='" name "'>" TAG("pose", pose) body "</link>"
#define JOIN(name, type, parent, child, body)                                                      \
    "<joint name='" name "' type='" type "'>" TAG("parent", parent) TAG("child", child) body       \
        "</joint>"
/* NOLINTBEGIN(bugprone-macro-parentheses): these join string literals */
#define AXIS(xyz, body) TAG("axis", TAG("xyz", xyz) body)
#define INCLUDE(uri, body) TAG("include", TAG("uri", uri) body)
/* NOLINTEND(bugprone-macro-parentheses) */
#define TETRAHEDRON "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"

/* Three by two grey pixels, 0 50 100 above 200 0 0; made with Python's zlib. */
static const unsigned char SMALL_PNG[] = {
    137, 80, 78,  71,  13,  10, 26, 10, 0,  0,  0,   13,  73,  72,  68, 82, 0,   0,  0,
    3,   0,  0,   0,   2,   8,  0,  0,  0,  0,  184, 31,  57,  198, 0,  0,  0,   16, 73,
    68,  65, 84,  120, 156, 99, 96, 48, 74, 97, 56,  193, 192, 0,   0,  5,  128, 1,  95,
    210, 44, 132, 215, 0,   0,  0,  0,  73, 69, 78,  68,  174, 66,  96, 130};

static inline struct model_file load_world(const char *text)
{
    struct model_file file;
    const char *path = unit_write("world.sdf", text);
    start_afresh();
    if (model_file_load(&loader, path, NOWHERE, &file) < 0)
        unit_abort(report.error, __FILE__, __LINE__);
    return file;
}

static inline struct axis *axis_of(const struct model *model, const char *name)
{
    size_t index = model_find_axis(model, name, NOWHERE, &report);
    REQUIRE(index != NONE);
    return &model->axes[index];
}

#endif
