/* The actions of `yoke ctl` on time, on properties, on what the world holds, and on files. */
#include <stdlib.h>
#include <string.h>

#include "shm/base/clock.h"
#include "shm/base/json.h"
#include "shm/base/text.h"
#include "tools/cli/ctl.h"
#include "tools/cli/table.h"

#define STOP_TIMEOUT_NS (5 * SECOND)

int ctl_call(const struct request *request)
{
    return request->api.call(request->client);
}

int ctl_call_with_name(const struct request *request)
{
    return request->api.call_with_name(request->client, request->subject);
}

int ctl_call_with_file(const struct request *request)
{
    int result =
        request->api.call_with_file(request->client, request->subject, request->file_flags);
    const char *warning = yoke_snapshot_warning(request->client);
    if (result >= 0 && *warning)
        report_warning(&request->cli->report, (struct place){request->subject, 0}, "%s", warning);
    return result;
}

int ctl_step(const struct request *request)
{
    int result = yoke_advance(request->client, request->steps);
    if (result == YOKE_RESET)
        log_line("yoke ctl: a reset or a seek has dropped the steps that were left");
    return result == YOKE_RESET ? YOKE_OK : result;
}

int ctl_reset(const struct request *request)
{
    return yoke_reset(request->client, request->seed, request->changes, request->change_count);
}

int ctl_spread(const struct request *request)
{
    size_t copy = yoke_chosen_copy(request->client);
    return yoke_spread(request->client, copy == YOKE_ALL_COPIES ? 0 : copy);
}

static bool holds_name(const char *name, int pid)
{
    yoke_client *client;
    bool holds = yoke_open(name, &client) == YOKE_OK && yoke_status(client)->pid == pid;
    yoke_detach(client);
    return holds;
}

/* Waits until the name is free, so that a script can use it again at once. */
int ctl_stop(const struct request *request)
{
    yoke_client *client = request->client;
    int result = yoke_stop(client);
    if (result < 0 && result != YOKE_ERROR_STOPPED)
        return result;
    int64_t deadline_ns = clock_now() + STOP_TIMEOUT_NS;
    while (holds_name(yoke_world(client)->name, yoke_status(client)->pid) &&
           clock_now() < deadline_ns)
        clock_sleep_until(clock_now() + MILLISECOND);
    return YOKE_OK;
}

int ctl_capabilities(const struct request *request)
{
    const char *capabilities = yoke_world(request->client)->capabilities;
    struct words words = words_split(&request->cli->arena, capabilities);
    for (size_t i = 0; !request->json && i < words.count; i++)
        print_line(stdout, "%s", words.items[i]);
    if (request->json) {
        struct json json = {.out = stdout};
        json_texts(&json, NULL, words.items, words.count);
        json_end_line(&json);
    }
    return YOKE_OK;
}

/* True for the paths of signals that only a watched object has. */
static bool needs_watch(const char *path)
{
    const char *within = path + strcspn(path, "/"), *last = basename(path);
    return strstr(within, "/forces/") == within ||
           (strstr(within, "/sensors/") != within &&
            (!strcmp(last, "wrench") || !strcmp(last, "acceleration")));
}

int ctl_get(const struct request *request)
{
    yoke_client *client = request->client;
    yoke_signal signal;
    char *path = arena_text(&request->cli->arena, request->subject);
    text_cut_label(path);
    bool is_signal = yoke_find(client, path, &signal) == YOKE_OK;
    if (!is_signal && needs_watch(path)) {
        int result = yoke_watch(client, ctl_object_of(request));
        return result == YOKE_OK ? ctl_get_signal(request) : result;
    }
    /* Controls are read as a property, which gives those that the next step will apply. */
    if (is_signal && strcmp(basename(path), "control") != 0)
        return ctl_get_signal(request);
    double *values = NULL;
    int count = 0, room;
    do {
        values = ARENA_NEW(&request->cli->arena, double, (size_t)(room = count));
        count = yoke_get(client, request->subject, values, (size_t)room);
    } while (count > room);
    if (count < 0)
        return is_signal ? ctl_get_signal(request) : count;
    bool is_labelled = is_signal && yoke_size(client, signal) == (size_t)count;
    ctl_print_values(request, is_labelled ? ctl_labels(request, signal) : NULL, values,
                     (size_t)count);
    return YOKE_OK;
}

