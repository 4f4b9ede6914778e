/* Lists the parts of a file and of all that it includes. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "kernel/formats/sdf/sdf.h"
#include "shm/base/text.h"

enum { MOST_NESTING = 32, MOST_PARTS = 100000, LONGEST_NAME = 255 };

static const char *const KINDS[] = {"link", "model", "frame", "joint"};

/* Gazebo ships these two models, so worlds include them without providing the files. */
static const struct {
    const char *name, *text;
} BUILT_IN_MODELS[] = {
    {"sun", "<sdf version='1.11'><light name='sun'/></sdf>"},
    {"ground_plane",
     "<sdf version='1.11'><model name='ground_plane'><static>true</static><link name='link'>"
     "<collision name='collision'><geometry><plane/></geometry>"
     "<surface><friction><ode><mu>100</mu><mu2>50</mu2></ode></friction></surface></collision>"
     "<visual name='visual'><geometry><plane/></geometry></visual></link></model></sdf>"},
};

struct included {
    const struct xml *root;
    size_t element_count;
    bool open; /* its parts are being listed */
};

static int add_children(struct sdf *sdf, struct part *owner, int depth);

static const char *key_of(struct sdf *sdf, enum part_kind kind, const char *path)
{
    return arena_format(&sdf->scratch, "%d%s", kind, path);
}

struct part *sdf_look_up(struct sdf *sdf, const struct part *scope, enum part_kind kind,
                         const char *name)
{
    char key[4 * LONGEST_NAME];
    int length = snprintf(key, sizeof key, "%d%s%s", kind, scope->prefix, name);
    return length < (int)sizeof key ? table_get(&sdf->names, key) : NULL;
}

static int version_of(struct sdf *sdf, const struct xml *root, int *version)
{
    const char *text = xml_attribute(root, "version");
    char *end = NULL;
    long minor = text && !strncmp(text, "1.", 2) ? strtol(text + 2, &end, 10) : -1;
    if (minor < 0 || minor > 99 || (*end && *end != '.'))
        return report_error(sdf->report, root->place,
                            "<%s> has no version that is known; give version=\"1.4\" to \"1.11\"",
                            root->name);
    if (minor < 2)
        return report_error(sdf->report, root->place,
                            "SDF %s is too old; convert it with `gz sdf -p`", text);
    if (minor < 4 || minor > 11)
        loader_warn_once(sdf->loader, root->place, "reading SDF %s as if it were %s", text,
                         minor < 4 ? "1.4" : "1.11");
    *version = (int)minor;
    return 0;
}

static int read_switch(struct sdf *sdf, const struct xml *element, const char *name, bool *value)
{
    return xml_bool(xml_child(element, name), NULL, value, sdf->report);
}

static int read_static(struct sdf *sdf, struct part *part, bool merged)
{
    bool own = false;
    if (part->kind == PART_LINK && read_switch(sdf, part->element, "kinematic", &own) < 0)
        return -1;
    if (part->kind == PART_MODEL && (read_switch(sdf, part->element, "static", &own) < 0 ||
                                     read_switch(sdf, part->include, "static", &own) < 0))
        return -1;
    /* Before 1.7 a model included in another was flattened into it, and lost its <static>. */
    bool flattened = merged || (part->include && part->top != part && part->owner->version < 7);
    part->is_static = part->owner->is_static || (own && !flattened);
    return 0;
}

/* Worlds often include one model twice under its own name, and Gazebo lets them. */
static const char *rename_if_taken(struct sdf *sdf, struct part *part, const char *name)
{
    const char *unused = name;
    for (size_t i = 1; sdf_look_up(sdf, sdf->world, PART_MODEL, unused); i++)
        unused = arena_format(&sdf->scratch, "%s_%zu", name, i < 10 ? i : sdf->part_count + i);
    if (unused != name)
        loader_warn_once(sdf->loader, (part->include ? part->include : part->element)->place,
                         "there is already a model '%.255s'; calling this one '%.255s'", name,
                         unused);
    return unused;
}

