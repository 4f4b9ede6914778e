/* What ties a model's links together besides its tree: leaders, welds, and the rule that links next
 * to each other never collide. */
#include <string.h>

#include "kernel/engine/mujoco/builder.h"

static mjsEquality *add_equality(struct builder *builder, mjtEq type, mjsElement *first,
                                 mjsElement *second)
{
    mjsEquality *equality = mjs_addEquality(builder->spec, NULL);
    equality->type = type;
    equality->objtype = first->elemtype;
    mjs_setString(equality->name1, name_of(first));
    mjs_setString(equality->name2, name_of(second));
    return equality;
}

static void add_follower(struct builder *builder, size_t model, size_t index)
{
    const struct axis *axis = &builder->world->models[model].axes[index];
    mjsJoint **joints = builder->parts[model].joints;
    mjsEquality *equality =
        add_equality(builder, mjEQ_JOINT, joints[index]->element, joints[axis->leader]->element);
    memset(equality->data, 0, sizeof equality->data);
    equality->data[0] = axis->offset;
    equality->data[1] = axis->multiplier;
    stiffen(builder, equality->solref, equality->solimp, 0.999);
}

/* The topmost of the links that move as one with this. */
static size_t rigid_top(const struct model *model, size_t link)
{
    while (model->links[link].joint != NONE && !model->joints[model->links[link].joint].axis_count)
        link = model->joints[model->links[link].joint].parent;
    return link;
}

static bool is_solid_part_of(const struct model *model, size_t link, size_t top)
{
    return model->links[link].collision_count && rigid_top(model, link) == top;
}

/* Keeps two links, and those fixed to either, from colliding. */
static void exclude(struct builder *builder, size_t model, size_t link, size_t other_model,
                    size_t other_link)
{
    const struct model *first = &builder->world->models[model];
    const struct model *second = &builder->world->models[other_model];
    size_t top = rigid_top(first, link), other_top = rigid_top(second, other_link);
    if (first == second && (!first->self_collide || top == other_top))
        return;
    for (size_t a = 0; a < first->link_count; a++) {
        if (!is_solid_part_of(first, a, top))
            continue;
        for (size_t b = 0; b < second->link_count; b++) {
            if (!is_solid_part_of(second, b, other_top))
                continue;
            mjsExclude *pair = mjs_addExclude(builder->spec);
            mjs_setString(pair->bodyname1, name_of(builder->parts[model].bodies[a]->element));
            mjs_setString(pair->bodyname2, name_of(builder->parts[other_model].bodies[b]->element));
        }
    }
}

static mjsElement *add_site(mjsBody *body, struct pose pose, const char *name)
{
    mjsSite *site = mjs_addSite(body, NULL);
    set_name(site->element, name);
    vec3_store(site->pos, pose.position);
    quat_store(site->quat, pose.rotation);
    return site->element;
}

static bool is_static(const struct model *model, size_t link)
{
    return model->base != BASE_FREE && rigid_top(model, link) == model->order[0];
}

static int add_weld(struct builder *builder, size_t index, size_t number)
{
    const struct world *world = builder->world;
    const struct model *model = &world->models[index];
    const struct weld *weld = &model->welds[number];
    size_t other = weld->other_model ? 0 : index;
    while (weld->other_model && other < world->model_count &&
           strcmp(world->models[other].name, weld->other_model) != 0)
        other++;
    if (other == world->model_count)
        return report_error(builder->engine->report, model->place,
                            "'%s' is welded to '%s', which is not in the world", model->name,
                            weld->other_model);
    if (is_static(model, weld->link) && is_static(&world->models[other], weld->other_link))
        return 0;
    mjsEquality *equality =
        add_equality(builder, mjEQ_WELD,
                     add_site(builder->parts[index].bodies[weld->link], weld->pose,
                              arena_format(&builder->scratch, "weld %zu.%zu", index, number)),
                     add_site(builder->parts[other].bodies[weld->other_link], POSE_IDENTITY,
                              arena_format(&builder->scratch, "welded %zu.%zu", index, number)));
    equality->data[10] = 1; /* a radian counts as a metre */
    equality->solref[0] = 2 * world->step_size;
    equality->solimp[0] = equality->solimp[1] = mjMAXIMP;
    exclude(builder, index, weld->link, other, weld->other_link);
    size_t joint = model->links[weld->link].joint;
    if (weld->twins && joint != NONE && model->joints[joint].axis_count)
        exclude(builder, index, model->joints[joint].parent, other, weld->other_link);
    return 0;
}

int add_ties(struct builder *builder, size_t index)
{
    const struct model *model = &builder->world->models[index];
    for (size_t i = 0; i < model->axis_count; i++)
        if (model->axes[i].leader != NONE)
            add_follower(builder, index, i);
    for (size_t i = 0; i < model->weld_count; i++)
        if (add_weld(builder, index, i) < 0)
            return -1;
    /* MuJoCo itself lets a fixed base collide with its neighbours, and a loose link with any. */
    for (size_t i = 0; i < model->joint_count && !model->native; i++) {
        const struct joint *joint = &model->joints[i];
        if (joint->axis_count &&
            ((model->base == BASE_FIXED && is_static(model, joint->parent)) ||
             builder->parts[index].joints[joint->first_axis]->type == mjJNT_FREE))
            exclude(builder, index, joint->parent, index, joint->child);
    }
    return 0;
}
