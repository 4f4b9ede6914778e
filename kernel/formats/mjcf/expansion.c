/* Works out how large an MJCF model will be before MuJoCo reads it, since MuJoCo sets no bound on
 * what a few lines may ask for. Whatever else is wrong with a file is left for MuJoCo to say. */
#include <ctype.h>
#include <string.h>

#include "kernel/formats/common/file.h"
#include "kernel/formats/mjcf/reader.h"
#include "shm/base/number.h"

enum { MOST_ELEMENTS = 50000, MOST_PIXELS = 1 << 27, MOST_FILE_DEPTH = 32 };

/* Attributes whose first number sizes an array, or a search. */
static const struct {
    const char *element, *attribute; /* NULL: any element */
    double most;
} SIZES[] = {
    {"size", "memory", 0x1p34},    {"size", "nstack", 0x1p31},       {"size", "nuserdata", 1e7},
    {"size", "nkey", 1e4},         {"size", "nuser_body", 1e3},      {"size", "nuser_jnt", 1e3},
    {"size", "nuser_geom", 1e3},   {"size", "nuser_site", 1e3},      {"size", "nuser_cam", 1e3},
    {"size", "nuser_tendon", 1e3}, {"size", "nuser_actuator", 1e3},  {"size", "nuser_sensor", 1e3},
    {"hfield", "nrow", 4097},      {"hfield", "ncol", 4097},         {"mesh", "params", 1e3},
    {"numeric", "size", 1e6},      {"lengthrange", "inttotal", 1e3}, {NULL, "nsample", 1e5},
};

struct cost {
    double elements, dofs, pixels;
};

struct estimator {
    struct mjcf_vfs *vfs;
    struct loader *loader;
    struct report *report;
    struct arena scratch;
    struct table trees, models; /* by path */
    size_t visits;
    int depth;
};

/* A model's own file with those that it includes. */
struct scope {
    const char *folder;
    bool is_last_pass;
    struct table attachable; /* by "model NAME", "body NAME" or "frame NAME", for <attach> */
};

static int estimate(struct estimator *estimator, struct scope *scope, const struct xml *element,
                    struct cost *cost);

static void add(struct cost *sum, struct cost more, double times)
{
    sum->elements += times * more.elements;
    sum->dofs += times * more.dofs;
    sum->pixels += times * more.pixels;
}

static double product_of(const struct xml *element, const char *attribute, double otherwise)
{
    const char *text = xml_attribute(element, attribute);
    double product = text ? 1 : otherwise, factor;
    while (text && (text = number_scan(text, &factor)))
        product *= fmin(fmax(factor, 1), 1e12);
    return fmin(product, 1e36);
}

static int check_sizes(const struct estimator *estimator, const struct xml *element)
{
    static const char units[] = "KMGTPE";
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
        const char *text = xml_attribute(element, SIZES[i].attribute), *end;
        double value;
        if (!text || (SIZES[i].element && !xml_is(element, SIZES[i].element)) ||
            !(end = number_scan(text, &value)))
            continue;
        const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
        if (ldexp(value, unit ? 10 * (int)(unit - units + 1) : 0) > SIZES[i].most)
            return report_error(estimator->report, element->place,
                                "<%s> %s is '%.100s'; the limit is %.0f", element->name,
                                SIZES[i].attribute, text, SIZES[i].most);
    }
    return 0;
}

/* What the element makes, apart from its children and the files that it names. */
static struct cost own_cost(const struct xml *element)
{
    struct cost cost = {.elements = 1};
    if (xml_is(element, "freejoint") || xml_attribute_is(element, "type", "free")) {
        cost.dofs = 6;
    } else if (xml_is(element, "joint")) {
        cost.dofs = xml_attribute_is(element, "type", "ball") ? 3 : 1;
    } else if (xml_is(element, "composite") || xml_is(element, "flexcomp")) {
        /* Each point is a body with three joints, unless it is rigid or interpolated. */
        bool own_bodies = !xml_attribute_is(element, "rigid", "true") &&
                          !xml_attribute_is(element, "dof", "trilinear") &&
                          !xml_attribute_is(element, "dof", "quadratic");
        double points = product_of(element, "count", 1);
        cost.elements = points * (own_bodies ? 4 : 1);
        cost.dofs = 3 * (own_bodies ? points : product_of(element, "cellcount", 1));
    } else if (xml_is(element, "texture")) {
        double width = product_of(element, "width", 0);
        cost.pixels =
            width * (xml_attribute_is(element, "type", "2d") ? product_of(element, "height", 0)
                                                             : 6 * width);
    }
    return cost;
}

/* Leaves `*root` alone if there is no such XML file. */
static int open_tree(struct estimator *estimator, const char *folder, const char *name,
                     const struct xml **root)
{
    struct arena *scratch = &estimator->scratch;
    const char *path = file_absolute_path(
        name[0] == '/' ? name : arena_format(scratch, "%s/%s", folder, name), scratch);
    const struct xml *tree = table_get(&estimator->trees, path);
    const struct mjcf_file *file = tree ? NULL : mjcf_vfs_find(estimator->vfs, path);
    if (file && file->is_xml) {
        if (xml_parse(file->name, file->bytes, file->size, &XML_MODEL_FORMAT, &tree, scratch,
                      estimator->report) < 0)
            return -1;
        table_put(&estimator->trees, path, arena_copy(scratch, tree, 1, sizeof *tree), scratch);
    }
    *root = tree ? tree : *root;
    return 0;
}

