/* A copy of a segment, as `yoke dump --file` and yoke_open_file read it. A segment is mostly zeros,
 * so an input is a list of patches to the parts in use of a real one, which seeds.py leaves. */
#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shm/client/client.h"
#include "tests/fuzz/target.h"
#include "tools/cli/print.h"

enum { PAGE = 4096, MOST_AREAS = 64, MOST_PAGES = 1024, MOST_ASKED = 8 };

struct patch {
    uint8_t area, how;
    uint16_t word; /* of 32 bits, in the area */
    uint32_t value;
};

enum how { SET_WORD, ADD_TO_WORD, SET_BYTE, COPY_WORD, FILL, CUT_SHORT = 255 };

static struct {
    yoke_client *original;
    int copy;
    char path[64];
    FILE *sink;
    struct area {
        size_t offset, size;
    } areas[MOST_AREAS];
    size_t pages[MOST_PAGES]; /* the offsets of those that are not all zeros */
    size_t area_count, page_count;
} fuzz;

static void add_area(const void *start, size_t size)
{
    size_t offset = (size_t)((const unsigned char *)start - fuzz.original->base);
    if (size >= sizeof(uint32_t))
        fuzz.areas[fuzz.area_count++] = (struct area){offset, size};
}

static void find_areas(yoke_client *client)
{
    const struct run_info *run = client->run;
    const struct catalog *catalog = region_item(client, REGION_DIRECTORY, run->generation % 2);
    yoke_frame frame;
    if (yoke_latest(client, &frame) < 0)
        errx(1, "%s", yoke_error());
    add_area(client->base, sizeof(struct header));
    add_area(run, offsetof(struct run_info, statuses));
    add_area(&run->statuses[run->status_count % 2], offsetof(struct run_status, waiting_for) + 64);
    add_area(catalog, sizeof *catalog);
    for (enum table_id id = 0; id < TABLE_COUNT; id++)
        add_area(catalog_entry(catalog, id, 0), catalog->tables[id].count * entry_size(id));
    add_area(frame.slot, sizeof(struct frame_slot) + 64 * sizeof(double));
    add_area(region_item(client, REGION_PARTICIPANTS, 0),
             offsetof(struct participant_slot, message));
    add_area(region_item(client, REGION_RECORDS, 0), offsetof(struct record, cycles) + 32);
    add_area(region_item(client, REGION_HOLDERS, 0), 3 * sizeof(struct holder));
    add_area(region_item(client, REGION_HANDLES, 0), 64 * sizeof(uint32_t));
    add_area(region_item(client, REGION_RING_INDEX, 0), 8 * sizeof(uint32_t));
    add_area(region_item(client, REGION_GEOMETRY, 0), 512);
}

static void set_up(void)
{
    static const unsigned char zeros[PAGE];
    if (yoke_open_file("segment", &fuzz.original) < 0)
        errx(1, "%s", yoke_error());
    find_areas(fuzz.original);
    for (size_t at = 0; at + PAGE <= fuzz.original->size && fuzz.page_count < MOST_PAGES;
         at += PAGE)
        if (memcmp(fuzz.original->base + at, zeros, PAGE) != 0)
            fuzz.pages[fuzz.page_count++] = at;
    fuzz.copy = memfd_create("segment", 0);
    snprintf(fuzz.path, sizeof fuzz.path, "/proc/self/fd/%d", fuzz.copy);
    fuzz.sink = fopen("/dev/null", "w");
}

static void write_at(size_t offset, const void *bytes, size_t size)
{
    if (pwrite(fuzz.copy, bytes, size, (off_t)offset) != (ssize_t)size)
        err(1, "pwrite");
}

static void resize(uint64_t size)
{
    if (ftruncate(fuzz.copy, (off_t)size) < 0)
        err(1, "ftruncate");
}

static uint32_t word_at(size_t offset)
{
    return *(const uint32_t *)(fuzz.original->base + offset);
}

static void apply(struct patch patch)
{
    struct area area = fuzz.areas[patch.area % fuzz.area_count];
    size_t words = area.size / sizeof(uint32_t), at = area.offset + patch.word % words * 4;
    unsigned char run[PAGE];
    uint64_t cut = patch.value % fuzz.original->size;
    switch (patch.how == CUT_SHORT ? CUT_SHORT : patch.how % (FILL + 1)) {
    case SET_WORD:
        write_at(at, &patch.value, 4);
        break;
    case ADD_TO_WORD:
        write_at(at, &(uint32_t){word_at(at) + patch.value % 256 - 128}, 4);
        break;
    case SET_BYTE:
        write_at(at + (patch.value >> 8) % 4, &patch.value, 1);
        break;
    case COPY_WORD:
        write_at(at, &(uint32_t){word_at(area.offset + patch.value % words * 4)}, 4);
        break;
    case FILL:
        write_at(at, memset(run, (uint8_t)patch.value, PAGE), (patch.value >> 8) % PAGE);
        break;
    default:
        if (patch.word % 2) /* with a header that agrees */
            write_at(offsetof(struct header, size), &cut, sizeof cut);
        resize(cut);
    }
}

/* The sanitizer does not watch over a mapping. */
static void must_be_inside(const yoke_client *client, const void *start, size_t size)
{
    size_t offset = (uintptr_t)start - (uintptr_t)client->base;
    if (start && (offset > client->size || size > client->size - offset))
        abort();
}

