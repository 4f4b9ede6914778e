/* Writing images and clouds. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shm/client/optics.h"
#include "shm/layout/lock.h"
#include "shm/layout/sync.h"

struct yoke_renderer {
    struct optics_end end;
    void *lock_page;                /* as a client's */
    uint64_t number;                /* of the capture being written */
    const _Atomic uint64_t *holder; /* the subscription that is waited for */
};

static void tell(struct optics_room *room)
{
    BUMP(&room->futex);
    futex_wake(&room->futex);
}

static void close_renderer(struct optics_end *end)
{
    if (!*end->client->is_parent)
        return;
    STORE(&end->room->serving, 0);
    munmap(((yoke_renderer *)end)->lock_page, 1);
    tell(end->room);
}

static bool is_renderer(const struct optics_end *end)
{
    return end->close == close_renderer;
}

bool optics_renders_itself(const struct optics_end *end)
{
    for (const struct optics_end *other = end->client->optics; other; other = other->next)
        if (is_renderer(other) && other->index == end->index)
            return true;
    return false;
}

static int lock_room(yoke_renderer *renderer)
{
    const struct optics_end *end = &renderer->end;
    bool taken = false;
    /* Asked first, so that a renderer that outlives its kernel is still told of. */
    if (!lock_is_held(end->client->descriptor, LOCK_FIRST_OPTICS + end->index)) {
        int lock = open_for_locking(end->client, &renderer->lock_page);
        if (lock < 0)
            return lock;
        taken = lock_take(lock, LOCK_FIRST_OPTICS + end->index);
        close(lock);
    }
    return taken ? YOKE_OK : fail(YOKE_ERROR_BUSY, "'%s' already has a renderer", end->name);
}

/* A renderer that went astray may have left stamps from the future, and nothing would be due. */
static void clear_if_spoilt(const struct optics_end *end)
{
    struct optics_room *room = end->room;
    yoke_frame frame;
    if (frame_open_newest(end->client, &frame) < 0)
        return;
    uint64_t next = moment_of(frame.epoch, frame.step) + 1;
    if (is_before(next, LOAD(&room->horizon)))
        STORE(&room->horizon, 0);
    for (struct capture_slot *slot = room->slots; slot < room->slots + YOKE_CAPTURE_SLOTS; slot++)
        if (!is_before(moment_of(slot->epoch, slot->step), next))
            seqlock_begin(&slot->number);
}

static int take_room(yoke_renderer *renderer)
{
    struct optics_end *end = &renderer->end;
    size_t size = sizeof *end->room + YOKE_CAPTURE_SLOTS * end->contents_size;
    int result = lock_room(renderer);
    if (result < 0 || (result = segment_make_writable(end->room, size)) < 0) {
        if (renderer->lock_page)
            munmap(renderer->lock_page, 1);
        return result;
    }
    end->close = close_renderer;
    clear_if_spoilt(end);
    STORE(&end->room->serving, 0);
    handshake_fence();
    return YOKE_OK;
}

int yoke_render_open(yoke_client *client, const char *sensor, yoke_renderer **renderer)
{
    *renderer = NULL;
    struct optics_end *end;
    int result = optics_end_new(client, sensor, sizeof **renderer, &end);
    if (result < 0)
        return result;
    if ((result = take_room((void *)end)) < 0)
        optics_end_free(end);
    else
        *renderer = (void *)end;
    return result;
}

static bool subscribes(const yoke_renderer *renderer, union subscription_word word)
{
    return word.sensor == renderer->end.index + 1;
}

static bool holds_the_slot(const yoke_renderer *renderer, union subscription_word word)
{
    return subscribes(renderer, word) && word.holds == HOLDS_SLOTS &&
           (int32_t)((uint32_t)renderer->number - word.cursor) >= YOKE_CAPTURE_SLOTS;
}

static const _Atomic uint64_t *find_subscription(const yoke_renderer *renderer,
                                                 bool (*matches)(const yoke_renderer *,
                                                                 union subscription_word))
{
    const yoke_client *client = renderer->end.client;
    for (size_t i = 0; i < region_count(client, REGION_PARTICIPANTS); i++) {
        const struct participant_slot *slot = region_item(client, REGION_PARTICIPANTS, i);
        const struct record *record = region_item(client, REGION_RECORDS, i);
        if (!LOAD(&slot->nonce))
            continue;
        for (size_t k = 0; k < SUBSCRIPTION_WORDS; k++)
            if (matches(renderer, (union subscription_word){LOAD(&record->optics[k])}))
                return &record->optics[k];
    }
    return NULL;
}

