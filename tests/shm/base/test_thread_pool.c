#include <math.h>
#include <sched.h>
#include <string.h>

#include "shm/base/thread_pool.h"
#include "tests/support/unit.h"

enum { THREADS = 4, MOST_INDICES = 37 };

struct tally {
    size_t of_index[MOST_INDICES], of_thread[THREADS];
};

static void count(void *context, size_t thread, size_t index)
{
    struct tally *tally = context;
    tally->of_index[index]++;
    tally->of_thread[thread]++;
}

TEST(every_index_is_worked_on_once_in_each_loop)
{
    struct thread_pool *pool = thread_pool_start(THREADS);
    bool once = true;
    for (size_t loop = 0; loop < 300; loop++) {
        struct tally tally = {0};
        size_t indices = loop % (MOST_INDICES + 1), sum = 0;
        thread_pool_run(pool, count, &tally, indices);
        for (size_t i = 0; i < MOST_INDICES; i++)
            once &= tally.of_index[i] == (i < indices);
        for (size_t i = 0; i < THREADS; i++)
            sum += tally.of_thread[i];
        once &= sum == indices;
    }
    CHECK(once);
    thread_pool_stop(pool);
}

TEST(the_affinity_mask_bounds_the_cores)
{
    cpu_set_t before, one;
    REQUIRE(sched_getaffinity(0, sizeof before, &before) == 0);
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
    CHECK(usable_cores() == 1);
    sched_setaffinity(0, sizeof before, &before);
}

static double quota_with(const char *groups)
{
    char root[1024];
    const char *path = unit_write("proc/self/cgroup", groups);
    *(char *)mempcpy(root, path, strlen(path) - strlen("/proc/self/cgroup")) = '\0';
    return cgroup_cpu_quota(root);
}

TEST(the_quota_is_the_least_on_the_way_up_in_both_versions_of_cgroups)
{
    unit_write("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
    unit_write("sys/fs/cgroup/pod/app/cpu.max", "max 100000\n");
    unit_write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "150000\n");
    unit_write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n");
    unit_write("sys/fs/cgroup/cpu/free/cpu.cfs_quota_us", "-1\n");
    unit_write("sys/fs/cgroup/cpu/free/cpu.cfs_period_us", "100000\n");
    CHECK(quota_with("0::/pod/app\n") == 2.5);
    CHECK(quota_with("4:cpu,cpuacct:/docker/not/visible\n0::/\n") == 3);
    CHECK(quota_with("4:cpu:/free\n") == 3);
    CHECK(isinf(quota_with("3:cpuset:/pod\nnonsense\n0::/other\n")));
}
