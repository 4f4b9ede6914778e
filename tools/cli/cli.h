/* What the commands of `yoke` share. Each takes the words after its name and returns an exit
 * status; main prints the error that it left in the report. */
#ifndef YOKE_CLI_H
#define YOKE_CLI_H

#include <stdbool.h>

#include "shm/base/arena.h"
#include "shm/base/options.h"
#include "shm/base/report.h"

struct cli {
    const char *command;
    struct arena arena;
    struct report report;
};

int command_run(struct cli *cli, char **words);
int command_check(struct cli *cli, char **words);
int command_dump(struct cli *cli, char **words);
int command_ls(struct cli *cli, char **words);
int command_ctl(struct cli *cli, char **words);
int command_version(struct cli *cli, char **words);

/* Keeps a message, led by the command's name, and yields `status`. */
#define cli_fail(cli, status, ...) (cli_keep((cli), __VA_ARGS__), (status))
void cli_keep(struct cli *cli, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The same for a yoke_result: 0 unless it is an error. */
int cli_result(struct cli *cli, int result);

/* False if the command is over, with this *status: after --help or an error. With `found` NULL,
 * only flags are allowed. */
bool cli_parse(struct cli *cli, const struct usage *usage, char **words, void *values,
               struct arguments *found, int *status);

/* For a command that runs no other, "--" only ends the flags. */
void cli_rest_as_operands(struct cli *cli, struct arguments *found);

/* Flushes standard output. False if nothing more can be written: an error in *status, unless it is
 * only that the reader has gone. */
bool cli_flush(struct cli *cli, int *status);

void words_add(struct arena *arena, struct words *words, const char *word);

/* The words between spaces and line ends. */
struct words words_split(struct arena *arena, const char *text);

/* "a, b, c". */
const char *words_join(struct arena *arena, const char *const *words, size_t count);

#endif