static void walk_directory(yoke_client *client, const yoke_frame *frame)
{
    const yoke_world_info *world = yoke_world(client);
    for (size_t i = 0; i < world->file_count; i++)
        fputs(world->files[i], fuzz.sink);
    for (size_t i = 0; i < world->argument_count; i++)
        fputs(world->arguments[i], fuzz.sink);
    const yoke_signal_info *info;
    for (size_t i = 0; (info = yoke_signal_at(client, i)); i++) {
        must_be_inside(client, yoke_values(frame, info->signal), info->size * sizeof(double));
        if (yoke_size(client, info->signal) != info->size)
            abort();
    }
    const yoke_shape_info *shape;
    for (size_t i = 0; (shape = yoke_shape_at(client, i)); i++) {
        must_be_inside(client, shape->vertices, shape->vertex_count * sizeof(float[3]));
        must_be_inside(client, shape->texture_points, shape->vertex_count * sizeof(float[2]));
        must_be_inside(client, shape->texture, shape->texture_bytes);
        for (size_t k = 0; k < 3 * shape->triangle_count; k++)
            must_be_inside(client, shape->vertices + 3UL * shape->triangles[k], sizeof(float[3]));
    }
    const yoke_sensor_info *sensor;
    for (size_t i = 0; (sensor = yoke_sensor_at(client, i)); i++)
        if (sensor->optics && sensor->optics->elevations)
            fwrite(sensor->optics->elevations, sizeof(double), sensor->optics->height, fuzz.sink);
    yoke_signal signal;
    yoke_find(client, "?", &signal);
    yoke_find(client, "robot/pose", &signal);
    yoke_index(client, signal, "qw");
    yoke_index(client, signal, "w");
}

static void ask_physics(yoke_client *client, const yoke_frame *frame)
{
    static const char *const links[] = {"robot", "robot/wheel", "robot/weel", "lat"};
    double answer[MOST_ASKED], point[3] = {1, 2, 3};
    for (yoke_reference in = YOKE_IN_WORLD; in <= YOKE_IN_CENTER; in++) {
        yoke_get_pose(client, frame, links[in], in, point, answer);
        yoke_get_twist(client, frame, "robot/wheel", in, point, answer);
        yoke_get_point(client, frame, "late", point, answer);
        yoke_get_acceleration(client, frame, "robot/wheel", in, point, answer);
        yoke_get_wrench(client, frame, "robot/wheel", in, point, answer);
        yoke_get_coordinates(client, frame, "robot", in, answer, MOST_ASKED);
        yoke_get_velocities(client, frame, "robot", in, answer, MOST_ASKED);
        yoke_get_joint_wrench(client, frame, "robot/hinge", (yoke_side)(in % 2), in, answer);
    }
}

/* No kernel stands behind a copy, so whatever needs one must say so. */
static void ask_for_a_kernel(yoke_client *client, yoke_frame *frame)
{
    const yoke_journal_entry *entry;
    yoke_subscription *subscription;
    yoke_renderer *renderer;
    double *draft;
    if (yoke_journal_next(client, frame, &entry) >= 0 ||
        yoke_journal_snapshot(client, &entry) >= 0 || yoke_journal_apply(client, "", 0) >= 0 ||
        yoke_wait(client, 0, frame) >= 0 ||
        yoke_subscribe(client, "robot/eye", YOKE_EVERY, &subscription) >= 0 ||
        yoke_render_open(client, "robot/scan", &renderer) >= 0 ||
        yoke_claim(client, "robot", &draft, NULL) >= 0 || yoke_status(client)->state != YOKE_DEAD)
        abort();
}

static void print_all(struct frame_copy *copy, struct arena *arena)
{
    struct selection *selection = copy->selection;
    const yoke_status_info *status = yoke_status(selection->client);
    struct json json = {.out = fuzz.sink};
    json_begin_object(&json, NULL);
    print_state_json(&json, copy, status);
    json_end_object(&json);
    print_state(fuzz.sink, copy, status, arena);
    print_csv_header(fuzz.sink, selection);
    print_csv_row(fuzz.sink, copy);
    print_layout(fuzz.sink, selection, arena);
    print_layout_json(fuzz.sink, selection);
    print_inventory(fuzz.sink, selection->client, arena);
}

static void read_all(yoke_client *client)
{
    struct cli cli = {.command = "dump"};
    struct selection selection;
    select_signals(&cli, client, (struct words){0}, &selection);
    struct frame_copy copy = frame_copy_new(&cli.arena, &selection);
    if (frame_copy_latest(&copy) >= 0) {
        yoke_frame frame = copy.frame;
        print_all(&copy, &cli.arena);
        walk_directory(client, &frame);
        ask_physics(client, &frame);
        ask_for_a_kernel(client, &frame);
        for (uint64_t back = 1; back < MOST_ASKED; back++)
            frame_copy_recall(&copy, frame.number - back);
    }
    arena_free(&selection.arena);
    arena_free(&cli.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!fuzz.original)
        set_up();
    resize(0);
    resize(fuzz.original->size);
    for (size_t i = 0; i < fuzz.page_count; i++)
        write_at(fuzz.pages[i], fuzz.original->base + fuzz.pages[i], PAGE);
    for (struct patch patch; size >= sizeof patch; data += sizeof patch, size -= sizeof patch) {
        memcpy(&patch, data, sizeof patch);
        apply(patch);
    }
    yoke_client *client;
    if (yoke_open_file(fuzz.path, &client) == YOKE_OK)
        read_all(client);
    yoke_detach(client);
    return 0;
}
