/* `yoke schema`: prints the JSON Schema of scenes, which the build makes with tools/schema. */
#include <errno.h>
#include <string.h>

#include "shm/base/install.h"
#include "tools/cli/cli.h"

static const struct usage USAGE = {
    "yoke schema",
    "Prints the JSON Schema of scene files, with which an editor completes and checks their "
    "keys.\n",
    (const struct flag[]){{0}},
};

int command_schema(struct cli *cli, char **words)
{
    int status;
    if (!cli_parse(cli, &USAGE, words, NULL, NULL, &status))
        return status;
    const char *path = arena_format(&cli->arena, "%s/../../share/yoke/scene.schema.json",
                                    install_libexec(&cli->arena));
    FILE *file = fopen(path, "re");
    if (!file)
        return cli_fail(cli, EXIT_RUN_FAILED, "cannot read %s: %s", path, strerror(errno));
    for (int byte; (byte = getc(file)) != EOF;)
        putchar(byte);
    status = ferror(file) ? cli_fail(cli, EXIT_RUN_FAILED, "cannot read %s", path) : 0;
    fclose(file);
    return status;
}
