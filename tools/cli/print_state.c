/* A frame as tables. Signals with the same labels share one: poses and vectors a row each, and the
 * quantities of a set of joints a column each. Labels of the form ROW:COLUMN make a matrix. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "shm/base/number.h"
#include "tools/cli/print.h"
#include "tools/cli/table.h"

enum { MOST_ACROSS = 7, LONGEST_LABEL_ACROSS = 2 };

/* Signals that share one table. */
struct block {
    const struct frame_copy *copy;
    const yoke_client *client;
    const yoke_signal_info **signals;
    size_t count;
};

static const yoke_element_info *element(const struct block *block, size_t signal, size_t index)
{
    return yoke_element_at(block->client, block->signals[signal]->signal, index);
}

/* Whether a signal has few and short enough labels to be printed as one row. */
static bool reads_across(const yoke_client *client, const yoke_signal_info *signal)
{
    for (size_t i = 0; i < signal->size; i++)
        if (strlen(yoke_label(client, signal->signal, i)) > LONGEST_LABEL_ACROSS)
            return false;
    return signal->size <= MOST_ACROSS;
}

/* The length of the path up to and including its last slash. */
static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

static bool belongs(const struct block *block, const yoke_signal_info *signal, bool across)
{
    const yoke_signal_info *first = block->signals[0];
    size_t folder = folder_length(first->path);
    if (signal->size != first->size)
        return false;
    if (!across &&
        (folder != folder_length(signal->path) || strncmp(first->path, signal->path, folder) != 0))
        return false;
    for (size_t i = 0; i < signal->size; i++) {
        const yoke_element_info *a = element(block, 0, i);
        const yoke_element_info *b = yoke_element_at(block->client, signal->signal, i);
        if (strcmp(a->label, b->label) != 0 || (across && strcmp(a->unit, b->unit) != 0))
            return false;
    }
    return true;
}

/* A fixed width keeps the columns still while the values change. */
static void add_value(struct table *table, const struct block *block, size_t signal, size_t index)
{
    double value = frame_copy_values(block->copy, block->signals[signal])[index];
    if (fabs(value) < 1e6)
        table_cell(table, "%8.4f", fabs(value) < 0.5e-4 ? 0 : value);
    else
        table_cell(table, "%8.3e", value);
}

static void fill_across(struct table *table, const struct block *block)
{
    table->alignment = "lr";
    table_row(table, "", NULL);
    for (size_t i = 0; i < block->signals[0]->size; i++) {
        const yoke_element_info *info = element(block, 0, i);
        if (*info->unit)
            table_cell(table, "%s [%s]", info->label, info->unit);
        else
            table_cell(table, "%s", info->label);
    }
    for (size_t s = 0; s < block->count; s++) {
        table_row(table, block->signals[s]->path, NULL);
        for (size_t i = 0; i < block->signals[s]->size; i++)
            add_value(table, block, s, i);
    }
}

static void fill_down(struct table *table, const struct block *block)
{
    const char *path = block->signals[0]->path;
    size_t folder = block->count > 1 ? folder_length(path) : strlen(path);
    char *alignment = arena_alloc(table->arena, 2 * block->count + 2, 1);
    for (size_t c = 0; c <= 2 * block->count; c++)
        alignment[c] = c % 2 ? 'r' : 'l';
    table->alignment = alignment;
    table_row(table, arena_format(table->arena, "%.*s", (int)folder, path), NULL);
    for (size_t s = 0; s < block->count; s++) {
        table_cell(table, "%s", block->signals[s]->path + folder);
        table_cell(table, "%s", "");
    }
    for (size_t i = 0; i < block->signals[0]->size; i++) {
        table_row(table, arena_format(table->arena, "  %s", element(block, 0, i)->label), NULL);
        for (size_t s = 0; s < block->count; s++) {
            add_value(table, block, s, i);
            table_cell(table, "%s", element(block, s, i)->unit);
        }
    }
}

static void fill_matrix(struct table *table, const struct block *block, size_t columns)
{
    table->alignment = "lr";
    table->indent = 2;
    table_row(table, "", NULL);
    for (size_t i = 0; i < columns; i++)
        table_cell(table, "%s", strchr(element(block, 0, i)->label, ':') + 1);
    for (size_t i = 0; columns && i < block->signals[0]->size; i++) {
        const char *label = element(block, 0, i)->label;
        if (i % columns == 0)
            table_row(table, arena_format(table->arena, "%.*s", (int)strcspn(label, ":"), label),
                      NULL);
        add_value(table, block, 0, i);
    }
}

/* 0 unless the block is one signal whose labels fill a grid of several rows. */
static size_t count_columns(const struct block *block)
{
    size_t size = block->signals[0]->size, columns = 0;
    const char *first = element(block, 0, 0)->label;
    while (columns < size &&
           !strncmp(element(block, 0, columns)->label, first, strcspn(first, ":") + 1))
        columns++;
    if (block->count > 1 || columns < 2 || columns == size || size % columns != 0)
        return 0;
    for (size_t i = 0; i < size; i++) {
        const char *label = element(block, 0, i)->label, *colon = strchr(label, ':');
        const char *above = strchr(element(block, 0, i % columns)->label, ':');
        const char *left = element(block, 0, i - i % columns)->label;
        if (!colon || !above || strcmp(colon, above) != 0 ||
            strncmp(label, left, (size_t)(colon - label) + 1) != 0)
            return 0;
    }
    return columns;
}

