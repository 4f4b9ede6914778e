/* Reading images and clouds. */
#include <string.h>
#include <sys/eventfd.h>

#include "shm/client/optics.h"

struct yoke_subscription {
    struct endpoint end;
    yoke_delivery delivery;
    _Atomic uint64_t *word; /* in the client's record */
    uint64_t start;         /* the timestamp of the newest frame when it began */
    uint64_t consumed;      /* the last capture that was returned or skipped */
    uint64_t target;        /* the timestamp that yoke_capture_for waits for */
    uint64_t target_frame;  /* and the frame that the renderer must have passed, or 0 */
    struct notifier *notifier;
    int descriptor; /* of the notifier, if there is one */
};

/* Lets the renderer overwrite every capture before this one. */
static void release_before(yoke_subscription *subscription, uint64_t number)
{
    bool holds = subscription->delivery == YOKE_EVERY &&
                 yoke_world(subscription->end.client)->mode == YOKE_LOCKSTEP;
    union subscription_word word = {
        .cursor = (uint32_t)number,
        .sensor = (uint16_t)(subscription->end.index + 1),
        .holds = holds ? HOLDS_SLOTS : 0,
    };
    if (LOAD(subscription->word) == word.whole)
        return;
    STORE(subscription->word, word.whole);
    if (word.holds)
        futex_wake((void *)subscription->word);
}

static void close_subscription(struct endpoint *end)
{
    yoke_subscription *subscription = (void *)end;
    if (*end->client->is_parent) {
        STORE(subscription->word, 0);
        futex_wake((void *)subscription->word);
    }
    notifier_free(subscription->notifier);
}

/* True unless there is a renderer that has yet to notice its subscribers, or one is on its way. */
static bool is_served(void *context)
{
    const struct endpoint *end = context;
    bool has_renderer = lock_is_held(end->client->descriptor, LOCK_FIRST_OPTICS + end->index);
    return optics_renders_itself(end) ||
           (has_renderer ? LOAD(&end->ring->serving) : !end->awaits_renderer);
}

static bool read_timestamp(const struct endpoint *end, uint64_t number, uint64_t *timestamp)
{
    const struct capture_slot *slot = optics_slot(end, number);
    if (number == 0 || LOAD(&slot->number) != number)
        return false;
    *timestamp = timestamp_of(slot->epoch, slot->step);
    return seqlock_held(&slot->number, number);
}

static bool open_slot(const struct endpoint *end, uint64_t number, yoke_capture *capture)
{
    const struct capture_slot *slot = optics_slot(end, number);
    if (number == 0 || LOAD(&slot->number) != number)
        return false;
    bool is_chosen = end->copies && end->client->copy != YOKE_ALL_COPIES;
    yoke_canvas contents = optics_contents(end, number, is_chosen ? end->client->copy : 0);
    const yoke_capture_part *part = contents.parts;
    yoke_capture found = {.number = number, .epoch = slot->epoch, .step = slot->step, .slot = slot};
    if (part && is_chosen) {
        found.step = part->step;
        found.epoch = follows_own_epochs(end->client) ? part->epoch : found.epoch;
    } else {
        found.copies = end->copies;
        found.parts = part;
    }
    found.time = (double)found.step * yoke_world(end->client)->step_size;
    memcpy(found.pose, part ? part->pose : slot->pose, sizeof found.pose);
    found.width = end->width;
    found.height = end->height;
    uint64_t count = !contents.points ? 0 : part ? part->point_count : slot->point_count;
    size_t rays = end->width * end->height;
    found.points = contents.points;
    found.point_count = count < rays ? count : rays;
    found.depth = contents.depth;
    found.segments = contents.segments;
    found.rgb = contents.rgb;
    if (!seqlock_held(&slot->number, number))
        return false;
    *capture = found;
    return true;
}

static uint64_t oldest_in_ring(const struct endpoint *end, uint64_t newest)
{
    return newest < end->slots ? 1 : newest - end->slots + 1;
}

/* The number of the last capture that is stamped before this time, as far as the ring tells. */
static uint64_t last_before(const struct endpoint *end, uint64_t timestamp)
{
    uint64_t number = LOAD(&end->ring->newest), stamp;
    while (read_timestamp(end, number, &stamp) && !is_before(stamp, timestamp))
        number--;
    return number;
}