int ctl_set(const struct request *request)
{
    return yoke_set(request->client, request->changes, request->change_count);
}

static const char *link_path(const struct request *request, size_t index)
{
    const yoke_link_info *link = yoke_link_at(request->client, index);
    if (!link)
        return "ground";
    return arena_format(&request->cli->arena, "%s/%s",
                        yoke_object_at(request->client, link->object)->name, link->name);
}

static void print_contacts_json(const struct request *request, const yoke_contact *contacts,
                                size_t count)
{
    struct json json = {.out = stdout};
    json_begin_array(&json, NULL);
    for (const yoke_contact *contact = contacts; contact < contacts + count; contact++) {
        const char *links[] = {link_path(request, contact->links[0]),
                               link_path(request, contact->links[1])};
        json_begin_object(&json, NULL);
        json_texts(&json, "links", links, 2);
        json_numbers(&json, "position", contact->position, 3);
        json_numbers(&json, "normal", contact->normal, 3);
        json_number(&json, "depth", contact->depth);
        json_numbers(&json, "force", contact->force, 3);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_line(&json);
}

static void print_contacts(const struct request *request, const yoke_contact *contacts,
                           size_t count)
{
    struct table table = {.arena = &request->cli->arena, .alignment = "llr"};
    table_row(&table, "first", "second", "position [m]", "normal", "force on second [N]",
              "depth [m]", NULL);
    for (const yoke_contact *contact = contacts; contact < contacts + count; contact++) {
        const double *vectors[] = {contact->position, contact->normal, contact->force};
        table_row(&table, link_path(request, contact->links[0]),
                  link_path(request, contact->links[1]), NULL);
        for (size_t i = 0; i < COUNT_OF(vectors); i++)
            table_cell(&table, "%8.4f %8.4f %8.4f", vectors[i][0], vectors[i][1], vectors[i][2]);
        table_cell(&table, "%.6f", contact->depth);
    }
    table_print(&table, stdout);
}

int ctl_contacts(const struct request *request)
{
    yoke_contact *contacts;
    int count = 32, room;
    do {
        contacts = ARENA_NEW(&request->cli->arena, yoke_contact, (size_t)(room = 2 * count));
        count = yoke_contacts(request->client, contacts, (size_t)room);
    } while (count > room);
    if (count < 0)
        return count;
    (request->json ? print_contacts_json : print_contacts)(request, contacts, (size_t)count);
    return YOKE_OK;
}

static int write_arguments(const struct request *request, struct json *json)
{
    json_begin_object(json, "args");
    for (size_t i = 0; i < request->arguments.count; i++) {
        char *name = arena_text(&request->cli->arena, request->arguments.items[i]);
        const char *value = text_cut_value(name);
        if (!value)
            return cli_fail(request->cli, YOKE_ERROR_INVALID, "--arg is '%s'; expected NAME=VALUE",
                            name);
        json_text(json, name, value);
    }
    json_end_object(json);
    return YOKE_OK;
}

/* A text that is neither a YAML map nor XML is the name of a model file. */
int ctl_create(const struct request *request)
{
    if (strpbrk(request->text, "{<\n") || strstr(request->text, ": "))
        return request->arguments.count
                   ? cli_fail(request->cli, YOKE_ERROR_INVALID,
                              "--arg is for a file's name; in a text, give 'args'")
                   : yoke_create(request->client, request->subject, request->text);
    char *text = NULL;
    size_t size;
    struct json json = {.out = open_memstream(&text, &size)};
    if (!json.out)
        return cli_fail(request->cli, YOKE_ERROR_SYSTEM, "out of memory");
    json_begin_object(&json, NULL);
    json_text(&json, "model", request->text);
    int result = request->arguments.count ? write_arguments(request, &json) : YOKE_OK;
    json_end_object(&json);
    fclose(json.out);
    if (result == YOKE_OK)
        result = yoke_create(request->client, request->subject, text);
    free(text);
    return result;
}

int ctl_add_named(const struct request *request)
{
    return request->api.add_named(request->client, request->subject, request->second_name,
                                  request->text);
}

int ctl_add_shape(const struct request *request)
{
    return yoke_add_shape(request->client, request->subject, request->text);
}
