/* Yoke's side of the step benchmarks: it drives the objects named, or else all. It prints the
 * microseconds that a step took, and on a second line where they ended: the poses of those
 * that move freely, and the joint positions. */
#include <err.h>
#include <string.h>

#include "shm/yoke.h"
#include "tools/bench/workload.h"

struct robot {
    yoke_signal pose, position, velocity;
    double *torque;
};

static void must(int result)
{
    if (result < 0)
        errx(1, "%s", yoke_error());
}

static struct robot take(yoke_client *sim, const char *name, struct workload *workload)
{
    struct robot robot = {0};
    struct arena *arena = &workload->arena;
    must(yoke_find(sim, arena_format(arena, "%s/pose", name), &robot.pose));
    if (workload->control) {
        must(yoke_find(sim, arena_format(arena, "%s/joints/position", name), &robot.position));
        must(yoke_find(sim, arena_format(arena, "%s/joints/velocity", name), &robot.velocity));
        must(yoke_claim(sim, name, &robot.torque, NULL));
    }
    return robot;
}

static void print_values(const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        printf("%.17g ", values[i]);
}

int main(int count, char **words)
{
    (void)count;
    struct workload workload;
    workload_open(&workload, "controller [FLAGS] [OBJECT...]", words);
    struct arena arena = {0};
    yoke_client *sim;
    must(yoke_attach(NULL, NULL, &sim));
    struct words names = workload.operands;
    for (size_t i = 0; !workload.operands.count && yoke_object_at(sim, i); i++)
        words_add(&arena, &names, yoke_object_at(sim, i)->name);
    struct robot *robots = ARENA_NEW(&arena, struct robot, names.count);
    for (size_t i = 0; i < names.count; i++)
        robots[i] = take(sim, names.items[i], &workload);

    yoke_frame frame;
    for (must(yoke_latest(sim, &frame)); workload_goes_on(&workload, frame.step);
         must(yoke_step(sim, &frame)))
        for (size_t i = 0; workload.control && i < names.count; i++)
            workload.control(frame.step, yoke_values(&frame, robots[i].position),
                             yoke_values(&frame, robots[i].velocity), robots[i].torque);

    workload_close(&workload);
    for (size_t i = 0; i < names.count; i++) {
        if (strcmp(workload.robot, "arm") != 0)
            print_values(yoke_values(&frame, robots[i].pose), 7);
        print_values(yoke_values(&frame, robots[i].position), workload.joint_count);
    }
    putchar('\n');
    yoke_detach(sim);
    arena_free(&arena);
    return 0;
}