static int start(yoke_subscription *subscription)
{
    struct endpoint *end = &subscription->end;
    yoke_client *client = end->client;
    yoke_frame frame;
    int result = frame_open_newest(client, &frame);
    if (result < 0)
        return result;
    subscription->start = timestamp_of(batch_epoch(&frame), yoke_batch_step(&frame));
    subscription->consumed = last_before(end, subscription->start);
    release_before(subscription, subscription->consumed + 1);
    /* Pairs with the fence of a renderer that starts, or is about to stop serving. */
    handshake_fence();
    send_mail(client);
    futex_wake(&client->doorbell->mail); /* yoke_render_await sleeps on this */
    yoke_role role = client->options.role;
    if (yoke_world(client)->mode != YOKE_LOCKSTEP ||
        (subscription->delivery == YOKE_NEWEST && role != YOKE_CONTROLLER && role != YOKE_FOLLOWER))
        return YOKE_OK;
    return sleep_until(client, NULL, (struct condition){is_served, end, &end->ring->futex, NULL},
                       client->options.timeout, "answer from the renderer of", end->name);
}

int yoke_subscribe(yoke_client *client, const char *sensor, yoke_delivery delivery,
                   yoke_subscription **subscription)
{
    *subscription = NULL;
    if ((unsigned)delivery > YOKE_EVERY)
        return fail(YOKE_ERROR_INVALID, "the delivery is %d; expected a yoke_delivery", delivery);
    struct endpoint *end;
    int result = endpoint_new(client, sensor, sizeof **subscription, true, &end);
    if (result < 0)
        return result;
    yoke_subscription *made = (void *)end;
    made->delivery = delivery;
    for (size_t i = 0; i < SUBSCRIPTION_WORDS && !made->word; i++) {
        if (LOAD(&client->record->optics[i]) == 0)
            made->word = &client->record->optics[i];
        if (LOAD(&client->record->optics_used) <= i)
            STORE(&client->record->optics_used, i + 1);
    }
    if (made->word) {
        end->close = close_subscription;
        result = start(made);
    } else {
        result = fail(YOKE_ERROR_BUSY, "a client can have %zu subscriptions; attach another",
                      SUBSCRIPTION_WORDS);
    }
    if (result < 0)
        endpoint_free(end);
    else
        *subscription = made;
    return result;
}

void yoke_unsubscribe(yoke_subscription *subscription)
{
    if (subscription)
        endpoint_free(&subscription->end);
}

bool yoke_capture_intact(const yoke_capture *capture)
{
    return seqlock_held(&((const struct capture_slot *)capture->slot)->number, capture->number);
}

/* Recovers from a renderer that has corrupted `newest`. If it went back, all in the ring count as
 * new again; if it names no capture, none does. */
static void resynchronize(yoke_subscription *subscription)
{
    const struct endpoint *end = &subscription->end;
    uint64_t newest = LOAD(&end->ring->newest);
    bool is_missing = newest != subscription->consumed &&
                      !open_slot(end, newest, &(yoke_capture){0}) &&
                      LOAD(&end->ring->newest) == newest;
    if (!is_missing && newest >= subscription->consumed)
        return;
    subscription->consumed = is_missing ? newest : oldest_in_ring(end, newest) - 1;
    release_before(subscription, subscription->consumed + 1);
}

static bool has_next(void *context)
{
    yoke_subscription *subscription = context;
    resynchronize(subscription);
    return LOAD(&subscription->end.ring->newest) > subscription->consumed;
}

/* Call before looking at the ring, so that a capture that comes afterwards is signalled. */
static int drain(const yoke_subscription *subscription)
{
    int result = participant_check(subscription->end.client);
    if (result == YOKE_OK)
        notifier_rearm(subscription->notifier, NULL, NULL);
    return result;
}

static int deliver(yoke_subscription *subscription, const yoke_capture *capture)
{
    if (capture->number >= subscription->consumed) {
        subscription->consumed = capture->number;
        release_before(subscription, capture->number);
    }
    return YOKE_OK;
}

int yoke_capture_latest(yoke_subscription *subscription, yoke_capture *capture)
{
    const struct endpoint *end = &subscription->end;
    int result = participant_check(end->client);
    if (result < 0)
        return result;
    /* The newest is never the one being written, so a failure means that there is a newer one. */
    for (uint64_t tried = 0, newest; (newest = LOAD(&end->ring->newest)) != tried; tried = newest)
        if (open_slot(end, newest, capture))
            return deliver(subscription, capture);
    return fail(YOKE_ERROR_NOT_FOUND, "'%s' has no capture yet", end->name);
}

