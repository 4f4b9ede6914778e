/* `yoke ls`: the simulations on this machine. */
#include <string.h>

#include "shm/base/number.h"
#include "tools/cli/print.h"
#include "tools/cli/table.h"

struct listing {
    const char *name;
    bool as_json;
    struct json json;
    struct table table;
};

static const struct usage USAGE = {
    "yoke ls [FLAGS]",
    "Lists the simulations on this machine, also those whose kernel has died.\n",
    (const struct flag[]){
        {"name", FLAG_TEXT, offsetof(struct listing, name), "NAME", "list only this simulation"},
        {"json", FLAG_SWITCH, offsetof(struct listing, as_json), NULL, "print a JSON array"},
        {0},
    },
};

static void add_json(struct json *json, const char *name, yoke_client *client,
                     const yoke_frame *frame)
{
    const yoke_world_info *world = yoke_world(client);
    const yoke_status_info *status = yoke_status(client);
    json_begin_object(json, NULL);
    json_text(json, "name", name);
    json_text(json, "state", yoke_state_name(status->state));
    json_text(json, "engine", world->engine);
    json_text(json, "mode", yoke_clock_mode_name(world->mode));
    json_number(json, "pid", status->pid);
    json_whole(json, "step", frame->step);
    json_number(json, "time", frame->time);
    print_participants_json(json, status);
    json_text(json, "file", world->file);
    json_end_object(json);
}

static void add_row(struct table *table, const char *name, yoke_client *client,
                    const yoke_frame *frame)
{
    const yoke_world_info *world = yoke_world(client);
    const yoke_status_info *status = yoke_status(client);
    table_row(table, name, yoke_state_name(status->state), world->engine,
              yoke_clock_mode_name(world->mode), NUMBER(frame->time), NULL);
    table_cell(table, "%zu", status->participant_count);
    table_cell(table, "%s", world->file);
}

static void visit(const char *name, void *context)
{
    struct listing *listing = context;
    if (listing->name && strcmp(listing->name, name) != 0)
        return;
    yoke_client *client;
    yoke_frame frame;
    int result = yoke_open(name, &client);
    if (result >= 0)
        result = yoke_latest(client, &frame);
    if (result >= 0 && listing->as_json)
        add_json(&listing->json, name, client, &frame);
    else if (result >= 0)
        add_row(&listing->table, name, client, &frame);
    else if (result != YOKE_ERROR_NOT_FOUND) /* that one has just ended */
        log_line("yoke ls: warning: %s", yoke_error());
    yoke_detach(client);
}

int command_ls(struct cli *cli, char **words)
{
    struct listing listing = {
        .json.out = stdout,
        .table = {.arena = &cli->arena, .alignment = "llllrrl"},
    };
    int status;
    if (!cli_parse(cli, &USAGE, words, &listing, NULL, &status))
        return status;
    if (listing.as_json) {
        json_begin_array(&listing.json, NULL);
        status = cli_result(cli, yoke_list(visit, &listing));
        json_end_array(&listing.json);
        json_end_line(&listing.json);
    } else {
        table_row(&listing.table, "name", "state", "engine", "mode", "time [s]", "participants",
                  "file", NULL);
        status = cli_result(cli, yoke_list(visit, &listing));
        table_print(&listing.table, stdout);
    }
    return status;
}
