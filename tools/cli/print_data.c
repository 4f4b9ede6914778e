/* A frame as JSON and as CSV, for programs. Numbers read back to the same double. */
#include "shm/base/csv.h"
#include "tools/cli/print.h"

static void put_object(struct json *json, const yoke_client *client, size_t index)
{
    const yoke_object_info *object = yoke_object_at(client, index);
    json_begin_object(json, object->name);
    json_number(json, "mass", object->mass);
    json_text(json, "base", object->base);
    json_begin_array(json, "links");
    for (size_t i = 0; i < object->link_count; i++)
        json_text(json, NULL, yoke_link_at(client, object->first_link + i)->name);
    json_end_array(json);
    json_begin_array(json, "joints");
    for (size_t i = 0; i < object->joint_count; i++) {
        const yoke_joint_info *joint = yoke_joint_at(client, object->first_joint + i);
        json_begin_object(json, NULL);
        json_text(json, "name", joint->name);
        json_text(json, "type", joint->type);
        if (joint->broken)
            json_bool(json, "broken", true);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void put_signal(struct json *json, const struct frame_copy *copy,
                       const yoke_signal_info *signal)
{
    const yoke_client *client = copy->selection->client;
    json_begin_object(json, signal->path);
    json_begin_array(json, "labels");
    for (size_t i = 0; i < signal->size; i++)
        json_text(json, NULL, yoke_label(client, signal->signal, i));
    json_end_array(json);
    json_begin_array(json, "units");
    for (size_t i = 0; i < signal->size; i++)
        json_text(json, NULL, yoke_element_at(client, signal->signal, i)->unit);
    json_end_array(json);
    json_numbers(json, "values", frame_copy_values(copy, signal), signal->size);
    json_end_object(json);
}

void print_participants_json(struct json *json, const yoke_status_info *status)
{
    json_begin_array(json, "participants");
    for (size_t i = 0; i < status->participant_count; i++) {
        const yoke_participant_info *participant = status->participants[i];
        json_begin_object(json, NULL);
        json_text(json, "name", participant->name);
        json_number(json, "pid", participant->pid);
        json_texts(json, "claims", participant->claims, participant->claim_count);
        json_text(json, "role", yoke_role_name(participant->role));
        json_number(json, "period", participant->period);
        json_text(json, "address", participant->address);
        json_whole(json, "misses", participant->misses);
        json_whole(json, "refused", participant->refused);
        json_whole(json, "drops", participant->drops);
        json_number(json, "compute_median", participant->compute_median);
        json_number(json, "compute_p99", participant->compute_p99);
        json_number(json, "wait_median", participant->wait_median);
        json_number(json, "wait_p99", participant->wait_p99);
        json_end_object(json);
    }
    json_end_array(json);
}

void print_state_json(struct json *json, const struct frame_copy *copy,
                      const yoke_status_info *status)
{
    const struct selection *selection = copy->selection;
    const yoke_world_info *world = yoke_world(selection->client);
    json_text(json, "name", world->name);
    json_text(json, "engine", world->engine);
    json_text(json, "mode", yoke_clock_mode_name(world->mode));
    json_number(json, "pid", status->pid);
    json_text(json, "state", yoke_state_name(status->state));
    json_text(json, "fault", *status->fault ? status->fault : NULL);
    json_whole(json, "step", copy->frame.step);
    json_number(json, "time", copy->frame.time);
    json_number(json, "step_size", world->step_size);
    json_whole(json, "epoch", copy->frame.epoch);
    json_whole(json, "generation", copy->frame.generation);
    json_whole(json, "seed", copy->frame.seed);
    if (yoke_copies(selection->client)) {
        json_whole(json, "copy", yoke_chosen_copy(selection->client));
        json_whole(json, "copies", yoke_copies(selection->client));
    }
    json_whole(json, "overruns", status->overruns);
    json_number(json, "lateness_median", status->lateness_median);
    json_number(json, "lateness_p99", status->lateness_p99);
    json_number(json, "lateness_max", status->lateness_max);
    json_whole(json, "pending_steps", status->pending_steps);
    json_texts(json, "waiting_for", status->waiting_for, status->waiting_count);
    json_begin_object(json, "objects");
    for (size_t i = 0; yoke_object_at(selection->client, i); i++)
        put_object(json, selection->client, i);
    json_end_object(json);
    json_begin_object(json, "signals");
    for (size_t i = 0; i < selection->count; i++)
        put_signal(json, copy, selection->signals[i]);
    json_end_object(json);
    print_participants_json(json, status);
}

void print_csv_header(FILE *out, const struct selection *selection)
{
    csv_begin_header(out);
    for (size_t s = 0; s < selection->count; s++) {
        const yoke_signal_info *signal = selection->signals[s];
        for (size_t i = 0; i < signal->size; i++)
            csv_heading(out, signal->path, yoke_label(selection->client, signal->signal, i));
    }
    putc('\n', out);
}

void print_csv_row(FILE *out, const struct frame_copy *copy)
{
    csv_begin_row(out, copy->frame.step, copy->frame.time);
    for (size_t s = 0; s < copy->selection->count; s++) {
        const yoke_signal_info *signal = copy->selection->signals[s];
        for (size_t i = 0; i < signal->size; i++)
            csv_value(out, frame_copy_values(copy, signal)[i]);
    }
    putc('\n', out);
}
