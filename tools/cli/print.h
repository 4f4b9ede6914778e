/* The forms in which a simulation is printed. `scratch` may be freed as soon as each returns. */
#ifndef YOKE_CLI_PRINT_H
#define YOKE_CLI_PRINT_H

#include "shm/base/json.h"
#include "tools/cli/frame_copy.h"

/* Tables with labels and units, for people. */
void print_state(FILE *out, const struct frame_copy *copy, const yoke_status_info *status,
                 struct arena *scratch);

/* "paused", "waiting for arm, gripper" and the like. */
const char *describe_state(const yoke_status_info *status, struct arena *scratch);

/* The members of an object that the caller begins and ends. */
void print_state_json(struct json *json, const struct frame_copy *copy,
                      const yoke_status_info *status);
void print_participants_json(struct json *json, const yoke_status_info *status);

void print_csv_header(FILE *out, const struct selection *selection);
void print_csv_row(FILE *out, const struct frame_copy *copy);

/* Where things lie in the segment. */
void print_layout(FILE *out, const struct selection *selection, struct arena *scratch);
void print_layout_json(FILE *out, const struct selection *selection);

/* What the world is made of: objects, joints, sensors and controls. */
void print_inventory(FILE *out, yoke_client *client, struct arena *scratch);

#endif