static int name_part(struct sdf *sdf, struct part *part)
{
    const struct xml *renamed = xml_child(part->include, "name");
    struct place place = (part->include ? part->include : part->element)->place;
    bool is_renamed = renamed && *renamed->text;
    if (!is_renamed && xml_require(part->element, "name", sdf->report) < 0)
        return -1;
    const char *name = is_renamed ? renamed->text : xml_attribute(part->element, "name");
    if (part->top == part)
        name = rename_if_taken(sdf, part, name);
    char *path = arena_format(&sdf->scratch, "%s%.*s", part->owner->prefix, LONGEST_NAME + 1, name);
    size_t outer = part->top && part->top != part ? strlen(part->top->prefix) : 0;
    /* A saved world keeps here the names that SDF forbids. */
    const char *original = is_renamed ? NULL : xml_attribute(part->element, "yoke:name");
    part->path = path;
    part->label = original ? original : path + outer;

    char printable[LONGEST_NAME + 1];
    text_copy(printable, sizeof printable, part->label);
    text_make_printable(printable);
    if (!*printable || strcmp(printable, part->label) != 0 || strlen(path + outer) > LONGEST_NAME)
        return report_error(sdf->report, place,
                            "'%s' cannot name a %s; use 1 to %d bytes of printable UTF-8",
                            printable, KINDS[part->kind], LONGEST_NAME);
    const char *key = key_of(sdf, part->kind, path);
    const struct part *earlier = table_get(&sdf->names, key);
    if (earlier)
        return report_error(sdf->report, place,
                            "there is already a %s '%s', at %s:%d; rename one of them",
                            KINDS[part->kind], part->label, earlier->element->place.file,
                            earlier->element->place.line);
    table_put(&sdf->names, key, part, &sdf->scratch);
    return 0;
}

static int add_part(struct sdf *sdf, struct part given, bool merged, int depth)
{
    struct place place = (given.include ? given.include : given.element)->place;
    if (sdf->part_count == MOST_PARTS)
        return report_error(sdf->report, place,
                            "there are too many models, links, joints and frames; the limit is %d",
                            MOST_PARTS);
    if (depth > MOST_NESTING)
        return report_error(sdf->report, place, "models are nested too deeply; the limit is %d",
                            MOST_NESTING);
    struct part *part = arena_copy(&sdf->scratch, &given, 1, sizeof given);
    part->top = part->owner->top;
    if (!part->top && part->kind == PART_MODEL && !merged)
        part->top = part;
    if (!part->top && part->kind == PART_LINK)
        return report_error(sdf->report, place, "this <link> is in a world; put it in a <model>");
    part->index = NONE;
    part->path = part->label = "__model__";
    *ARENA_APPEND(&sdf->scratch, sdf->parts, sdf->part_count) = part;
    if ((!merged && name_part(sdf, part) < 0) || read_static(sdf, part, merged) < 0)
        return -1;
    if (part->kind != PART_MODEL)
        return 0;
    part->prefix = merged ? part->owner->prefix : arena_format(&sdf->scratch, "%s::", part->path);
    part->first = part->end = sdf->part_count;
    return xml_is(part->element, "robot") ? 0 : add_children(sdf, part, depth + 1);
}

static size_t count_elements(const struct xml *element)
{
    size_t count = 1 + element->attribute_count;
    for (const struct xml *child = element->first_child; child; child = child->next)
        count += count_elements(child);
    return count;
}

static const char *built_in_model(const char *uri)
{
    char name[32];
    text_copy(name, sizeof name, basename(uri));
    for (size_t i = 0; i < COUNT_OF(BUILT_IN_MODELS); i++)
        if (!strcasecmp(name, BUILT_IN_MODELS[i].name))
            return BUILT_IN_MODELS[i].text;
    bool spaced = !strcasecmp(name, "ground plane") || !strcasecmp(name, "ground%20plane");
    return spaced ? BUILT_IN_MODELS[1].text : NULL;
}

