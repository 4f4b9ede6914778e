/* Writing images and clouds. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shm/client/optics.h"

struct yoke_renderer {
    struct endpoint end;
    void *lock_page;                 /* see open_for_locking */
    uint64_t number;                 /* of the capture being written */
    uint64_t complete;               /* from optics_complete_by, for its frame */
    const _Atomic uint64_t *blocker; /* the subscription that is waited for */
};

static void notify_subscribers(struct capture_ring *ring)
{
    BUMP(&ring->futex);
    futex_wake(&ring->futex);
}

static void close_renderer(struct endpoint *end)
{
    if (!*end->client->is_parent)
        return;
    STORE(&end->ring->serving, 0);
    munmap(((yoke_renderer *)end)->lock_page, 1);
    notify_subscribers(end->ring);
}

static bool is_renderer(const struct endpoint *end)
{
    return end->close == close_renderer;
}

bool optics_renders_itself(const struct endpoint *end)
{
    for (const struct endpoint *other = end->client->optics; other; other = other->next)
        if (is_renderer(other) && other->index == end->index)
            return true;
    return false;
}

static int lock_ring(yoke_renderer *renderer)
{
    const struct endpoint *end = &renderer->end;
    bool taken = false;
    /* Checked first, so that a renderer that has outlived its kernel is still reported as busy. */
    if (!lock_is_held(end->client->descriptor, LOCK_FIRST_OPTICS + end->index)) {
        int lock = open_for_locking(end->client, &renderer->lock_page);
        if (lock < 0)
            return lock;
        taken = lock_take(lock, LOCK_FIRST_OPTICS + end->index);
        close(lock);
    }
    return taken ? YOKE_OK : fail(YOKE_ERROR_BUSY, "'%s' already has a renderer", end->name);
}

/* A faulty renderer may have left timestamps in the future, and then nothing would ever be due. */
static void clear_future_stamps(const struct endpoint *end)
{
    struct capture_ring *ring = end->ring;
    yoke_frame frame;
    if (frame_open_newest(end->client, &frame) < 0)
        return;
    uint64_t next = timestamp_of(frame.epoch, frame.step) + 1;
    if (is_before(next, LOAD(&ring->watermark)))
        STORE(&ring->watermark, 0);
    for (struct capture_slot *slot = ring->slots; slot < ring->slots + end->slots; slot++)
        if (!is_before(timestamp_of(slot->epoch, slot->step), next))
            seqlock_begin(&slot->number);
}

static int take_ring(yoke_renderer *renderer)
{
    struct endpoint *end = &renderer->end;
    size_t size = sizeof *end->ring + end->slots * end->contents_size;
    int result = lock_ring(renderer);
    if (result < 0 || (result = segment_make_writable(end->ring, size)) < 0) {
        if (renderer->lock_page)
            munmap(renderer->lock_page, 1);
        return result;
    }
    end->close = close_renderer;
    clear_future_stamps(end);
    STORE(&end->ring->serving, 0);
    handshake_fence(); /* pairs with the one in a subscriber's start() */
    return YOKE_OK;
}

int yoke_render_open(yoke_client *client, const char *sensor, yoke_renderer **renderer)
{
    *renderer = NULL;
    struct endpoint *end;
    int result = endpoint_new(client, sensor, sizeof **renderer, false, &end);
    if (result < 0)
        return result;
    if ((result = take_ring((void *)end)) < 0)
        endpoint_free(end);
    else
        *renderer = (void *)end;
    return result;
}

void yoke_render_close(yoke_renderer *renderer)
{
    if (renderer)
        endpoint_free(&renderer->end);
}

static bool subscribes(const yoke_renderer *renderer, union subscription_word word)
{
    return word.sensor == renderer->end.index + 1;
}

