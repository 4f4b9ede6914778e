/* Works out how large an MJCF model will be before MuJoCo reads it, since MuJoCo sets no bound on
 * what a few lines may ask for. Whatever else is wrong with a file is left for MuJoCo to say. */
#include <ctype.h>
#include <string.h>

#include "kernel/formats/common/file.h"
#include "kernel/formats/mjcf/reader.h"
#include "proto/xml/xml.h"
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

struct bulk {
    double elements, freedoms, pixels;
};

struct survey {
    struct mjcf_vfs *vfs;
    struct report *report;
    struct arena scratch;
    struct table trees, models; /* by path */
    size_t visits;
    int depth;
};

/* A model's own file with those that it includes. */
struct scope {
    const char *folder;
    struct table parts; /* what <attach> may name, by "model NAME", "body NAME" or "frame NAME" */
};

static int weigh(struct survey *survey, struct scope *scope, const struct xml *element,
                 struct bulk *bulk);

static void add(struct bulk *sum, struct bulk more, double times)
{
    sum->elements += times * more.elements;
    sum->freedoms += times * more.freedoms;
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

static int check_sizes(const struct survey *survey, const struct xml *element)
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
            return report_error(survey->report, element->place,
                                "<%s> %s is '%.100s'; the limit is %.0f", element->name,
                                SIZES[i].attribute, text, SIZES[i].most);
    }
    return 0;
}

/* What the element makes, apart from its children and the files that it names. */
static struct bulk own_bulk(const struct xml *element)
{
    struct bulk bulk = {.elements = 1};
    if (xml_is(element, "freejoint") || xml_attribute_is(element, "type", "free")) {
        bulk.freedoms = 6;
    } else if (xml_is(element, "joint")) {
        bulk.freedoms = xml_attribute_is(element, "type", "ball") ? 3 : 1;
    } else if (xml_is(element, "composite") || xml_is(element, "flexcomp")) {
        /* A point is a body with three joints, unless it only follows others. */
        bool own_bodies = !xml_attribute_is(element, "rigid", "true") &&
                          !xml_attribute_is(element, "dof", "trilinear") &&
                          !xml_attribute_is(element, "dof", "quadratic");
        double points = product_of(element, "count", 1);
        bulk.elements = points * (own_bodies ? 4 : 1);
        bulk.freedoms = 3 * (own_bodies ? points : product_of(element, "cellcount", 1));
    } else if (xml_is(element, "texture")) {
        double width = product_of(element, "width", 0);
        bulk.pixels =
            width * (xml_attribute_is(element, "type", "2d") ? product_of(element, "height", 0)
                                                             : 6 * width);
    }
    return bulk;
}

/* Leaves `*root` alone if there is no such XML file. */
static int open_tree(struct survey *survey, const char *folder, const char *name,
                     const struct xml **root)
{
    struct arena *scratch = &survey->scratch;
    const char *path = file_absolute_path(
        name[0] == '/' ? name : arena_format(scratch, "%s/%s", folder, name), scratch);
    const struct xml *tree = table_get(&survey->trees, path);
    const struct mjcf_file *file = tree ? NULL : mjcf_vfs_find(survey->vfs, path);
    if (file && file->is_xml) {
        if (xml_parse(file->name, file->bytes, file->size, &XML_MODEL_FORMAT, &tree, scratch,
                      survey->report) < 0)
            return -1;
        table_put(&survey->trees, path, arena_copy(scratch, tree, 1, sizeof *tree), scratch);
    }
    *root = tree ? tree : *root;
    return 0;
}

/* The first pass only finds the parts, which may come after what attaches them. */
static int weigh_model(struct survey *survey, const struct xml *root, struct bulk *bulk)
{
    struct bulk *known = table_get(&survey->models, root->place.file);
    if (!known) {
        struct scope scope = {.folder = file_folder(root->place.file, &survey->scratch)};
        known = ARENA_NEW(&survey->scratch, struct bulk, 1);
        for (int pass = 0; pass < 2; pass++)
            if (weigh(survey, &scope, root, known) < 0)
                return -1;
        table_put(&survey->models, root->place.file, known, &survey->scratch);
    }
    *bulk = *known;
    return 0;
}

