/* The pose of each frame, and the link that it is attached to. Both are resolved on demand. */
#include <string.h>

#include "kernel/formats/sdf/sdf.h"
#include "shm/base/text.h"

enum { MOST_CHAINED_FRAMES = 1000 };

static const char MODEL_FRAME[] = "__model__";

static bool is_given(const char *name)
{
    return name && *name;
}

static struct frame *look_up_frame(struct sdf *sdf, struct frame *scope, const char *name)
{
    size_t length = strlen(name), ending = strlen("::") + strlen(MODEL_FRAME);
    char model[512];
    if (length > ending && length < sizeof model &&
        !strcmp(name + length - ending, "::__model__")) {
        text_copy(model, length - ending + 1, name);
        /* A file that libsdformat has flattened has a frame of this name instead. */
        struct frame *frame = sdf_look_up(sdf, scope, FRAME_MODEL, model);
        if (frame)
            return frame;
    }
    if (!strcmp(name, "world") && !sdf_look_up(sdf, scope, FRAME_LINK, name))
        return sdf->world;
    /* Since 1.7 a name is looked up only within its model; before, in enclosing ones too. */
    for (bool old = scope->version < 7;; scope = scope->owner) {
        for (enum frame_kind kind = 0; kind < FRAME_WORLD; kind++) {
            struct frame *frame = sdf_look_up(sdf, scope, kind, name);
            if (frame)
                return frame;
        }
        if (!old || !scope->owner)
            return NULL;
    }
}

struct frame *sdf_find_frame(struct sdf *sdf, struct frame *scope, const char *name,
                             struct place place)
{
    if (!strcmp(name, MODEL_FRAME))
        return scope;
    struct frame *frame = look_up_frame(sdf, scope, name);
    if (frame)
        return frame;
    struct hint hint = {.wrong = name};
    size_t skipped = strlen(scope->prefix);
    for (size_t i = scope->first; i < scope->end; i++)
        if (!strncmp(sdf->frames[i]->path, scope->prefix, skipped))
            hint_offer(&hint, sdf->frames[i]->path + skipped);
    report_keep(sdf->report, place, "'%s' has no link, joint, frame or model '%.255s'; %s",
                scope->outermost && !strcmp(scope->label, MODEL_FRAME) ? scope->outermost->label
                                                                       : scope->label,
                name, hint_text(&hint));
    return NULL;
}

/* The frame that the joint's child element `role` names. */
static struct frame *joint_end(struct sdf *sdf, struct frame *joint, const char *role)
{
    const struct xml *end = xml_child(joint->element, role);
    if (end && *end->text)
        return sdf_find_frame(sdf, joint->owner, end->text, end->place);
    report_keep(sdf->report, joint->element->place, "<joint> has no <%s>; add <%s>LINK</%s>", role,
                role, role);
    return NULL;
}

/* The frame that a model is attached to: its canonical_link, else its own first link, else the
 * first nested model that has a link, else the world. */
static struct frame *canonical_frame(struct sdf *sdf, struct frame *model)
{
    const char *name = xml_attribute(model->element, "canonical_link");
    if (is_given(name))
        return sdf_find_frame(sdf, model, name, model->element->place);
    struct frame *nested = NULL;
    for (size_t i = model->first; i < model->end; i++) {
        struct frame *frame = sdf->frames[i];
        if (frame->kind != FRAME_LINK)
            continue;
        if (frame->owner->prefix == model->prefix)
            return frame;
        while (!nested && frame->owner != model)
            frame = frame->owner;
        nested = nested ? nested : frame;
    }
    return nested ? nested : sdf->world;
}

/* What a frame is directly attached to, which is also the default reference of its <pose>. */
static struct frame *attachment_parent(struct sdf *sdf, struct frame *frame)
{
    if (frame->kind == FRAME_JOINT)
        return joint_end(sdf, frame, "child");
    const char *name = xml_attribute(frame->element, "attached_to");
    if (frame->kind == FRAME_EXPLICIT && is_given(name))
        return sdf_find_frame(sdf, frame->owner, name, frame->element->place);
    return frame->owner;
}

struct frame *sdf_attachment(struct sdf *sdf, struct frame *frame)
{
    struct frame *at = frame;
    for (int hops = 0; at->kind != FRAME_LINK && !at->attached; hops++) {
        if (hops == MOST_CHAINED_FRAMES) {
            report_keep(
                sdf->report, at->element->place,
                "'%s' is attached to itself, or through over %d frames; attach it to a link",
                at->label, MOST_CHAINED_FRAMES);
            return NULL;
        }
        at = at->kind == FRAME_MODEL ? canonical_frame(sdf, at) : attachment_parent(sdf, at);
        if (!at)
            return NULL;
    }
    frame->attached = at->kind == FRAME_LINK ? at : at->attached;
    return frame->attached;
}