bool yoke_render_wanted(yoke_renderer *renderer)
{
    if (find_subscription(renderer, subscribes))
        return true;
    if (!LOAD(&renderer->end.room->serving))
        return false;
    /* A newcomer either sees that it must wait, or is seen by the second look. */
    STORE(&renderer->end.room->serving, 0);
    handshake_fence();
    return find_subscription(renderer, subscribes) != NULL;
}

static bool any_is_wanted(void *context)
{
    const yoke_client *client = context;
    for (struct optics_end *end = client->optics; end; end = end->next)
        if (is_renderer(end) && yoke_render_wanted((void *)end))
            return true;
    return false;
}

int yoke_render_await(yoke_client *client, double timeout)
{
    int result = participant_check(client);
    if (result < 0)
        return result;
    struct condition wanted = {any_is_wanted, client, &client->doorbell->mail, NULL};
    return optics_await(client, &wanted, timeout, "subscriber in", yoke_world(client)->name);
}

bool yoke_render_due(const yoke_renderer *renderer, uint64_t step)
{
    return optics_stamp(&renderer->end, optics_stamped_by(&renderer->end, step) - 1) == step;
}

static bool is_passed(const struct optics_end *end, uint64_t moment)
{
    uint64_t horizon = LOAD(&end->room->horizon);
    return horizon && is_before(moment, horizon);
}

static bool holder_has_moved_on(void *context)
{
    const yoke_renderer *renderer = context;
    return !holds_the_slot(renderer, (union subscription_word){LOAD(renderer->holder)});
}

/* The last frames outlive the kernel, and a recorder still takes their captures. Nobody evicts a
 * dead subscriber by then, so this wait has a limit of its own. */
static bool holder_drains(yoke_renderer *renderer)
{
    int64_t deadline_ns = clock_now() + SECOND;
    while (!holder_has_moved_on(renderer) && clock_now() < deadline_ns)
        clock_sleep_until(clock_now() + MILLISECOND);
    return holder_has_moved_on(renderer);
}

int yoke_render_begin(yoke_renderer *renderer, const yoke_frame *frame, double timeout,
                      yoke_canvas *canvas)
{
    const struct optics_end *end = &renderer->end;
    uint64_t complete = optics_complete_by(end, frame->step);
    uint64_t stamp = complete ? optics_stamp(end, complete - 1) : 0;
    if (!complete || !yoke_render_due(renderer, frame->step) ||
        is_passed(end, moment_of(frame->epoch, stamp)))
        return fail(YOKE_ERROR_NOT_FOUND, "this frame completes no new capture");
    renderer->number = LOAD(&end->room->newest) + 1;
    while ((renderer->holder = find_subscription(renderer, holds_the_slot))) {
        struct condition moved = {holder_has_moved_on, renderer, (void *)renderer->holder, NULL};
        int result = optics_await(end->client, &moved, timeout, "free slot of", end->name);
        if (result < 0 && !(result == YOKE_ERROR_STOPPED && holder_drains(renderer)))
            return result;
    }
    struct capture_slot *slot = optics_slot(end, renderer->number);
    seqlock_begin(&slot->number);
    slot->epoch = frame->epoch;
    slot->step = stamp;
    *canvas = (yoke_canvas){.step = stamp, .pose = {0, 0, 0, 1}};
    if (end->is_lidar) {
        canvas->points = optics_contents(end, renderer->number);
    } else {
        canvas->depth = optics_contents(end, renderer->number);
        canvas->rgb = (uint8_t *)(canvas->depth + end->width * end->height);
    }
    return YOKE_OK;
}

void yoke_render_publish(yoke_renderer *renderer, const yoke_canvas *canvas)
{
    struct optics_room *room = renderer->end.room;
    struct capture_slot *slot = optics_slot(&renderer->end, renderer->number);
    slot->point_count = canvas->point_count;
    memcpy(slot->pose, canvas->pose, sizeof slot->pose);
    seqlock_end(&slot->number, renderer->number);
    STORE(&room->newest, renderer->number);
    STORE(&room->horizon, moment_of(slot->epoch, slot->step) + 1);
    tell(room);
}

void yoke_render_pass(yoke_renderer *renderer, const yoke_frame *frame)
{
    const struct optics_end *end = &renderer->end;
    uint64_t complete = optics_complete_by(end, frame->step);
    uint64_t horizon = moment_of(frame->epoch, complete ? optics_stamp(end, complete - 1) + 1 : 0);
    if (horizon == LOAD(&end->room->horizon) && LOAD(&end->room->serving))
        return;
    if (!is_passed(end, horizon))
        STORE(&end->room->horizon, horizon);
    STORE(&end->room->serving, 1);
    tell(end->room);
}
