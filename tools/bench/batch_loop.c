/* Both sides of batch.py: the same actions on many copies of a model, through Yoke or in a bare
 * loop of mj_step on as many threads. It prints the microseconds that an action took for each copy,
 * and the last copy's second joint position. */
#include <err.h>
#include <mujoco/mujoco.h>
#include <stdio.h>

#include "shm/base/arena.h"
#include "shm/base/clock.h"
#include "shm/base/number.h"
#include "shm/base/thread_pool.h"
#include "shm/yoke.h"

enum { WARM_UP = 2 };

/* All that a step carries over in these models. */
static const int STATE = mjSTATE_TIME | mjSTATE_QPOS | mjSTATE_QVEL | mjSTATE_WARMSTART;

struct loop {
    uint64_t copies, steps, actions;
    size_t control_count;
    double *controls; /* a row for each copy */

    yoke_client *sim;
    yoke_frame frame;

    /* The fastest way with MuJoCo alone: data for each thread, and only a state for each copy. */
    mjModel *model;
    mjData *data[MOST_THREADS];
    struct thread_pool *pool;
    size_t state_size;
    mjtNum *states;
};

static void must(int result)
{
    if (result < 0)
        errx(1, "%s", yoke_error());
}

static void time_actions(struct loop *loop, void (*act)(struct loop *))
{
    int64_t began_ns = 0;
    for (uint64_t action = 0; action < WARM_UP + loop->actions; action++) {
        began_ns = action == WARM_UP ? clock_now() : began_ns;
        for (size_t i = 0; i < loop->copies * loop->control_count; i++)
            loop->controls[i] = (double)((7 * action + 5 * i) % 11) / 5 - 1;
        act(loop);
    }
    printf("%.4f\n",
           (double)(clock_now() - began_ns) / 1e3 / (double)(loop->actions * loop->copies));
}

static void step_copy(void *context, size_t thread, size_t copy)
{
    const struct loop *loop = context;
    mjData *d = loop->data[thread];
    mj_setState(loop->model, d, loop->states + copy * loop->state_size, STATE);
    mju_copy(d->ctrl, loop->controls + copy * loop->control_count, (int)loop->control_count);
    for (uint64_t i = 0; i < loop->steps; i++)
        mj_step(loop->model, d);
    mj_getState(loop->model, d, loop->states + copy * loop->state_size, STATE);
}

static void act_bare(struct loop *loop)
{
    thread_pool_run(loop->pool, step_copy, loop, loop->copies);
}

static void run_bare(struct loop *loop, const char *file, struct arena *arena)
{
    char error[500];
    const mjModel *m = loop->model = mj_loadXML(file, NULL, error, sizeof error);
    if (!m)
        errx(2, "%s", error);
    size_t threads = usable_cores();
    for (size_t i = 0; i < threads; i++)
        loop->data[i] = mj_makeData(m);
    loop->control_count = (size_t)m->nu;
    loop->controls = ARENA_NEW(arena, double, loop->copies * loop->control_count);
    loop->state_size = (size_t)mj_stateSize(m, STATE);
    loop->states = ARENA_NEW(arena, mjtNum, loop->copies * loop->state_size);
    for (size_t i = 0; i < loop->copies; i++)
        mj_getState(m, loop->data[0], loop->states + i * loop->state_size, STATE);
    loop->pool = thread_pool_start(threads);
    time_actions(loop, act_bare);
    printf("%.17g\n", loop->states[(loop->copies - 1) * loop->state_size + 2]);
    thread_pool_stop(loop->pool);
    for (size_t i = 0; i < threads; i++)
        mj_deleteData(loop->data[i]);
    mj_deleteModel(loop->model);
}

static void act_through_yoke(struct loop *loop)
{
    must(yoke_step(loop->sim, &loop->frame));
}

static void run_through_yoke(struct loop *loop, const char *object, double step,
                             struct arena *arena)
{
    yoke_options options = yoke_default_options();
    options.period = (double)loop->steps * step;
    yoke_signal joints;
    must(yoke_attach(NULL, &options, &loop->sim));
    must(yoke_claim(loop->sim, object, &loop->controls, &loop->control_count));
    must(yoke_find(loop->sim, arena_format(arena, "%s/joints/position", object), &joints));
    time_actions(loop, act_through_yoke);
    size_t last = (loop->copies - 1) * yoke_copy_stride(loop->sim) + 1;
    printf("%.17g\n", yoke_values(&loop->frame, joints)[last]);
    yoke_detach(loop->sim);
}

int main(int count, char **words)
{
    struct loop loop = {0};
    struct arena arena = {0};
    double step = 0;
    if (count < 5 || !number_parse_whole(words[1], &loop.copies) ||
        !number_parse_whole(words[2], &loop.steps) ||
        !number_parse_whole(words[3], &loop.actions) ||
        (count > 5 && !number_parse(words[5], &step)))
        errx(2, "usage: batch_loop COPIES STEPS ACTIONS {MODEL.xml | OBJECT STEP_SIZE}");
    if (count == 5)
        run_bare(&loop, words[4], &arena);
    else
        run_through_yoke(&loop, words[4], step, &arena);
    arena_free(&arena);
    return 0;
}
