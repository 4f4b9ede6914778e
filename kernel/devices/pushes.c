#include "kernel/devices/pushes.h"

#include <string.h>

/* A prescribed base that would have to go faster than this, in m/s, is put there instead. */
#define FASTEST_TRAVEL 1000

void load_add(struct exchange *exchange, size_t model, size_t link, struct screw wrench)
{
    struct load *load = exchange->loads, *end = load + exchange->load_count;
    while (load < end && (load->model != model || load->link != link))
        load++;
    if (load == end)
        exchange->loads[exchange->load_count++] = (struct load){model, link, wrench};
    else
        load->wrench = screw_add(load->wrench, wrench, 1);
}

struct quat reference_axes(const struct model *model, const struct link_state *links, size_t link,
                           yoke_reference reference)
{
    size_t parent = model_shown_parent(model, link);
    if (reference == YOKE_IN_LINK)
        return links[link].pose.rotation;
    return reference == YOKE_IN_PARENT && parent != NONE ? links[parent].pose.rotation
                                                         : QUAT_IDENTITY;
}

size_t pushes_apply(const struct stepping *stepping, struct push *pushes, size_t count)
{
    const struct link_state *links = stepping->state->links;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct push push = pushes[i];
        if (push.link == NONE) {
            stepping->drives[push.axis].effort += push.wrench.linear.x;
        } else {
            struct screw wrench = screw_rotate(
                reference_axes(stepping->model, links, push.link, push.reference), push.wrench);
            struct vec3 lever = quat_rotate(links[push.link].pose.rotation, push.point);
            wrench.angular = vec3_add(wrench.angular, vec3_cross(lever, wrench.linear));
            load_add(stepping->exchange, stepping->index, push.link, wrench);
        }
        push.steps_left -= stepping->advance;
        if (push.steps_left > 0)
            pushes[kept++] = push;
    }
    return kept;
}

static void rotor_apply(const struct stepping *stepping, const struct rotor *rotor,
                        struct motor_state *motor, double target)
{
    const struct axis *axis = &stepping->model->axes[rotor->axis];
    const struct joint *joint = &stepping->model->joints[axis->joint];
    const struct link_state *link = &stepping->state->links[joint->child];
    double lag = target > motor->rotor_speed ? rotor->rise_time : rotor->fall_time;
    double speed = motor->rotor_speed;
    if (stepping->advance)
        speed = motor->rotor_speed =
            target + (speed - target) * (lag > 0 ? exp(-stepping->step_size / lag) : 0);
    if (isnan(motor->commanded))
        stepping->drives[rotor->axis].effort +=
            motor->damping * rotor->sense * speed / fmax(rotor->slowdown, 1);
    struct vec3 up =
        quat_rotate(quat_multiply(link->pose.rotation, joint->in_child.rotation), axis->direction);
    struct vec3 across =
        vec3_sub(link->twist.linear, vec3_scale(up, vec3_dot(link->twist.linear, up)));
    double thrust = rotor->thrust * speed * speed;
    struct vec3 force = vec3_sub(vec3_scale(up, thrust), vec3_scale(across, rotor->drag * speed));
    struct vec3 hub = quat_rotate(link->pose.rotation, joint->in_child.position);
    load_add(stepping->exchange, stepping->index, joint->child,
             (struct screw){force, vec3_cross(hub, force)});
    load_add(
        stepping->exchange, stepping->index, joint->parent,
        (struct screw){.angular = vec3_scale(up, -rotor->sense * rotor->torque_ratio * thrust)});
}

void rotors_apply(const struct stepping *stepping, struct motor_state *motors)
{
    for (size_t i = 0; i < stepping->model->rotor_count; i++) {
        const struct rotor *rotor = &stepping->model->rotors[i];
        const struct motor *motor = &stepping->object->motors[rotor->axis];
        if (motor->mode == YOKE_ROTOR && motor->control != NONE)
            rotor_apply(stepping, rotor, &motors[rotor->axis],
                        clamp(stepping->controls[motor->control], 0, rotor->max_speed));
    }
}

void course_steer(const struct stepping *stepping, struct course *kept)
{
    const double *controls = stepping->controls + stepping->object->base_control;
    struct pose now = stepping->state->links[stepping->model->order[0]].pose;
    struct course course = *kept;
    bool changed = false;
    for (size_t i = 0; i < BASE_CONTROLS; i++)
        changed |= controls[i] != course.controls[i];
    if (changed) {
        memcpy(course.controls, controls, sizeof course.controls);
        course.steps_left = round(fmin(controls[BASE_CONTROLS - 1] / stepping->step_size, 1e15));
    }
    struct quat rotation = quat_load(controls + 3);
    double norm = quat_norm(rotation);
    struct pose goal = {{clamp(controls[0], -1e9, 1e9), clamp(controls[1], -1e9, 1e9),
                         clamp(controls[2], -1e9, 1e9)},
                        norm > 1e-6 && isfinite(norm) ? quat_normalize(rotation) : now.rotation};
    double rate = 1 / (fmax(course.steps_left, 1) * stepping->step_size);
    struct screw twist = {
        vec3_scale(vec3_sub(goal.position, now.position), rate),
        vec3_scale(quat_to_turn(quat_multiply(goal.rotation, quat_inverse(now.rotation))), rate)};
    bool jumps =
        (changed && controls[BASE_CONTROLS - 1] < 0) || vec3_norm(twist.linear) > FASTEST_TRAVEL;
    struct guide *guide = &stepping->exchange->guides[stepping->index];
    guide->twist = jumps ? (struct screw){0} : twist;
    guide->jumps = jumps && stepping->advance;
    guide->pose = goal;
    course.steps_left = jumps ? 0 : fmax(course.steps_left - 1, 0);
    if (stepping->advance)
        *kept = course;
}
