#include "adapters/record/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shm/base/install.h"

static volatile sig_atomic_t signal_count;

static void note_signal(int number)
{
    (void)number;
    signal_count++;
}

void process_catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaction(numbers[i], &action, NULL);
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on file size is an error like a full disk */
}

int process_signal_count(void)
{
    return signal_count;
}

pid_t process_start(const char *const *words, int output)
{
    pid_t parent = getpid(), child = fork();
    if (child != 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() == parent && dup2(output, STDOUT_FILENO) >= 0)
        execv(words[0], (char *const *)words);
    _exit(127);
}

const char *process_engine_version(const char *engine, struct arena *arena)
{
    const char *words[] = {install_find_program(arena, "kernel"), "--engines", NULL}, *found = "";
    int ends[2];
    if (!words[0] || pipe2(ends, O_CLOEXEC) < 0)
        return found;
    pid_t kernel = process_start(words, ends[1]);
    close(ends[1]);
    FILE *table = fdopen(ends[0], "r");
    for (char row[4096], name[64], version[64]; table && fgets(row, sizeof row, table);)
        if (sscanf(row, "%63[^\t]\t%63[^\t\n]", name, version) == 2 && !strcmp(name, engine))
            found = arena_text(arena, version);
    if (table)
        fclose(table);
    else
        close(ends[0]);
    if (kernel > 0)
        waitpid(kernel, NULL, 0);
    return found;
}