static void name_part(struct survey *survey, struct scope *scope, const char *kind,
                      const char *name, struct bulk bulk)
{
    struct arena *scratch = &survey->scratch;
    if (name)
        table_put(&scope->parts, arena_format(scratch, "%s %s", kind, name),
                  arena_copy(scratch, &bulk, 1, sizeof bulk), scratch);
}

/* An <include> or a <model>. */
static int weigh_file(struct survey *survey, struct scope *scope, const struct xml *element,
                      struct bulk *bulk)
{
    const char *name = xml_attribute(element, "file"), *label = xml_attribute(element, "name");
    const struct xml *root = NULL;
    if (open_tree(survey, scope->folder, name, &root) < 0 ||
        (!root &&
         open_tree(survey, file_folder(element->place.file, &survey->scratch), name, &root) < 0))
        return -1;
    if (!root)
        return 0;
    if (survey->depth == MOST_FILE_DEPTH)
        return report_error(survey->report, element->place,
                            "'%.400s' includes itself, or files are nested too deeply; the limit "
                            "is %d",
                            name, MOST_FILE_DEPTH);
    survey->depth++;
    bool merged = xml_is(element, "include");
    int status = merged ? weigh(survey, scope, root, bulk) : weigh_model(survey, root, bulk);
    survey->depth--;
    if (!merged) {
        name_part(survey, scope, "model", label ? label : xml_attribute(root, "model"), *bulk);
        bulk->freedoms = 0; /* until it is attached */
    }
    return status;
}

/* A part of another model counts as the whole of that. */
static struct bulk attached_bulk(struct survey *survey, const struct scope *scope,
                                 const struct xml *attach)
{
    static const char *const kinds[] = {"model", "body", "frame"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *name = xml_attribute(attach, kinds[i]);
        const struct bulk *part =
            name ? table_get(&scope->parts, arena_format(&survey->scratch, "%s %s", kinds[i], name))
                 : NULL;
        if (part)
            return *part;
    }
    return (struct bulk){0};
}

static int check_bulk(struct survey *survey, const struct xml *element, struct bulk bulk)
{
    bool crowded = bulk.elements > MOST_ELEMENTS || ++survey->visits > (size_t)2 * MOST_ELEMENTS;
    if (!crowded && bulk.freedoms <= MOST_DOFS && bulk.pixels <= MOST_PIXELS)
        return 0;
    bool mobile = bulk.freedoms > MOST_DOFS;
    return report_error(survey->report, element->place,
                        "this <%.100s> expands to too much; the limit is %d %s", element->name,
                        crowded  ? MOST_ELEMENTS
                        : mobile ? MOST_DOFS
                                 : MOST_PIXELS,
                        crowded  ? "elements"
                        : mobile ? "degrees of freedom"
                                 : "pixels");
}

static int weigh(struct survey *survey, struct scope *scope, const struct xml *element,
                 struct bulk *bulk)
{
    *bulk = own_bulk(element);
    bool names_file =
        (xml_is(element, "include") || xml_is(element, "model")) && xml_attribute(element, "file");
    if (check_sizes(survey, element) < 0 ||
        (names_file && weigh_file(survey, scope, element, bulk) < 0))
        return -1;
    if (xml_is(element, "attach"))
        add(bulk, attached_bulk(survey, scope, element), 1);
    double times = xml_is(element, "replicate") ? product_of(element, "count", 1) : 1;
    bulk->elements += times - 1; /* a frame for each copy */
    for (const struct xml *child = element->first_child; child; child = child->next) {
        struct bulk inner;
        if (weigh(survey, scope, child, &inner) < 0)
            return -1;
        add(bulk, inner, times);
    }
    if (xml_is(element, "body") || xml_is(element, "frame"))
        name_part(survey, scope, element->name, xml_attribute(element, "name"), *bulk);
    return check_bulk(survey, element, *bulk);
}

int check_expansion(struct mjcf_reader *reader)
{
    struct survey survey = {.vfs = &reader->vfs, .report = reader->loader->report};
    const struct xml *root = NULL;
    int status = open_tree(&survey, "", reader->source->path, &root);
    if (root)
        status = weigh_model(&survey, root, &(struct bulk){0});
    arena_free(&survey.scratch);
    reader->problem.error[0] = '\0'; /* some places were only tried */
    return status;
}
