#include "adapters/lib/ros/controllers.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <strings.h>
#include <yaml.h>

#include "proto/ros/control_messages.h"
#include "shm/base/number.h"
#include "shm/base/text.h"

enum { MAX_DEPTH = 16, MAX_VALUES = 100000 };

#define FOLLOW "follow_joint_trajectory", &ros_follow_action
#define GRIP "gripper_cmd", &ros_grip_action

/* By the `type` in a file; the first that matches counts. */
static const struct {
    const char *pattern, *action;
    const struct ros_action_type *type;
} KINDS[] = {
    {"*JointTrajectoryController", FOLLOW},
    {"FollowJointTrajectory", FOLLOW},
    {"[Pp]arallel*Gripper*", "gripper_cmd", &ros_parallel_action},
    {"*/GripperActionController", GRIP},
    {"GripperCommand", GRIP},
};

/* The names in MoveIt's usual configurations, for a robot that has a joint like this. A name that
 * starts with '_' follows what that joint's name has before its first '_', as in fr3_joint1. */
static const struct {
    const char *pattern, *name, *action;
    const struct ros_action_type *type;
} USUAL[] = {
    {"*", "joint_trajectory_controller", FOLLOW},
    {"*", "arm_controller", FOLLOW},
    {"*shoulder_pan_joint", "scaled_joint_trajectory_controller", FOLLOW},
    {"!(*finger)_joint1", "_arm_controller", FOLLOW},
    {"*@(finger|gripper|knuckle|jaw)*", "gripper_controller", GRIP},
    {"*robotiq*", "robotiq_gripper_controller", GRIP},
    {"*_finger_joint1", "_hand_controller", GRIP},
    {"*_finger_joint1", "_gripper", "gripper_action", &ros_grip_action},
};

/* A file as one table, from keys such as "arm_controller.constraints.goal_time" to their words. */
struct reader {
    yaml_document_t document;
    struct table *values;
    struct words typed; /* the keys that have a "type" under them */
    size_t count;
    struct arena *arena;
    const char *file;
    struct report *report;
};

static const char *scalar_of(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

static const char *last_word(const char *key)
{
    const char *word = key + strlen(key);
    while (word > key && word[-1] != '.' && word[-1] != '/')
        word--;
    return word;
}

/* A tolerance that could not be read would silently be no tolerance. */
static int add_value(struct reader *reader, const yaml_node_t *node, const char *key)
{
    static const char numbers[] = "*.@(constraints.*|goal_tolerance|stall_*|max_effort)";
    bool is_list = node->type == YAML_SEQUENCE_NODE;
    double number;
    if (!fnmatch(numbers, key, FNM_EXTMATCH) && (is_list || *scalar_of(node)) &&
        !number_parse(scalar_of(node), &number) && strcasecmp(scalar_of(node), "true") != 0 &&
        strcasecmp(scalar_of(node), "false") != 0)
        return report_error(
            reader->report, (struct place){reader->file, (int)node->start_mark.line + 1},
            "%.200s is '%.40s'; expected a number such as 0.1", key, scalar_of(node));
    size_t count =
        is_list ? (size_t)(node->data.sequence.items.top - node->data.sequence.items.start) : 1;
    struct words *words = ARENA_NEW(reader->arena, struct words, 1);
    for (size_t i = 0; i < count; i++, reader->count++) {
        const yaml_node_t *item =
            is_list ? yaml_document_get_node(&reader->document, node->data.sequence.items.start[i])
                    : node;
        words_add(reader->arena, words, arena_text(reader->arena, scalar_of(item)));
    }
    table_put(reader->values, key, words, reader->arena);
    return 0;
}

/* What is under a node's `ros__parameters` is filed under the node's name alone. The limits are
 * there since aliases can make a small file endless. */
static int flatten(struct reader *reader, const yaml_node_t *node, const char *key, int depth)
{
    yaml_document_t *document = &reader->document;
    if (depth > MAX_DEPTH || ++reader->count > MAX_VALUES)
        return report_error(reader->report, (struct place){reader->file, 0},
                            "it is too large; it can hold %d values, %d deep", MAX_VALUES,
                            MAX_DEPTH);
    if (node->type != YAML_MAPPING_NODE)
        return add_value(reader, node, key);
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const char *name = scalar_of(yaml_document_get_node(document, pair->key));
        if (!strcmp(name, "type"))
            words_add(reader->arena, &reader->typed, key);
        bool is_node = !strcmp(name, "ros__parameters");
        const char *inner = !*key || !strcmp(last_word(key), "moveit_simple_controller_manager")
                                ? arena_text(reader->arena, name)
                                : arena_format(reader->arena, "%s.%s", key, name);
        if (flatten(reader, yaml_document_get_node(document, pair->value),
                    is_node ? last_word(key) : inner, depth + 1) < 0)
            return -1;
    }
    return 0;
}

static struct words words_at(const struct table *values, const char *owner, const char *key)
{
    char path[2 * NAME_BYTES];
    snprintf(path, sizeof path, "%s.%s", owner, key);
    const struct words *words = values ? table_get(values, path) : NULL;
    return words ? *words : (struct words){0};
}

