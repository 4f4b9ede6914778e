/* Reading images and clouds. */
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "shm/base/thread.h"
#include "shm/client/optics.h"
#include "shm/layout/lock.h"
#include "shm/layout/sync.h"

struct yoke_subscription {
    struct optics_end end;
    yoke_delivery delivery;
    _Atomic uint64_t *word; /* in the client's record */
    uint64_t start;         /* the moment of the newest frame when it began */
    uint64_t had;           /* the last capture that was given or passed over */
    uint64_t target;        /* the moment that yoke_capture_for waits for */
    int descriptor;         /* -1 until asked for */
    pthread_t watcher;
    _Atomic bool ending;
    uint32_t news_seen; /* by the watcher */
};

/* Lets the renderer overwrite every capture before this one. */
static void need_from(yoke_subscription *subscription, uint64_t number)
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

static void close_subscription(struct optics_end *end)
{
    yoke_subscription *subscription = (void *)end;
    if (*end->client->is_parent) {
        STORE(subscription->word, 0);
        futex_wake((void *)subscription->word);
    }
    if (subscription->descriptor < 0)
        return;
    if (*end->client->is_parent) {
        /* The futex is not ours to change; if this wake comes too early, the next probe ends it. */
        STORE(&subscription->ending, true);
        futex_wake(&end->room->futex);
        pthread_join(subscription->watcher, NULL);
    }
    close(subscription->descriptor);
}

static bool is_served(void *context)
{
    const struct optics_end *end = context;
    return !lock_is_held(end->client->descriptor, LOCK_FIRST_OPTICS + end->index) ||
           optics_renders_itself(end) || LOAD(&end->room->serving);
}

static bool open_slot(const struct optics_end *end, uint64_t number, yoke_capture *capture)
{
    const struct capture_slot *slot = optics_slot(end, number);
    if (number == 0 || LOAD(&slot->number) != number)
        return false;
    size_t rays = end->width * end->height;
    yoke_capture found = {.number = number, .epoch = slot->epoch, .step = slot->step, .slot = slot};
    found.time = (double)found.step * yoke_world(end->client)->step_size;
    memcpy(found.pose, slot->pose, sizeof found.pose);
    found.width = end->width;
    found.height = end->height;
    if (end->is_lidar) {
        uint64_t count = slot->point_count;
        found.points = optics_contents(end, number);
        found.point_count = count < rays ? count : rays;
    } else {
        found.depth = optics_contents(end, number);
        found.rgb = (const uint8_t *)(found.depth + rays);
    }
    if (!seqlock_held(&slot->number, number))
        return false;
    *capture = found;
    return true;
}

static uint64_t oldest_in_ring(uint64_t newest)
{
    return newest < YOKE_CAPTURE_SLOTS ? 1 : newest - YOKE_CAPTURE_SLOTS + 1;
}

/* The number of the last capture that is stamped before the moment, as far as the ring tells. */
static uint64_t last_before(const struct optics_end *end, uint64_t moment)
{
    uint64_t number = LOAD(&end->room->newest);
    yoke_capture capture;
    while (open_slot(end, number, &capture) &&
           !is_before(moment_of(capture.epoch, capture.step), moment))
        number--;
    return number;
}

static int start(yoke_subscription *subscription)
{
    struct optics_end *end = &subscription->end;
    yoke_client *client = end->client;
    yoke_frame frame;
    int result = frame_open_newest(client, &frame);
    if (result < 0)
        return result;
    subscription->start = moment_of(frame.epoch, frame.step);
    subscription->had = last_before(end, subscription->start);
    need_from(subscription, subscription->had + 1);
    /* Pairs with the fence of a renderer that starts, or is about to stop serving. */
    handshake_fence();
    send_mail(client);
    futex_wake(&client->doorbell->mail);
    yoke_role role = client->options.role;
    if (yoke_world(client)->mode != YOKE_LOCKSTEP ||
        (subscription->delivery == YOKE_NEWEST && role != YOKE_CONTROLLER && role != YOKE_FOLLOWER))
        return YOKE_OK;
    return optics_await(client, &(struct condition){is_served, end, &end->room->futex, NULL},
                        client->options.timeout, "answer from the renderer of", end->name);
}