struct frame *sdf_joint_link(struct sdf *sdf, struct frame *joint, const char *role)
{
    struct frame *end = joint_end(sdf, joint, role);
    return end ? sdf_attachment(sdf, end) : NULL;
}

/* Gives a <pose> in the frame `base`. It is written relative to the frame that it names in
 * `scope`, or else to `reference`. */
static int read_relative_pose(struct sdf *sdf, const struct xml *element, struct frame *scope,
                              struct frame *reference, struct frame *base, struct pose *pose)
{
    const char *name = xml_attribute(element, "relative_to"),
               *old = xml_attribute(element, "frame");
    struct pose given;
    if (!reference || gazebo_read_pose(sdf->loader, element, &given) < 0)
        return -1;
    /* Gazebo ignored the older attribute `frame`, so published files often have it wrong. */
    if (!is_given(name) && is_given(old) && strcmp(old, MODEL_FRAME) != 0 &&
        !look_up_frame(sdf, scope, old))
        loader_warn_once(sdf->loader, element->place, "there is no frame '%.255s'; ignoring it",
                         old);
    else if (is_given(name) || is_given(old))
        reference = sdf_find_frame(sdf, scope, is_given(name) ? name : old, element->place);
    if (!reference || sdf_frame_in(sdf, reference, base, pose) < 0)
        return -1;
    *pose = pose_compose(*pose, given);
    return 0;
}

/* The pose given for a model is that of its placement frame. */
static int apply_placement_frame(struct sdf *sdf, struct frame *model, struct pose *pose)
{
    const struct xml *chosen = xml_child(model->include, "placement_frame");
    const char *name = chosen ? chosen->text : xml_attribute(model->element, "placement_frame");
    if (!is_given(name))
        return 0;
    struct frame *frame =
        sdf_find_frame(sdf, model, name, (chosen ? chosen : model->element)->place);
    struct pose in_model;
    if (!frame || sdf_frame_in(sdf, frame, model, &in_model) < 0)
        return -1;
    *pose = pose_compose(*pose, pose_inverse(in_model));
    return 0;
}

static int resolve(struct sdf *sdf, struct frame *frame)
{
    if (frame->progress == RESOLVED)
        return 0;
    const struct xml *element = xml_child(frame->include, "pose");
    element = element ? element : xml_child(frame->element, "pose");
    if (frame->progress == RESOLVING || sdf->depth == MOST_CHAINED_FRAMES)
        return report_error(sdf->report, (element ? element : frame->element)->place,
                            "the pose of '%s' depends on itself, or on over %d others in a row; "
                            "give it relative to another frame",
                            frame->label, MOST_CHAINED_FRAMES);
    frame->progress = RESOLVING;
    sdf->depth++;
    struct frame *owner = frame->owner, *reference = attachment_parent(sdf, frame);
    if (read_relative_pose(sdf, element, owner, reference, owner, &frame->pose) < 0 ||
        (frame->kind == FRAME_MODEL && apply_placement_frame(sdf, frame, &frame->pose) < 0))
        return -1;
    frame->progress = RESOLVED;
    sdf->depth--;
    return 0;
}

static bool is_within(const struct frame *frame, const struct frame *scope)
{
    while (frame && frame != scope)
        frame = frame->owner;
    return frame != NULL;
}

static int pose_in_ancestor(struct sdf *sdf, struct frame *from, const struct frame *to,
                            struct pose *pose)
{
    for (*pose = POSE_IDENTITY; from != to; from = from->owner) {
        if (resolve(sdf, from) < 0)
            return -1;
        *pose = pose_compose(from->pose, *pose);
    }
    return 0;
}

int sdf_frame_in(struct sdf *sdf, struct frame *frame, struct frame *base, struct pose *pose)
{
    const struct frame *common = base;
    while (!is_within(frame, common))
        common = common->owner;
    struct pose of_frame, of_base;
    if (pose_in_ancestor(sdf, frame, common, &of_frame) < 0 ||
        pose_in_ancestor(sdf, base, common, &of_base) < 0)
        return -1;
    *pose = pose_compose(pose_inverse(of_base), of_frame);
    return 0;
}

int sdf_read_mount(struct sdf *sdf, struct frame *holder, const struct xml *element,
                   struct pose *pose)
{
    return read_relative_pose(sdf, xml_child(element, "pose"), holder->owner, holder, holder, pose);
}