int yoke_capture_next(yoke_subscription *subscription, double timeout, yoke_capture *capture)
{
    const struct endpoint *end = &subscription->end;
    struct condition arrival = {has_next, subscription, &end->ring->futex, NULL};
    int result = drain(subscription);
    if (result < 0 ||
        (result = sleep_until(end->client, NULL, arrival, timeout, "capture from", end->name)) < 0)
        return result;
    uint64_t newest = LOAD(&end->ring->newest), oldest = oldest_in_ring(end, newest);
    uint64_t first = subscription->consumed < oldest ? oldest : subscription->consumed + 1;
    for (uint64_t n = first; subscription->delivery == YOKE_EVERY && n < newest; n++) {
        if (!open_slot(end, n, capture))
            continue;
        if (subscription->notifier) /* there are more to take */
            eventfd_write(subscription->descriptor, 1);
        return deliver(subscription, capture);
    }
    return yoke_capture_latest(subscription, capture);
}

/* Its number, or 0. Of several with one stamp, a frame from before a copy's reset gets the earlier.
 */
static uint64_t find_target(const yoke_subscription *subscription)
{
    const struct endpoint *end = &subscription->end;
    uint64_t number = last_before(end, subscription->target + 1), stamp;
    while (subscription->target_frame &&
           optics_slot(end, number)->frame > subscription->target_frame &&
           read_timestamp(end, number - 1, &stamp) && stamp == subscription->target)
        number--;
    return read_timestamp(end, number, &stamp) && stamp == subscription->target ? number : 0;
}

static void skip_before(yoke_subscription *subscription, uint64_t timestamp)
{
    resynchronize(subscription);
    uint64_t last = last_before(&subscription->end, timestamp);
    if (last >= subscription->consumed) {
        subscription->consumed = last;
        release_before(subscription, last + 1);
    }
}

/* Releases earlier captures as they come, since the target may need their slots. */
static bool target_is_settled(void *context)
{
    yoke_subscription *subscription = context;
    skip_before(subscription, subscription->target);
    uint64_t so_far = subscription->target_frame ? find_target(subscription) : 0;
    if (so_far > subscription->consumed)
        release_before(subscription, so_far);
    uint64_t watermark = LOAD(&subscription->end.ring->watermark);
    return watermark && is_before(subscription->target, watermark) &&
           LOAD(&subscription->end.ring->passed) >= subscription->target_frame;
}

int yoke_capture_for(yoke_subscription *subscription, const yoke_frame *frame, double timeout,
                     yoke_capture *capture)
{
    const struct endpoint *end = &subscription->end;
    int result = drain(subscription);
    if (result < 0)
        return result;
    optics_follow_directory(&subscription->end);
    uint64_t step = yoke_batch_step(frame), complete = optics_complete_by(end, step, end->delay);
    subscription->target = timestamp_of(batch_epoch(frame), complete ? complete - 1 : 0);
    subscription->target_frame = optics_redraws_at(end, step) ? frame->number : 0;
    if (!complete || is_before(subscription->target, subscription->start)) {
        skip_before(subscription, subscription->target);
        return fail(YOKE_ERROR_NOT_FOUND, "'%s' has completed no capture since %s", end->name,
                    complete ? "the subscription" : "the epoch began");
    }
    struct condition settled = {target_is_settled, subscription, &end->ring->futex, NULL};
    if ((result = sleep_until(end->client, NULL, settled, timeout, "capture from", end->name)) < 0)
        return result;
    yoke_capture found;
    if (!open_slot(end, find_target(subscription), &found))
        return fail(YOKE_ERROR_NOT_FOUND,
                    "the capture of '%s' for step %llu was left out or is overwritten", end->name,
                    (unsigned long long)frame->step);
    *capture = found;
    return deliver(subscription, capture);
}

int yoke_capture_descriptor(yoke_subscription *subscription)
{
    const struct endpoint *end = &subscription->end;
    int result = participant_check(end->client);
    if (result < 0 || subscription->notifier)
        return result < 0 ? result : subscription->descriptor;
    subscription->descriptor =
        notifier_open(&subscription->notifier, end->client, &end->ring->futex, NULL);
    notifier_rearm(subscription->notifier, has_next, subscription);
    return subscription->descriptor;
}