double controller_number(const struct controller *controller, const char *key, double otherwise)
{
    struct words given = words_at(controller->parameters, controller->name, key);
    double value;
    if (given.count != 1)
        return otherwise;
    if (!strcasecmp(given.items[0], "true") || !strcasecmp(given.items[0], "false"))
        return !strcasecmp(given.items[0], "true");
    return number_parse(given.items[0], &value) ? value : otherwise;
}

static void add_typed(struct controllers *list, const struct reader *reader, const char *key)
{
    const char *name = last_word(key);
    struct words type = words_at(reader->values, key, "type");
    struct words joints = words_at(reader->values, name, "joints");
    struct words action = words_at(reader->values, name, "action_ns");
    joints = joints.count ? joints : words_at(reader->values, name, "joint");
    size_t i = 0;
    while (type.count && i < COUNT_OF(KINDS) && fnmatch(KINDS[i].pattern, type.items[0], 0) != 0)
        i++;
    if (type.count && i < COUNT_OF(KINDS) && joints.count)
        *ARENA_APPEND(reader->arena, list->items, list->count) =
            (struct controller){name, action.count ? action.items[0] : KINDS[i].action,
                                KINDS[i].type, joints, .parameters = reader->values};
}

int controllers_read(struct controllers *list, const char *file, struct arena *arena,
                     struct report *report)
{
    struct place place = {file, 0};
    FILE *stream = fopen(file, "re");
    if (!stream)
        return report_error(report, place, "cannot read the controllers: %s", strerror(errno));
    struct reader reader = {.values = ARENA_NEW(arena, struct table, 1),
                            .arena = arena,
                            .file = file,
                            .report = report};
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_file(&parser, stream);
    int result = 0;
    if (yaml_parser_load(&parser, &reader.document)) {
        const yaml_node_t *root = yaml_document_get_root_node(&reader.document);
        result = root ? flatten(&reader, root, "", 0) : 0;
        yaml_document_delete(&reader.document);
    } else {
        result = report_error(report, (struct place){file, (int)parser.problem_mark.line + 1},
                              "%s; expected YAML", parser.problem);
    }
    yaml_parser_delete(&parser);
    fclose(stream);
    for (size_t i = 0; result == 0 && i < reader.typed.count; i++)
        add_typed(list, &reader, reader.typed.items[i]);
    return result;
}

const yoke_joint_info *ros_joint(const struct ros_node *node, const char *object, const char *name)
{
    const yoke_object_info *owner;
    for (size_t i = 0; (owner = yoke_object_at(node->client, i)); i++) {
        for (size_t k = 0; !strcmp(owner->name, object) && k < owner->joint_count; k++) {
            const yoke_joint_info *joint = yoke_joint_at(node->client, owner->first_joint + k);
            if (joint->axis_count == 1 && !strcmp(joint->name, name))
                return joint;
        }
    }
    return NULL;
}

/* Wheels, rotors and the followers of other joints are nothing to plan for. */
static const char *find_planned_joint(const struct ros_node *node, const yoke_object_info *object,
                                      const char *pattern)
{
    for (size_t i = 0; i < object->joint_count; i++) {
        const yoke_joint_info *joint = yoke_joint_at(node->client, object->first_joint + i);
        bool spins = strcmp(object->base, "fixed") != 0 && !strcmp(joint->type, "continuous");
        if (joint->axis_count == 1 && !*joint->leader && !spins &&
            !strcasestr(joint->name, "wheel") &&
            !fnmatch(pattern, joint->name, FNM_EXTMATCH | FNM_CASEFOLD))
            return joint->name;
    }
    return NULL;
}

struct controllers controllers_for(struct ros_node *node, const yoke_object_info *object,
                                   struct controllers listed, bool is_robot)
{
    struct arena *arena = &node->arena;
    struct controllers found = {0};
    for (const struct controller *each = listed.items; each && each < listed.items + listed.count;
         each++) {
        size_t had = 0;
        while (had < each->joints.count && ros_joint(node, object->name, each->joints.items[had]))
            had++;
        if (had == each->joints.count)
            *ARENA_APPEND(arena, found.items, found.count) = *each;
    }
    bool needs_usual = is_robot && !found.count;
    for (size_t i = 0; needs_usual && i < COUNT_OF(USUAL); i++) {
        const char *joint = find_planned_joint(node, object, USUAL[i].pattern);
        if (!joint)
            continue;
        int prefix = *USUAL[i].name == '_' ? (int)strcspn(joint, "_") : 0;
        struct controller usual = {arena_format(arena, "%.*s%s", prefix, joint, USUAL[i].name),
                                   USUAL[i].action, .type = USUAL[i].type};
        if (usual.type != &ros_follow_action)
            words_add(arena, &usual.joints, joint);
        *ARENA_APPEND(arena, found.items, found.count) = usual;
    }
    for (size_t i = 0; i < found.count; i++)
        found.items[i].object = object->name;
    return found;
}
