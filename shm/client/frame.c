/* Reading frames from the ring. */
#include "shm/client/client.h"

static const struct row_tail *tail_of(const yoke_frame *frame)
{
    static const struct row_tail single_run;
    const yoke_client *client = frame->client;
    return client->copies ? tail_of_row(frame->slot, client->row_bytes) : &single_run;
}

/* Check the row's seqlock afterwards. */
static yoke_frame read_row(const yoke_client *client, const struct frame_slot *row, uint64_t number)
{
    return (yoke_frame){row->step, row->time, number, row->epoch, row->generation,
                        row->seed, row,       client, {0}};
}

bool frame_open(const yoke_client *client, uint64_t reference, yoke_frame *frame)
{
    uint64_t number = reference_number(reference);
    if (number == 0 || reference_slot(reference) >= region_count(client, REGION_FRAMES))
        return false;
    const struct frame_slot *slot = region_item(client, REGION_FRAMES, reference_slot(reference));
    if (client->copy != YOKE_ALL_COPIES)
        slot = (const void *)((const char *)slot + client->copy * client->row_bytes);
    if (LOAD(&slot->number) != number)
        return false;
    yoke_frame found = read_row(client, slot, number);
    if (client->copies && !follows_own_epochs(client))
        found.epoch = tail_of(&found)->epoch;
    if (client->copies && client->copy == YOKE_ALL_COPIES) {
        found.step = tail_of(&found)->step;
        found.time = (double)found.step * client->directory->world.step_size;
    }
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

uint64_t yoke_batch_step(const yoke_frame *frame)
{
    return ((const yoke_client *)frame->client)->copies ? tail_of(frame)->step : frame->step;
}

int check_copy(const yoke_client *client, size_t copy)
{
    const char *name = client->directory->world.name;
    if (!client->copies)
        return fail(YOKE_ERROR_INVALID, "simulation '%s' has no copies; start it with --copies N",
                    name);
    if (copy >= client->copies)
        return fail(YOKE_ERROR_INVALID, "simulation '%s' has no copy %zu; expected 0 to %zu", name,
                    copy, client->copies - 1);
    return YOKE_OK;
}

int yoke_frame_of_copy(const yoke_frame *frame, size_t copy, yoke_frame *one)
{
    const yoke_client *client = frame->client;
    int result = check_copy(client, copy);
    if (result < 0)
        return result;
    const char *ring = region_item(client, REGION_FRAMES, 0);
    size_t slot =
        (size_t)((const char *)frame->slot - ring) / client->regions[REGION_FRAMES].stride;
    const char *first = region_item(client, REGION_FRAMES, slot);
    yoke_frame found =
        read_row(client, (const void *)(first + copy * client->row_bytes), frame->number);
    if (!yoke_intact(&found))
        return fail(YOKE_ERROR_NOT_FOUND, "frame %llu is not in the ring",
                    (unsigned long long)frame->number);
    *one = found;
    return YOKE_OK;
}

bool yoke_faulted(const yoke_frame *one)
{
    return tail_of(one)->faulted;
}

bool yoke_repeats(const yoke_frame *one)
{
    return tail_of(one)->repeats;
}

/* A text that changes meanwhile was of a fault that a reset has ended. */
void read_copy_fault(const yoke_client *client, size_t copy, char text[MESSAGE_BYTES])
{
    const struct copy_fault *fault = region_item(client, REGION_COPY_FAULTS, copy);
    uint64_t version = LOAD(&fault->version);
    memcpy(text, fault->text, MESSAGE_BYTES);
    text[version && seqlock_held(&fault->version, version) ? MESSAGE_BYTES - 1 : 0] = '\0';
}
