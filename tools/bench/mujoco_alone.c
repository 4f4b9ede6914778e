/* The baseline of the step benchmarks: a plain mj_step loop on a model that the kernel compiled,
 * whose robots are all alike. It prints what controller.c prints. */
#include <err.h>
#include <mujoco/mujoco.h>
#include <string.h>

#include "tools/bench/workload.h"

int main(int count, char **words)
{
    (void)count;
    struct workload workload;
    workload_open(&workload, "mujoco_alone [FLAGS] MODEL.mjb [no-contacts | less-creep]", words);
    const struct words *files = &workload.operands;
    mjModel *model = files->count ? mj_loadModel(files->items[0], NULL) : NULL;
    if (!model)
        errx(2, "expected a model file");
    if (files->count > 1 && strcmp(files->items[1], "less-creep") == 0)
        model->opt.impratio = 100;
    else if (files->count > 1)
        model->opt.disableflags |= mjDSBL_CONTACT;
    mjData *data = mj_makeData(model);
    size_t robots = (size_t)model->ntree, is_free = model->jnt_type[0] == mjJNT_FREE;
    size_t coordinates = (size_t)model->nq / robots, freedoms = (size_t)model->nv / robots;
    for (uint64_t step = 0; workload_goes_on(&workload, step); step++) {
        for (size_t i = 0, first = 6 * is_free; workload.control && i < robots;
             i++, first += freedoms)
            workload.control(step, data->qpos + i * coordinates + 7 * is_free, data->qvel + first,
                             data->qfrc_applied + first);
        mj_step(model, data);
    }

    workload_close(&workload);
    for (size_t robot = 0; robot < robots; robot++)
        for (size_t i = 0; i < 7 * is_free + workload.joint_count; i++)
            printf("%.17g ", data->qpos[robot * coordinates + i]);
    putchar('\n');
    mj_deleteData(data);
    mj_deleteModel(model);
    return 0;
}
