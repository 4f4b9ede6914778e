#include "tools/cli/snapshot.h"

#include <fnmatch.h>
#include <string.h>

#include "shm/util/text.h"

/* A path also stands for all that lies below it. */
static bool matches(const char *glob, const char *path)
{
    return !strcmp(glob, path) || fnmatch(glob, path, FNM_LEADING_DIR) == 0;
}

static int check_glob(struct cli *cli, const yoke_client *client, const char *glob)
{
    const yoke_signal_info *signal;
    for (size_t i = 0; (signal = yoke_signal_at(client, i)); i++)
        if (matches(glob, signal->path))
            return 0;
    struct hint hint = {.wrong = glob};
    for (size_t i = 0; (signal = yoke_signal_at(client, i)); i++)
        hint_offer(&hint, signal->path);
    return cli_fail(cli, EXIT_BAD_INPUT, "no signal matches '%s'; %s", glob, hint_text(&hint));
}

int select_signals(struct cli *cli, yoke_client *client, struct words globs,
                   struct selection *selection)
{
    *selection = (struct selection){.client = client};
    for (size_t g = 0; g < globs.count; g++)
        if (check_glob(cli, client, globs.items[g]) != 0)
            return EXIT_BAD_INPUT;
    size_t end = 0;
    const yoke_signal_info *signal;
    for (size_t i = 0; (signal = yoke_signal_at(client, i)); i++) {
        bool wanted = globs.count == 0;
        for (size_t g = 0; g < globs.count && !wanted; g++)
            wanted = matches(globs.items[g], signal->path);
        if (!wanted)
            continue;
        *ARENA_APPEND(&cli->arena, selection->signals, selection->count) = signal;
        if (!selection->lowest || signal->offset < selection->lowest->offset)
            selection->lowest = signal;
        size_t signal_end = signal->offset + signal->size * sizeof(double);
        end = signal_end > end ? signal_end : end;
        selection->bytes = end - selection->lowest->offset;
    }
    return 0;
}

struct snapshot snapshot_new(struct arena *arena, const struct selection *selection)
{
    return (struct snapshot){.selection = selection,
                             .values = arena_alloc(arena, selection->bytes, 1)};
}

static bool copy_whole(struct snapshot *snapshot)
{
    const struct selection *selection = snapshot->selection;
    if (selection->lowest)
        memcpy(snapshot->values, yoke_values(&snapshot->frame, selection->lowest->signal),
               selection->bytes);
    return yoke_intact(&snapshot->frame);
}

int snapshot_take(struct snapshot *snapshot)
{
    int result;
    do
        result = yoke_latest(snapshot->selection->client, &snapshot->frame);
    while (result >= 0 && !copy_whole(snapshot));
    return result;
}

bool snapshot_recall(struct snapshot *snapshot, uint64_t number)
{
    return yoke_recall(snapshot->selection->client, number, &snapshot->frame) == YOKE_OK &&
           copy_whole(snapshot);
}

const double *snapshot_values(const struct snapshot *snapshot, const yoke_signal_info *signal)
{
    size_t bytes_in = signal->offset - snapshot->selection->lowest->offset;
    return snapshot->values + bytes_in / sizeof(double);
}
