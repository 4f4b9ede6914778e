#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shm/base/process.h"
#include "tests/support/unit.h"

static int shell(const char *script, struct process_options options)
{
    pid_t pid = process_spawn((const char *[]){"sh", "-c", script, NULL}, &options);
    return pid < 0 ? -1 : process_exit_status(process_wait(pid));
}

TEST(a_program_gives_its_output_and_how_it_ended)
{
    char text[6];
    int status = process_capture((const char *[]){"sh", "-c", "echo a; exit 3", NULL}, text, 6);
    CHECK(!strcmp(text, "a\n"));
    CHECK_CONTAINS(PROCESS_ENDING(status), "exited with status 3");
    process_capture((const char *[]){"echo", "too long", NULL}, text, sizeof text);
    CHECK(!strcmp(text, "too l"));
    status = process_capture((const char *[]){"sh", "-c", "kill -9 $$", NULL}, text, sizeof text);
    CHECK(process_exit_status(status) == 128 + SIGKILL);
    CHECK_CONTAINS(PROCESS_ENDING(status), "was killed by signal 9");
}

TEST(a_missing_program_is_an_error_and_leaves_no_child)
{
    const char *arguments[] = {"/no/such/program", NULL};
    CHECK(process_spawn(arguments, &(struct process_options){0}) < 0 && errno == ENOENT);
    CHECK(process_capture(arguments, (char[8]){0}, 8) < 0 && errno == ENOENT);
    CHECK(wait(NULL) < 0 && errno == ECHILD);
}

TEST(only_the_childs_environment_is_changed)
{
    setenv("GONE", "1", true);
    setenv("GONE_NOT", "2", true);
    const char *changes[] = {"GONE", "NEW=3", "NEW=4"};
    CHECK(shell("test \"${GONE-none} $GONE_NOT $NEW\" = 'none 2 4'",
                (struct process_options){.environment = {changes, COUNT_OF(changes)}}) == 0);
    CHECK(getenv("GONE") && !getenv("NEW"));
}

TEST(a_program_gets_only_the_descriptors_that_are_named)
{
    int ends[2];
    char script[64];
    REQUIRE(pipe2(ends, O_CLOEXEC) == 0);
    snprintf(script, sizeof script, "test -e /proc/$$/fd/%d", ends[0]);
    CHECK(shell(script, (struct process_options){0}) == 1);
    CHECK(shell(script, (struct process_options){.inherited = {ends[0]}}) == 0);
    CHECK(shell("test /proc/$$/fd/0 -ef /dev/null -a -p /proc/$$/fd/2",
                (struct process_options){.input = PROCESS_DEV_NULL, .errors = ends[1]}) == 0);
    close(ends[0]);
    close(ends[1]);
}

TEST(signals_are_reset_but_nohup_is_kept)
{
    sigset_t all, old;
    sigfillset(&all);
    signal(SIGHUP, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    sigprocmask(SIG_BLOCK, &all, &old);
    CHECK(shell("kill -HUP $$; kill -TERM $$", (struct process_options){0}) == 128 + SIGTERM);
    CHECK(shell("kill -HUP $$", (struct process_options){.group = PROCESS_OWN_SESSION}) ==
          128 + SIGHUP);
    sigprocmask(SIG_SETMASK, &old, NULL);
    signal(SIGHUP, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
}

TEST(a_child_leads_its_own_group_as_soon_as_it_is_started)
{
    pid_t target = 0;
    struct process_options options = {.group = PROCESS_OWN_GROUP, .kill_target = &target};
    pid_t pid = process_spawn((const char *[]){"sleep", "30", NULL}, &options);
    REQUIRE(pid > 0 && target == -pid);
    CHECK(kill(target, SIGTERM) == 0);
    CHECK(process_exit_status(process_wait(pid)) == 128 + SIGTERM);
}

TEST(a_forked_child_dies_with_its_parent)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    pid_t parent = process_fork(&(struct process_options){0});
    if (parent == 0) {
        if (process_fork(&(struct process_options){.parent_death_signal = SIGKILL}) != 0)
            _exit(read(ends[0], &(char){0}, 1) != 1);
        _exit(write(ends[1], "", 1) == 1 ? (int)sleep(30) : 1);
    }
    CHECK(process_wait(parent) == 0);
    CHECK(process_exit_status(process_wait(-1)) == 128 + SIGKILL);
    close(ends[0]);
    close(ends[1]);
}

static int fork_count;

static void count_fork(void)
{
    fork_count++;
}

static void *run_programs(void *failures)
{
    for (int i = 0; i < 5; i++)
        *(int *)failures += shell("exit 7", (struct process_options){0}) != 7;
    return NULL;
}

TEST(threads_start_programs_without_running_the_hosts_fork_handlers)
{
    pthread_t thread;
    int failures[2] = {0};
    pthread_atfork(count_fork, NULL, NULL);
    REQUIRE(pthread_create(&thread, NULL, run_programs, &failures[0]) == 0);
    run_programs(&failures[1]);
    pthread_join(thread, NULL);
    CHECK(failures[0] == 0 && failures[1] == 0 && fork_count == 0);
}
