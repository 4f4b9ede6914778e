/* What Gazebo's system and its controller say to each other: one message each way for a step. */
#ifndef YOKE_BENCH_PEERS_GAZEBO_HH
#define YOKE_BENCH_PEERS_GAZEBO_HH

#include <gz/msgs/double_v.pb.h>
#include <gz/transport/Node.hh>

#define _Noreturn [[noreturn]] /* which C++ spells so */
extern "C" {
#include "tools/bench/workload.h"
}

constexpr int JOINTS = 7;
constexpr char STATE_TOPIC[] = "/state";   /* the step, the positions and the velocities */
constexpr char TORQUE_TOPIC[] = "/torque"; /* the step and the torques */

/* After the last step it prints what controller.c does, and returns false. */
inline bool answer(struct workload *workload, const gz::msgs::Double_V &state,
                   gz::msgs::Double_V &torque)
{
    auto step = static_cast<uint64_t>(state.data(0));
    const double *position = state.data().data() + 1;
    torque.mutable_data()->Resize(1 + JOINTS, 0);
    torque.set_data(0, state.data(0));
    if (workload_goes_on(workload, step)) {
        workload->control(step, position, position + JOINTS,
                          torque.mutable_data()->mutable_data() + 1);
        return true;
    }
    workload_close(workload);
    for (int i = 0; i < JOINTS; i++)
        printf("%.17g ", position[i]);
    putchar('\n');
    fflush(stdout);
    return false;
}

#endif