int yoke_subscribe(yoke_client *client, const char *sensor, yoke_delivery delivery,
                   yoke_subscription **subscription)
{
    *subscription = NULL;
    if ((unsigned)delivery > YOKE_EVERY)
        return fail(YOKE_ERROR_INVALID, "the delivery is %d; expected a yoke_delivery", delivery);
    struct optics_end *end;
    int result = optics_end_new(client, sensor, sizeof **subscription, &end);
    if (result < 0)
        return result;
    yoke_subscription *made = (void *)end;
    made->delivery = delivery;
    made->descriptor = -1;
    for (size_t i = 0; i < SUBSCRIPTION_WORDS && !made->word; i++)
        if (LOAD(&client->record->optics[i]) == 0)
            made->word = &client->record->optics[i];
    if (made->word) {
        end->close = close_subscription;
        result = start(made);
    } else {
        result = fail(YOKE_ERROR_BUSY, "a client can have %zu subscriptions; attach another",
                      SUBSCRIPTION_WORDS);
    }
    if (result < 0)
        optics_end_free(end);
    else
        *subscription = made;
    return result;
}

void yoke_unsubscribe(yoke_subscription *subscription)
{
    if (subscription)
        optics_end_free(&subscription->end);
}

bool yoke_capture_intact(const yoke_capture *capture)
{
    return seqlock_held(&((const struct capture_slot *)capture->slot)->number, capture->number);
}

/* Only where a renderer has written noise can the newest number go back, which makes all in the
 * ring new again, or name no capture, which leaves nothing to be had. */
static void follow_numbering(yoke_subscription *subscription)
{
    const struct optics_end *end = &subscription->end;
    uint64_t newest = LOAD(&end->room->newest);
    bool is_void = newest != subscription->had && !open_slot(end, newest, &(yoke_capture){0}) &&
                   LOAD(&end->room->newest) == newest;
    if (!is_void && newest >= subscription->had)
        return;
    subscription->had = is_void ? newest : oldest_in_ring(newest) - 1;
    need_from(subscription, subscription->had + 1);
}

static bool has_next(void *context)
{
    yoke_subscription *subscription = context;
    follow_numbering(subscription);
    return LOAD(&subscription->end.room->newest) > subscription->had;
}

/* Comes before looking at the room, so that news cannot be drained unseen. */
static int drain(const yoke_subscription *subscription)
{
    int result = participant_check(subscription->end.client);
    if (result == YOKE_OK && subscription->descriptor >= 0)
        eventfd_read(subscription->descriptor, &(eventfd_t){0});
    return result;
}

static int give(yoke_subscription *subscription, const yoke_capture *capture)
{
    if (capture->number >= subscription->had) {
        subscription->had = capture->number;
        need_from(subscription, capture->number);
    }
    return YOKE_OK;
}

int yoke_capture_latest(yoke_subscription *subscription, yoke_capture *capture)
{
    const struct optics_end *end = &subscription->end;
    int result = participant_check(end->client);
    if (result < 0)
        return result;
    /* The newest is never the one being written, so only a newer one can spoil it. */
    for (uint64_t tried = 0, newest; (newest = LOAD(&end->room->newest)) != tried; tried = newest)
        if (open_slot(end, newest, capture))
            return give(subscription, capture);
    return fail(YOKE_ERROR_NOT_FOUND, "'%s' has no capture yet", end->name);
}

int yoke_capture_next(yoke_subscription *subscription, double timeout, yoke_capture *capture)
{
    const struct optics_end *end = &subscription->end;
    struct condition news = {has_next, subscription, &end->room->futex, NULL};
    int result = drain(subscription);
    if (result < 0 ||
        (result = optics_await(end->client, &news, timeout, "capture from", end->name)) < 0)
        return result;
    uint64_t newest = LOAD(&end->room->newest), oldest = oldest_in_ring(newest);
    uint64_t first = subscription->had < oldest ? oldest : subscription->had + 1;
    for (uint64_t n = first; subscription->delivery == YOKE_EVERY && n < newest; n++) {
        if (!open_slot(end, n, capture))
            continue;
        if (subscription->descriptor >= 0)
            eventfd_write(subscription->descriptor, 1);
        return give(subscription, capture);
    }
    return yoke_capture_latest(subscription, capture);
}