static bool holds_the_slot(const yoke_renderer *renderer, union subscription_word word)
{
    return subscribes(renderer, word) && word.holds == HOLDS_SLOTS &&
           (int32_t)((uint32_t)renderer->number - word.cursor) >= (int32_t)renderer->end.slots;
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
        for (size_t k = 0, used = LOAD(&record->optics_used); k < used && k < SUBSCRIPTION_WORDS;
             k++)
            if (matches(renderer, (union subscription_word){LOAD(&record->optics[k])}))
                return &record->optics[k];
    }
    return NULL;
}

/* The whole capture with this number, or NULL. */
static struct capture_slot *whole_slot(const struct endpoint *end, uint64_t number)
{
    struct capture_slot *slot = optics_slot(end, number);
    return LOAD(&slot->number) == number ? slot : NULL;
}

static void drop_delayed(const struct endpoint *end)
{
    struct capture_slot *slot;
    for (uint64_t n = LOAD(&end->ring->newest) + 1; (slot = whole_slot(end, n)); n++)
        seqlock_begin(&slot->number);
}

/* Publishes the whole captures that are stamped before `complete`. Those of an epoch that has ended
 * never arrive. */
static void publish_complete(const struct endpoint *end, uint64_t epoch, uint64_t complete)
{
    struct capture_ring *ring = end->ring;
    const struct capture_slot *slot;
    while ((slot = whole_slot(end, LOAD(&ring->newest) + 1)) && slot->epoch == epoch &&
           slot->step < complete) {
        STORE(&ring->newest, LOAD(&ring->newest) + 1);
        STORE(&ring->watermark, timestamp_of(epoch, slot->step) + 1);
        notify_subscribers(ring);
    }
    if (slot && slot->epoch != epoch)
        drop_delayed(end);
}

bool yoke_render_wanted(yoke_renderer *renderer)
{
    optics_follow_directory(&renderer->end);
    if (find_subscription(renderer, subscribes))
        return true;
    if (!LOAD(&renderer->end.ring->serving))
        return false;
    /* Either a new subscriber sees that it must wait, or the second look sees the subscriber. */
    STORE(&renderer->end.ring->serving, 0);
    handshake_fence();
    bool wanted = find_subscription(renderer, subscribes);
    if (!wanted)
        drop_delayed(&renderer->end);
    return wanted;
}

static bool any_is_wanted(void *context)
{
    const yoke_client *client = context;
    for (struct endpoint *end = client->optics; end; end = end->next)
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
    return sleep_until(client, NULL, wanted, timeout, "subscriber in", yoke_world(client)->name);
}

bool yoke_render_due(const yoke_renderer *renderer, uint64_t step)
{
    return sampling_is_due(renderer->end.steps, step);
}

static bool is_passed(const struct endpoint *end, uint64_t timestamp)
{
    uint64_t watermark = LOAD(&end->ring->watermark);
    return watermark && is_before(timestamp, watermark);
}

static bool blocker_has_moved_on(void *context)
{
    const yoke_renderer *renderer = context;
    return !holds_the_slot(renderer, (union subscription_word){LOAD(renderer->blocker)});
}

/* After the kernel has stopped, a recorder still takes the captures of the last frames. Nobody
 * evicts a dead subscriber then, so this wait has a limit of its own. */
static bool blocker_drains(yoke_renderer *renderer)
{
    int64_t deadline_ns = clock_now() + SECOND;
    while (!blocker_has_moved_on(renderer) && clock_now() < deadline_ns)
        clock_sleep_until(clock_now() + MILLISECOND);
    return blocker_has_moved_on(renderer);
}

/* Whether the newest capture is of this step, and a copy has been reset since. */
static bool is_outdated(const struct endpoint *end, const yoke_frame *frame)
{
    uint64_t newest = LOAD(&end->ring->newest);
    const struct capture_slot *slot = whole_slot(end, newest);
    if (!optics_redraws_at(end, frame->step) || !newest || !slot || slot->frame >= frame->number ||
        slot->epoch != frame->epoch || slot->step != frame->step)
        return false;
    const yoke_capture_part *parts = optics_contents(end, newest, 0).parts;
    yoke_frame one;
    for (size_t k = 0; k < end->copies && yoke_frame_of_copy(frame, k, &one) == YOKE_OK; k++)
        if (one.epoch != parts[k].epoch || one.step != parts[k].step)
            return true;
    return false;
}

