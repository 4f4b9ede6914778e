#include "tools/cli/cli.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "shm/base/exit_status.h"
#include "shm/base/text.h"

enum { LONGEST_STEM = 100 };

void cli_keep(struct cli *cli, const char *format, ...)
{
    char message[sizeof cli->report.error];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    report_keep(&cli->report, (struct place){.file = cli->command}, "%s", message);
}

int cli_result(struct cli *cli, int result)
{
    return result >= 0 ? 0 : cli_fail(cli, exit_status_of(result), "%s", yoke_error());
}

bool cli_parse(struct cli *cli, const struct usage *usage, char **words, void *values,
               struct arguments *found, int *status)
{
    int result = options_parse(usage, words, values, found, &cli->arena, &cli->report);
    *status = result < 0 ? cli_fail(cli, EXIT_BAD_INPUT, "%s", cli->report.error) : 0;
    return result == 0;
}

void cli_rest_as_operands(struct cli *cli, struct arguments *found)
{
    for (; found->rest && *found->rest; found->rest++)
        words_add(&cli->arena, &found->operands, *found->rest);
}

bool cli_flush(struct cli *cli, int *status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    if (errno != EPIPE && *status == 0)
        *status = cli_fail(cli, EXIT_RUN_FAILED, "cannot write the output: %s", strerror(errno));
    clearerr(stdout);
    return false;
}

/* The file's stem, shortened and made printable so that it is a valid name for a simulation. */
static const char *name_after_file(struct arena *arena, const char *file)
{
    char *stem = arena_format(arena, "%.*s", LONGEST_STEM, basename(file));
    text_make_printable(text_cut_extension(stem));
    return *stem ? stem : "_";
}

int cli_choose_file(struct cli *cli, struct words operands, struct kernel_settings *settings)
{
    if (operands.count == 0)
        return cli_fail(cli, EXIT_BAD_INPUT, "no file was given; name a scene or a model");
    const char *assigns = operands.count > 1 ? strstr(operands.items[1], ":=") : NULL;
    if (assigns)
        return cli_fail(cli, EXIT_BAD_INPUT,
                        "unexpected '%s' after the file; give a xacro argument as --arg %.*s=%s",
                        operands.items[1], (int)(assigns - operands.items[1]), operands.items[1],
                        assigns + 2);
    if (operands.count > 1)
        return cli_fail(cli, EXIT_BAD_INPUT, "unexpected '%s' after the file; see `%s --help`",
                        operands.items[1], cli->command);
    settings->file = operands.items[0];
    const char *inherited = getenv("YOKE_NAME");
    if (!settings->name)
        settings->name =
            inherited && *inherited ? inherited : name_after_file(&cli->arena, settings->file);
    return 0;
}
