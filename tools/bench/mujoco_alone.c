/* The baseline of the step benchmark: a plain mj_step loop on a model that the kernel compiled. */
#include <err.h>
#include <mujoco/mujoco.h>

#include "tools/bench/workload.h"

int main(int count, char **words)
{
    mjModel *model = count == 2 ? mj_loadModel(words[1], NULL) : NULL;
    if (!model || model->nv < JOINTS)
        errx(2, "usage: mujoco_alone MODEL.mjb");
    mjData *data = mj_makeData(model);
    int64_t began_ns = 0;
    for (uint64_t step = 0; step < WARM_UP_STEPS + TIMED_STEPS; step++) {
        if (step == WARM_UP_STEPS)
            began_ns = clock_now();
        workload_control(step, data->qpos, data->qvel, data->qfrc_applied);
        mj_step(model, data);
    }
    workload_report(began_ns, data->qpos);
    mj_deleteData(data);
    mj_deleteModel(model);
    return 0;
}
