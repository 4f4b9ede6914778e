#include "adapters/ros2/inbox.h"

#include <stdalign.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { MAX_WAITING_BYTES = 64 << 20 };

int inbox_open(struct inbox *inbox)
{
    *inbox =
        (struct inbox){eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), .mutex = PTHREAD_MUTEX_INITIALIZER};
    return inbox->descriptor < 0 ? -1 : 0;
}

void inbox_close(struct inbox *inbox)
{
    close(inbox->descriptor);
    ros_buffer_free(&inbox->waiting);
    ros_buffer_free(&inbox->taken);
}

/* An event is stored with its bytes after it, and padded so that the next is aligned. */
static size_t stored_size(const struct dds_event *event)
{
    return sizeof *event + event->size + -event->size % alignof(struct dds_event);
}

void inbox_add(void *listener, const struct dds_event *event)
{
    struct inbox *inbox = listener;
    pthread_mutex_lock(&inbox->mutex);
    if (event->kind == DDS_SAMPLE && inbox->waiting.size + event->size > MAX_WAITING_BYTES) {
        inbox->overflows++;
    } else {
        struct dds_event *stored = (void *)ros_buffer_extend(&inbox->waiting, stored_size(event));
        *stored = *event;
        if (event->size)
            memcpy(stored + 1, event->bytes, event->size);
    }
    if (!inbox->signalled && !inbox->expected)
        inbox->signalled = eventfd_write(inbox->descriptor, 1) == 0;
    pthread_mutex_unlock(&inbox->mutex);
}

void inbox_expect(struct inbox *inbox)
{
    pthread_mutex_lock(&inbox->mutex);
    inbox->expected = true;
    pthread_mutex_unlock(&inbox->mutex);
}

uint64_t inbox_empty(struct inbox *inbox, void (*handle)(void *context, struct dds_event *event),
                     void *context)
{
    pthread_mutex_lock(&inbox->mutex);
    if (inbox->signalled)
        eventfd_read(inbox->descriptor, &(eventfd_t){0});
    inbox->signalled = inbox->expected = false;
    struct ros_buffer events = inbox->waiting;
    inbox->waiting = inbox->taken;
    inbox->waiting.size = 0;
    inbox->taken = events;
    uint64_t overflows = inbox->overflows;
    inbox->overflows = 0;
    pthread_mutex_unlock(&inbox->mutex);
    for (size_t at = 0; at < events.size;) {
        struct dds_event *event = (void *)(events.bytes + at);
        at += stored_size(event);
        event->bytes = event + 1;
        handle(context, event);
    }
    return overflows;
}