static bool find_target(const yoke_subscription *subscription, yoke_capture *capture)
{
    const struct optics_end *end = &subscription->end;
    return open_slot(end, last_before(end, subscription->target + 1), capture) &&
           moment_of(capture->epoch, capture->step) == subscription->target;
}

static void pass_over_those_before(yoke_subscription *subscription, uint64_t moment)
{
    follow_numbering(subscription);
    uint64_t last = last_before(&subscription->end, moment);
    if (last >= subscription->had) {
        subscription->had = last;
        need_from(subscription, last + 1);
    }
}

/* Lets go of earlier captures as they come, since the target may need their slots. */
static bool target_is_settled(void *context)
{
    yoke_subscription *subscription = context;
    pass_over_those_before(subscription, subscription->target);
    uint64_t horizon = LOAD(&subscription->end.room->horizon);
    return horizon && is_before(subscription->target, horizon);
}

int yoke_capture_for(yoke_subscription *subscription, const yoke_frame *frame, double timeout,
                     yoke_capture *capture)
{
    const struct optics_end *end = &subscription->end;
    int result = drain(subscription);
    if (result < 0)
        return result;
    uint64_t complete = optics_complete_by(end, frame->step);
    subscription->target = moment_of(frame->epoch, complete ? optics_stamp(end, complete - 1) : 0);
    if (!complete || is_before(subscription->target, subscription->start)) {
        pass_over_those_before(subscription, subscription->target);
        return fail(YOKE_ERROR_NOT_FOUND, "'%s' has completed no capture since %s", end->name,
                    complete ? "the subscription" : "the epoch began");
    }
    struct condition settled = {target_is_settled, subscription, &end->room->futex, NULL};
    if ((result = optics_await(end->client, &settled, timeout, "capture from", end->name)) < 0)
        return result;
    yoke_capture found;
    if (!find_target(subscription, &found))
        return fail(YOKE_ERROR_NOT_FOUND,
                    "the capture of '%s' for step %llu was left out or is overwritten", end->name,
                    (unsigned long long)frame->step);
    *capture = found;
    return give(subscription, capture);
}

static bool has_news(void *context)
{
    yoke_subscription *subscription = context;
    return LOAD(&subscription->end.room->futex) != subscription->news_seen ||
           LOAD(&subscription->ending);
}

/* A futex cannot join poll, so this turns the room's news, and the kernel's end, into events. */
static void *watch(void *context)
{
    yoke_subscription *subscription = context;
    const struct optics_end *end = &subscription->end;
    struct condition news = {has_news, subscription, &end->room->futex, NULL};
    while (!LOAD(&subscription->ending)) {
        bool changed = wait_asleep(NULL, &news, clock_now() + KERNEL_PROBE_NS) == WAIT_DONE;
        if (changed)
            subscription->news_seen = LOAD(&end->room->futex);
        if (changed || !kernel_lives(end->client))
            eventfd_write(subscription->descriptor, 1);
    }
    return NULL;
}

int yoke_capture_descriptor(yoke_subscription *subscription)
{
    int result = participant_check(subscription->end.client);
    if (result < 0 || subscription->descriptor >= 0)
        return result < 0 ? result : subscription->descriptor;
    subscription->news_seen = LOAD(&subscription->end.room->futex);
    subscription->descriptor = eventfd(has_next(subscription), EFD_CLOEXEC | EFD_NONBLOCK);
    if (subscription->descriptor < 0)
        return fail_system("cannot make the descriptor");
    if (thread_start(&subscription->watcher, watch, subscription) == 0)
        return subscription->descriptor;
    result = fail_system("cannot make the descriptor");
    close(subscription->descriptor);
    subscription->descriptor = -1;
    return result;
}