/* Takes two passes, since a body or model may be defined after the <attach> that names it. */
static int estimate_model(struct estimator *estimator, const struct xml *root, struct cost *cost)
{
    struct cost *known = table_get(&estimator->models, root->place.file);
    if (!known) {
        struct scope scope = {.folder = file_folder(root->place.file, &estimator->scratch)};
        known = ARENA_NEW(&estimator->scratch, struct cost, 1);
        for (int pass = 0; pass < 2; pass++) {
            scope.is_last_pass = pass == 1;
            if (estimate(estimator, &scope, root, known) < 0)
                return -1;
        }
        table_put(&estimator->models, root->place.file, known, &estimator->scratch);
    }
    *cost = *known;
    return 0;
}

static void add_attachable(struct estimator *estimator, struct scope *scope, const char *kind,
                           const char *name, struct cost cost)
{
    struct arena *scratch = &estimator->scratch;
    if (name)
        table_put(&scope->attachable, arena_format(scratch, "%s %s", kind, name),
                  arena_copy(scratch, &cost, 1, sizeof cost), scratch);
}

/* An <include> or a <model>. */
static int estimate_file(struct estimator *estimator, struct scope *scope,
                         const struct xml *element, struct cost *cost)
{
    const char *name = xml_attribute(element, "file"), *label = xml_attribute(element, "name");
    const struct xml *root = NULL;
    if (open_tree(estimator, scope->folder, name, &root) < 0 ||
        (!root && open_tree(estimator, file_folder(element->place.file, &estimator->scratch), name,
                            &root) < 0))
        return -1;
    if (!root)
        return 0;
    if (estimator->depth == MOST_FILE_DEPTH)
        return report_error(estimator->report, element->place,
                            "'%.400s' includes itself, or files are nested too deeply; the limit "
                            "is %d",
                            name, MOST_FILE_DEPTH);
    estimator->depth++;
    bool merged = xml_is(element, "include");
    int status =
        merged ? estimate(estimator, scope, root, cost) : estimate_model(estimator, root, cost);
    estimator->depth--;
    if (!merged) {
        add_attachable(estimator, scope, "model", label ? label : xml_attribute(root, "model"),
                       *cost);
        cost->dofs = 0; /* until it is attached */
    }
    return status;
}

/* A body of another model counts as that whole model. */
static struct cost attached_cost(struct estimator *estimator, const struct scope *scope,
                                 const struct xml *attach)
{
    static const char *const kinds[] = {"model", "body", "frame"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *name = xml_attribute(attach, kinds[i]);
        const struct cost *known =
            name ? table_get(&scope->attachable,
                             arena_format(&estimator->scratch, "%s %s", kinds[i], name))
                 : NULL;
        if (known)
            return *known;
    }
    return (struct cost){0};
}

static int check_cost(struct estimator *estimator, const struct xml *element, struct cost cost)
{
    bool too_many_elements =
        cost.elements > MOST_ELEMENTS || ++estimator->visits > (size_t)2 * MOST_ELEMENTS;
    if (!too_many_elements && cost.dofs <= MOST_DOFS && cost.pixels <= MOST_PIXELS)
        return 0;
    bool too_many_dofs = cost.dofs > MOST_DOFS;
    return report_error(estimator->report, element->place,
                        "this <%.100s> expands to too much; the limit is %d %s", element->name,
                        too_many_elements ? MOST_ELEMENTS
                        : too_many_dofs   ? MOST_DOFS
                                          : MOST_PIXELS,
                        too_many_elements ? "elements"
                        : too_many_dofs   ? "degrees of freedom"
                                          : "pixels");
}

static int estimate(struct estimator *estimator, struct scope *scope, const struct xml *element,
                    struct cost *cost)
{
    *cost = own_cost(element);
    if (scope->is_last_pass)
        warn_of_omissions(estimator->loader, element);
    bool names_file =
        (xml_is(element, "include") || xml_is(element, "model")) && xml_attribute(element, "file");
    if (check_sizes(estimator, element) < 0 ||
        (names_file && estimate_file(estimator, scope, element, cost) < 0))
        return -1;
    if (xml_is(element, "attach"))
        add(cost, attached_cost(estimator, scope, element), 1);
    double times = xml_is(element, "replicate") ? product_of(element, "count", 1) : 1;
    cost->elements += times - 1; /* a frame for each copy */
    for (const struct xml *child = element->first_child; child; child = child->next) {
        struct cost inner;
        if (estimate(estimator, scope, child, &inner) < 0)
            return -1;
        add(cost, inner, times);
    }
    if (xml_is(element, "body") || xml_is(element, "frame"))
        add_attachable(estimator, scope, element->name, xml_attribute(element, "name"), *cost);
    return check_cost(estimator, element, *cost);
}

int check_expansion(struct mjcf_reader *reader)
{
    struct estimator estimator = {&reader->vfs, reader->loader, .report = reader->loader->report};
    const struct xml *root = NULL;
    int status = open_tree(&estimator, "", reader->source->path, &root);
    if (root)
        status = estimate_model(&estimator, root, &(struct cost){0});
    arena_free(&estimator.scratch);
    reader->problem.error[0] = '\0'; /* some places were only tried */
    return status;
}