static struct included *open_include(struct sdf *sdf, const struct xml *uri)
{
    const char *path = sdf_find_include(sdf->loader, uri);
    const char *built_in = path ? NULL : built_in_model(uri->text);
    if (!path && !built_in)
        return NULL;
    sdf->report->error[0] = '\0';
    const char *key = path ? loader_real_path(sdf->loader, path) : built_in;
    struct included *file = table_get(&sdf->files, key);
    if (path)
        loader_note_file(sdf->loader, path);
    if (file)
        return file;
    file = ARENA_NEW(&sdf->scratch, struct included, 1);
    if (path ? loader_read_xml(sdf->loader, path, uri->place, &file->root, &sdf->scratch) < 0
             : xml_parse(uri->place.file, built_in, strlen(built_in), &XML_MODEL_FORMAT,
                         &file->root, &sdf->scratch, sdf->report) < 0)
        return NULL;
    file->element_count = count_elements(file->root);
    sdf_check_schema(sdf, file->root);
    table_put(&sdf->files, key, file, &sdf->scratch);
    return file;
}

/* Leaves the element NULL for a light or an actor. */
static int pick_model(struct sdf *sdf, const struct xml *root, bool merged, struct part *part)
{
    if (xml_is(root, "robot") && (part->owner->top || merged))
        return report_error(sdf->report, part->include->place,
                            "a URDF file can be included in a world only; convert it with "
                            "`gz sdf -p` to make it part of a model");
    if (xml_is(root, "robot")) {
        part->element = root;
        return 0;
    }
    part->element = xml_child(root, "model");
    if (!part->element && !xml_child(root, "light") && !xml_child(root, "actor"))
        return report_error(sdf->report, part->include->place,
                            "'%s' holds no <model>; include a file that does", root->place.file);
    return version_of(sdf, root, &part->version);
}

static int add_include(struct sdf *sdf, struct part *owner, const struct xml *include, int depth)
{
    const struct xml *uri = xml_child(include, "uri");
    bool merged = false;
    if (!uri || !*uri->text)
        return report_error(sdf->report, include->place,
                            "<include> has no <uri>; add <uri>model://NAME</uri>");
    struct included *file = open_include(sdf, uri);
    if (!file || xml_bool(include, "merge", &merged, sdf->report) < 0)
        return -1;
    if (file->open)
        return report_error(sdf->report, uri->place,
                            "'%.400s' includes itself; take this <include> out", uri->text);
    struct part part = {.kind = PART_MODEL, .include = include, .owner = owner};
    if (pick_model(sdf, file->root, merged, &part) < 0)
        return -1;
    if (part.element)
        part.element = sdf_override(sdf, part.element, include);
    sdf->element_count += file->element_count;
    if (sdf->element_count > SDF_MOST_ELEMENTS)
        return report_error(sdf->report, uri->place,
                            "includes expand to too much; the limit is %d elements",
                            SDF_MOST_ELEMENTS);
    file->open = true;
    int status = part.element ? add_part(sdf, part, merged, depth) : 0;
    file->open = false;
    return status;
}

static int add_child(struct sdf *sdf, struct part *owner, const struct xml *child, int depth)
{
    if (xml_is(child, "include"))
        return add_include(sdf, owner, child, depth);
    for (enum part_kind kind = 0; kind < COUNT_OF(KINDS); kind++) {
        struct part part = {
            .kind = kind, .element = child, .version = owner->version, .owner = owner};
        if (xml_is(child, KINDS[kind]))
            return add_part(sdf, part, false, depth);
    }
    return 0;
}

static int add_children(struct sdf *sdf, struct part *owner, int depth)
{
    for (const struct xml *child = owner->element->first_child; child; child = child->next)
        if (add_child(sdf, owner, child, depth) < 0)
            return -1;
    owner->end = sdf->part_count;
    return 0;
}

int sdf_list_parts(struct sdf *sdf, const struct xml *root)
{
    struct part *world = sdf->world = ARENA_NEW(&sdf->scratch, struct part, 1);
    *world = (struct part){.kind = PART_WORLD,
                           .element = xml_child(root, "world"),
                           .path = "world",
                           .label = "world",
                           .prefix = "",
                           .attached = world};
    if (version_of(sdf, root, &world->version) < 0)
        return -1;
    sdf_check_schema(sdf, root);
    if (world->element)
        return add_children(sdf, world, 1);
    const struct xml *model = xml_child(root, xml_child(root, "model") ? "model" : "include");
    if (model && add_child(sdf, world, model, 1) < 0)
        return -1;
    world->end = sdf->part_count;
    if (sdf->part_count == 0)
        return report_error(sdf->report, root->place,
                            "there is nothing to simulate; <%s> needs a <model> or a <world>",
                            root->name);
    return 0;
}
