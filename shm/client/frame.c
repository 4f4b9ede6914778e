/* Reading frames from the ring. */
#include "shm/client/client.h"

bool frame_open(const yoke_client *client, uint64_t reference, yoke_frame *frame)
{
    uint64_t number = reference_number(reference);
    if (number == 0 || reference_slot(reference) >= region_count(client, REGION_FRAMES))
        return false;
    const struct frame_slot *slot = region_item(client, REGION_FRAMES, reference_slot(reference));
    if (LOAD(&slot->number) != number)
        return false;
    yoke_frame found = {slot->step, slot->time, number, slot->epoch, slot->generation,
                        slot->seed, slot,       client, {0}};
    if (!seqlock_held(&slot->number, number))
        return false;
    *frame = found;
    return true;
}

int frame_open_newest(const yoke_client *client, yoke_frame *frame)
{
    /* The newest frame is never the one being written, so a failure means that there is a newer
     * one. */
    for (uint64_t tried = 0, reference; (reference = LOAD(&client->run->newest)) != tried;) {
        if (frame_open(client, reference, frame))
            return YOKE_OK;
        tried = reference;
    }
    return fail(YOKE_ERROR_FORMAT, "the segment is damaged: its newest frame is not whole");
}

int yoke_recall(yoke_client *client, uint64_t number, yoke_frame *frame)
{
    size_t slots = region_count(client, REGION_RING_INDEX);
    const _Atomic uint32_t *slot = region_item(client, REGION_RING_INDEX, number % slots);
    if (number > reference_number(LOAD(&client->run->newest)) ||
        !frame_open(client, frame_reference(number, reference_slot(LOAD(slot))), frame))
        return fail(YOKE_ERROR_NOT_FOUND, "frame %llu is not in the ring",
                    (unsigned long long)number);
    return YOKE_OK;
}

/* The scene's own signals keep their place in the frame, and hold NaN while they are removed. The
 * place of one that was added at run time may have gone to another signal. */
static bool is_in_frame(const yoke_frame *frame, yoke_signal signal)
{
    const _Atomic uint32_t *handles = region_item(frame->client, REGION_HANDLES, 0);
    return signal.index < region_count(frame->client, REGION_HANDLES) &&
           LOAD(&handles[signal.index]) == signal.birth && frame->generation >= signal.birth;
}

const double *yoke_values(const yoke_frame *frame, yoke_signal signal)
{
    if (signal.birth && !is_in_frame(frame, signal))
        return region_item(frame->client, REGION_NANS, 0);
    return ((const struct frame_slot *)frame->slot)->values + signal.offset;
}

bool yoke_intact(const yoke_frame *frame)
{
    return seqlock_held(&((const struct frame_slot *)frame->slot)->number, frame->number);
}
