/* A child of the kernel, such as the mesh importer, is an ordinary process. */
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernel/server/scheduling.h"
#include "tests/support/unit.h"

TEST(a_child_has_neither_the_pinning_nor_the_priority)
{
    cpu_set_t before, now;
    REQUIRE(sched_getaffinity(0, sizeof before, &before) == 0);
    struct scheduling scheduling = {.cpu = (uint64_t)sched_getcpu(), .priority = 1};
    struct report report = {0};
    /* The priority comes last, so a user who may not have it is still pinned. */
    if (scheduling_apply(&scheduling, &report) < 0)
        CHECK_CONTAINS(report.error, "--priority 1 was refused");
    CHECK(sched_getaffinity(0, sizeof now, &now) == 0 && CPU_COUNT(&now) == 1);
    pid_t child = fork();
    if (child == 0)
        _exit(sched_getaffinity(0, sizeof now, &now) < 0 || !CPU_EQUAL(&now, &before) ||
              sched_getscheduler(0) != SCHED_OTHER);
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}