static yoke_canvas open_canvas(const struct endpoint *end, uint64_t number, bool redraws)
{
    yoke_canvas canvas = optics_contents(end, number, 0);
    if (redraws)
        memcpy(canvas.parts, optics_contents(end, number - 1, 0).parts, end->contents_size);
    for (size_t k = 0; !redraws && k < end->copies; k++)
        canvas.parts[k] = (yoke_capture_part){.step = UINT64_MAX, .pose[3] = 1};
    canvas.pose[3] = 1;
    return canvas;
}

int yoke_render_begin(yoke_renderer *renderer, const yoke_frame *frame, double timeout,
                      yoke_canvas *canvas)
{
    const struct endpoint *end = &renderer->end;
    optics_follow_directory(&renderer->end);
    renderer->complete = optics_complete_by(end, frame->step, end->delay);
    publish_complete(end, frame->epoch, renderer->complete);
    uint64_t rendered = optics_complete_by(end, frame->step, 0),
             stamp = rendered ? rendered - 1 : 0;
    uint64_t newest = LOAD(&end->ring->newest);
    bool redraws = is_outdated(end, frame);
    bool is_new = redraws || (rendered && yoke_render_due(renderer, frame->step) &&
                              !is_passed(end, timestamp_of(frame->epoch, stamp)));
    const struct capture_slot *delayed;
    for (renderer->number = newest + 1; (delayed = whole_slot(end, renderer->number));
         renderer->number++)
        is_new &= delayed->step < stamp;
    if (!is_new || renderer->number - newest >= end->slots)
        return fail(YOKE_ERROR_NOT_FOUND, "this frame completes no new capture");
    while ((renderer->blocker = find_subscription(renderer, holds_the_slot))) {
        struct condition moved = {blocker_has_moved_on, renderer, (void *)renderer->blocker, NULL};
        int result = sleep_until(end->client, NULL, moved, timeout, "free slot of", end->name);
        if (result < 0 && !(result == YOKE_ERROR_STOPPED && blocker_drains(renderer)))
            return result;
    }
    struct capture_slot *slot = optics_slot(end, renderer->number);
    seqlock_begin(&slot->number);
    slot->epoch = frame->epoch;
    slot->step = stamp;
    slot->frame = frame->number;
    *canvas = open_canvas(end, renderer->number, redraws);
    canvas->step = stamp;
    return YOKE_OK;
}

void yoke_render_publish(yoke_renderer *renderer, const yoke_canvas *canvas)
{
    struct capture_slot *slot = optics_slot(&renderer->end, renderer->number);
    slot->point_count = canvas->point_count;
    memcpy(slot->pose, canvas->pose, sizeof slot->pose);
    seqlock_end(&slot->number, renderer->number);
    publish_complete(&renderer->end, slot->epoch, renderer->complete);
}

void yoke_render_pass(yoke_renderer *renderer, const yoke_frame *frame)
{
    const struct endpoint *end = &renderer->end;
    uint64_t complete = optics_complete_by(end, frame->step, end->delay);
    uint64_t watermark = timestamp_of(frame->epoch, complete);
    publish_complete(end, frame->epoch, complete);
    bool is_awaited =
        optics_redraws_at(end, frame->step) && LOAD(&end->ring->passed) != frame->number;
    if (watermark == LOAD(&end->ring->watermark) && LOAD(&end->ring->serving) && !is_awaited)
        return;
    STORE(&end->ring->passed, frame->number);
    if (!is_passed(end, watermark))
        STORE(&end->ring->watermark, watermark);
    STORE(&end->ring->serving, 1);
    notify_subscribers(end->ring);
}
