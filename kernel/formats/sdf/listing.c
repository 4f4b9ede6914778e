/* Lists the frames of a file and of all that it includes. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "kernel/formats/sdf/sdf.h"

enum { MOST_NESTING = 32, MOST_FRAMES = 100000 };

static const char *const KINDS[] = {"link", "model", "frame", "joint"};

/* Gazebo ships these two models, so worlds include them without providing the files. */
static const char SUN[] = "<sdf version='1.11'><light name='sun'/></sdf>";
static const char GROUND_PLANE[] =
    "<sdf version='1.11'><model name='ground_plane'><static>true</static><link name='link'>"
    "<collision name='collision'><geometry><plane/></geometry>"
    "<surface><friction><ode><mu>100</mu><mu2>50</mu2></ode></friction></surface></collision>"
    "<visual name='visual'><geometry><plane/></geometry></visual></link></model></sdf>";

struct included {
    const struct xml *root;
    size_t element_count;
    bool open;    /* its frames are being listed */
    bool checked; /* against the schema */
};

static int add_children(struct sdf *sdf, struct frame *owner, int depth);

struct frame *sdf_look_up(struct sdf *sdf, const struct frame *scope, enum frame_kind kind,
                          const char *name)
{
    char key[4 * MOST_NAME_BYTES];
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

static int read_static(struct sdf *sdf, struct frame *frame, bool merged)
{
    bool own = false;
    if (frame->kind == FRAME_LINK && sdf_switch(sdf, frame->element, "kinematic", &own) < 0)
        return -1;
    if (frame->kind == FRAME_MODEL && (sdf_switch(sdf, frame->element, "static", &own) < 0 ||
                                       sdf_switch(sdf, frame->include, "static", &own) < 0))
        return -1;
    /* Before 1.7 a model included in another was flattened into it, and lost its <static>. */
    bool flattened =
        merged || (frame->include && frame->outermost != frame && frame->owner->version < 7);
    frame->is_static = frame->owner->is_static || (own && !flattened);
    return 0;
}

/* Worlds often include one model twice under its own name, and Gazebo lets them. */
static const char *rename_if_taken(struct sdf *sdf, struct frame *frame, const char *name)
{
    const char *unused = name;
    for (size_t i = 1; sdf_look_up(sdf, sdf->world, FRAME_MODEL, unused); i++)
        unused = arena_format(&sdf->scratch, "%s_%zu", name, i < 10 ? i : sdf->frame_count + i);
    if (unused != name)
        loader_warn_once(sdf->loader, frame->place,
                         "there is already a model '%.255s'; calling this one '%.255s'", name,
                         unused);
    return unused;
}

static int name_frame(struct sdf *sdf, struct frame *frame)
{
    const char *renamed = xml_text(frame->include, "name", "");
    const char *name = *renamed ? renamed : xml_require(frame->element, "name", sdf->report);
    if (!name)
        return -1;
    if (frame->outermost == frame)
        name = rename_if_taken(sdf, frame, name);
    char *path =
        arena_format(&sdf->scratch, "%s%.*s", frame->owner->prefix, MOST_NAME_BYTES + 1, name);
    size_t outer =
        frame->outermost && frame->outermost != frame ? strlen(frame->outermost->prefix) : 0;
    /* A saved world keeps here the names that SDF forbids. */
    const char *original = *renamed ? NULL : xml_attribute(frame->element, "yoke:name");
    frame->path = path;
    frame->label = original ? original : path + outer;

    if (name_check(frame->label, KINDS[frame->kind], frame->place, sdf->report) < 0 ||
        name_check(path + outer, KINDS[frame->kind], frame->place, sdf->report) < 0)
        return -1;
    const char *key = arena_format(&sdf->scratch, "%d%s", frame->kind, path);
    const struct frame *earlier = table_get(&sdf->names, key);
    if (earlier)
        return report_error(sdf->report, frame->place,
                            "there is already a %s '%s', at %s:%d; rename one of them",
                            KINDS[frame->kind], frame->label, earlier->element->place.file,
                            earlier->element->place.line);
    table_put(&sdf->names, key, frame, &sdf->scratch);
    return 0;
}

static int add_frame(struct sdf *sdf, struct frame given, bool merged, int depth)
{
    struct place place = given.place = (given.include ? given.include : given.element)->place;
    if (sdf->frame_count == MOST_FRAMES)
        return report_error(sdf->report, place,
                            "there are too many models, links, joints and frames; the limit is %d",
                            MOST_FRAMES);
    if (depth > MOST_NESTING)
        return report_error(sdf->report, place, "models are nested too deeply; the limit is %d",
                            MOST_NESTING);
    struct frame *frame = arena_copy(&sdf->scratch, &given, 1, sizeof given);
    frame->outermost = frame->owner->outermost;
    if (!frame->outermost && frame->kind == FRAME_MODEL && !merged)
        frame->outermost = frame;
    if (!frame->outermost && frame->kind == FRAME_LINK)
        return report_error(sdf->report, place, "this <link> is in a world; put it in a <model>");
    frame->index = NONE;
    frame->path = frame->label = "__model__";
    *ARENA_APPEND(&sdf->scratch, sdf->frames, sdf->frame_count) = frame;
    if ((!merged && name_frame(sdf, frame) < 0) || read_static(sdf, frame, merged) < 0)
        return -1;
    if (frame->kind != FRAME_MODEL)
        return 0;
    frame->prefix =
        merged ? frame->owner->prefix : arena_format(&sdf->scratch, "%s::", frame->path);
    frame->first = frame->end = sdf->frame_count;
    return xml_is(frame->element, "robot") ? 0 : add_children(sdf, frame, depth + 1);
}

static size_t count_elements(const struct xml *element)
{
    size_t count = 1 + element->attribute_count;
    for (const struct xml *child = element->first_child; child; child = child->next)
        count += count_elements(child);
    return count;
}

static const char *built_in_model(const char *name)
{
    if (!strcasecmp(name, "ground_plane") || !strcasecmp(name, "ground plane") ||
        !strcasecmp(name, "ground%20plane"))
        return GROUND_PLANE;
    return strcasecmp(name, "sun") ? NULL : SUN;
}

static struct included *open_include(struct sdf *sdf, const struct xml *uri)
{
    const char *path = sdf_find_file(sdf->loader, uri->text, uri->place, URI_INCLUDED);
    const char *built_in = path ? NULL : built_in_model(basename(uri->text));
    if (!path && !built_in)
        return NULL;
    sdf->report->error[0] = '\0';
    const char *key = path ? loader_absolute_path(sdf->loader, path) : built_in;
    struct included *file = table_get(&sdf->files, key);
    if (file)
        return file;
    file = ARENA_NEW(&sdf->scratch, struct included, 1);
    if (path ? loader_read_xml(sdf->loader, path, uri->place, &file->root, &sdf->scratch) < 0
             : xml_parse(uri->place.file, built_in, strlen(built_in), &XML_MODEL_FORMAT,
                         &file->root, &sdf->scratch, sdf->report) < 0)
        return NULL;
    file->element_count = count_elements(file->root);
    file->checked = !path;
    table_put(&sdf->files, key, file, &sdf->scratch);
    return file;
}

/* Leaves the element NULL for a light or an actor. */
static int pick_model(struct sdf *sdf, const struct xml *root, bool merged, struct frame *frame)
{
    bool is_urdf = xml_is(root, "robot");
    if (is_urdf && (frame->owner->outermost || merged))
        return report_error(sdf->report, frame->include->place,
                            "a URDF file can be included in a world only; convert it with "
                            "`gz sdf -p` to make it part of a model");
    frame->element = is_urdf ? root : xml_child(root, "model");
    if (!is_urdf && !frame->element && !xml_child(root, "light") && !xml_child(root, "actor"))
        return report_error(sdf->report, frame->include->place,
                            "'%s' holds no <model>; include a file that does", root->place.file);
    return is_urdf ? 0 : version_of(sdf, root, &frame->version);
}

static int add_include(struct sdf *sdf, struct frame *owner, const struct xml *include, int depth)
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
    struct frame frame = {.kind = FRAME_MODEL, .include = include, .owner = owner};
    if (pick_model(sdf, file->root, merged, &frame) < 0)
        return -1;
    const struct xml *original = frame.element;
    if (original)
        frame.element = sdf_override(sdf, original, include);
    if (frame.element != original || !file->checked)
        sdf_check_schema(sdf, frame.element != original ? frame.element : file->root);
    file->checked |= frame.element == original;
    sdf->element_count += file->element_count;
    if (sdf->element_count > SDF_MOST_ELEMENTS)
        return report_error(sdf->report, uri->place,
                            "includes expand to too much; the limit is %d elements",
                            SDF_MOST_ELEMENTS);
    file->open = true;
    int status = frame.element ? add_frame(sdf, frame, merged, depth) : 0;
    file->open = false;
    return status;
}

static int add_child(struct sdf *sdf, struct frame *owner, const struct xml *child, int depth)
{
    if (xml_is(child, "include"))
        return add_include(sdf, owner, child, depth);
    for (enum frame_kind kind = 0; kind < COUNT_OF(KINDS); kind++) {
        struct frame frame = {
            .kind = kind, .element = child, .version = owner->version, .owner = owner};
        if (xml_is(child, KINDS[kind]))
            return add_frame(sdf, frame, false, depth);
    }
    return 0;
}

static int add_children(struct sdf *sdf, struct frame *owner, int depth)
{
    for (const struct xml *child = owner->element->first_child; child; child = child->next)
        if (add_child(sdf, owner, child, depth) < 0)
            return -1;
    owner->end = sdf->frame_count;
    return 0;
}

int sdf_list_frames(struct sdf *sdf, const struct xml *root)
{
    struct frame *world = sdf->world = ARENA_NEW(&sdf->scratch, struct frame, 1);
    *world = (struct frame){.kind = FRAME_WORLD,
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
    world->end = sdf->frame_count;
    if (sdf->frame_count == 0)
        return report_error(sdf->report, root->place,
                            "there is nothing to simulate; <%s> needs a <model> or a <world>",
                            root->name);
    return 0;
}