/* Each unit that occurs in a matrix, once: a cell has no room for its own. */
static const char *list_units(const struct block *block, struct arena *scratch)
{
    struct words units = {0};
    for (size_t i = 0; i < block->signals[0]->size; i++) {
        const char *unit = *element(block, 0, i)->unit ? element(block, 0, i)->unit : "1";
        size_t known = 0;
        while (known < units.count && strcmp(units.items[known], unit) != 0)
            known++;
        if (known == units.count)
            words_add(scratch, &units, unit);
    }
    return words_join(scratch, units.items, units.count);
}

static void print_block(FILE *out, const struct block *block, bool across, struct arena *scratch)
{
    struct table table = {.arena = scratch};
    size_t columns = count_columns(block);
    putc('\n', out);
    if (columns) {
        print_line(out, "%s [%s]", block->signals[0]->path, list_units(block, scratch));
        fill_matrix(&table, block, columns);
    } else if (across) {
        fill_across(&table, block);
    } else {
        fill_down(&table, block);
    }
    table_print(&table, out);
}

static void print_signals(FILE *out, const struct frame_copy *copy, struct arena *scratch)
{
    const struct selection *selection = copy->selection;
    bool *printed = ARENA_NEW(scratch, bool, selection->count);
    for (size_t first = 0; first < selection->count; first++) {
        if (printed[first] || selection->signals[first]->size == 0)
            continue;
        struct block block = {.copy = copy, .client = selection->client};
        bool across = reads_across(block.client, selection->signals[first]);
        *ARENA_APPEND(scratch, block.signals, block.count) = selection->signals[first];
        for (size_t i = first + 1; i < selection->count; i++) {
            if (!printed[i] && belongs(&block, selection->signals[i], across)) {
                *ARENA_APPEND(scratch, block.signals, block.count) = selection->signals[i];
                printed[i] = true;
            }
        }
        print_block(out, &block, across, scratch);
    }
}

static void add_microseconds(struct table *table, double seconds)
{
    if (isnan(seconds))
        table_cell(table, "-");
    else
        table_cell(table, "%.1f", seconds * 1e6);
}

static void print_participants(FILE *out, const yoke_status_info *status, struct arena *scratch)
{
    if (status->participant_count == 0)
        return;
    struct table table = {.arena = scratch, .alignment = "llrrrrrrl"};
    table_row(&table, "participant", "role", "pid", "period [s]", "misses", "drops", "compute [us]",
              "wait [us]", "claims", "address", NULL);
    for (size_t i = 0; i < status->participant_count; i++) {
        const yoke_participant_info *participant = status->participants[i];
        table_row(&table, participant->name, yoke_role_name(participant->role), NULL);
        table_cell(&table, "%d", participant->pid);
        table_cell(&table, "%s", NUMBER(participant->period));
        table_cell(&table, "%" PRIu64, participant->misses);
        table_cell(&table, "%" PRIu64, participant->drops);
        add_microseconds(&table, participant->compute_median);
        add_microseconds(&table, participant->wait_median);
        table_cell(&table, "%s",
                   words_join(scratch, participant->claims, participant->claim_count));
        table_cell(&table, "%s", participant->address ? participant->address : "");
    }
    putc('\n', out);
    table_print(&table, out);
}

const char *describe_state(const yoke_status_info *status, struct arena *scratch)
{
    if (status->state == YOKE_SUSPENDED)
        return arena_format(scratch, "suspended until `kill -CONT %d`", status->pid);
    if (status->state != YOKE_WAITING || status->waiting_count == 0)
        return yoke_state_name(status->state);
    const char *names = words_join(scratch, status->waiting_for, status->waiting_count);
    if (!status->pending_steps)
        return arena_format(scratch, "waiting for %s", names);
    return arena_format(scratch, "waiting for %s, with %llu step%s pending", names,
                        (unsigned long long)status->pending_steps,
                        status->pending_steps == 1 ? "" : "s");
}

void print_state(FILE *out, const struct frame_copy *copy, const yoke_status_info *status,
                 struct arena *scratch)
{
    const yoke_client *client = copy->selection->client;
    const yoke_world_info *world = yoke_world(client);
    print_line(out, "%s (%s, %s)  time %s s  step %" PRIu64 "  %s", world->name, world->engine,
               yoke_clock_mode_name(world->mode), NUMBER(copy->frame.time), copy->frame.step,
               describe_state(status, scratch));
    if (yoke_copies(client))
        print_line(out, "copy %zu of %zu", yoke_chosen_copy(client), yoke_copies(client));
    if (*status->fault)
        print_line(out, "fault: %s", status->fault);
    print_signals(out, copy, scratch);
    print_participants(out, status, scratch);
}
