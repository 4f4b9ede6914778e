#include "tools/cli/cli.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "shm/base/exit_status.h"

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

void words_add(struct arena *arena, struct words *words, const char *word)
{
    *ARENA_APPEND(arena, words->items, words->count) = word;
}

struct words words_split(struct arena *arena, const char *text)
{
    struct words words = {0};
    char *rest = arena_text(arena, text);
    for (const char *word; (word = strsep(&rest, " \n"));)
        if (*word)
            words_add(arena, &words, word);
    return words;
}

const char *words_join(struct arena *arena, const char *const *words, size_t count)
{
    size_t size = 1;
    for (size_t i = 0; i < count; i++)
        size += strlen(words[i]) + 2;
    char *text = arena_alloc(arena, size, 1), *end = text;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(stpcpy(end, i ? ", " : ""), words[i]);
    return text;
}
