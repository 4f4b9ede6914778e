/* Each awaited topic has a controller of its own, with the topic's name and no claim, so the status
 * names the topics that hold time up. An answer is applied as any message is, by the writer that
 * holds the claim. Its controller then commits, and the kernel steps when all of them have.
 *
 * Nothing in a command says which state it answers, so they are paired by counting. That needs each
 * subscriber to get each state exactly once: from the turn's own publishing, or if it came later,
 * from one that goes only to new subscribers. No state is ever sent again because of a time-out. */
#include "adapters/lib/ros/lockstep.h"

#include "adapters/lib/ros/inputs.h"
#include "adapters/lib/ros/topics/topics.h"
#include "shm/base/exit_status.h"
#include "shm/base/text.h"

/* A node's publishers and subscribers are discovered one by one, and by each side separately. It is
 * taken to be whole when nothing new has come for this long. */
#define SETTLE_NS (500 * MILLISECOND)

/* How long a command whose stamp has not advanced is suspected of being a repeat. */
#define SUSPICION_NS SECOND

/* Seconds for which a step or a capture is waited for before the network is served again. */
#define BLOCKING_TIME 0.02

/* What has been learnt of a publisher's stamps. */
enum stamps { STAMPS_UNTRIED, STAMPS_ADVANCE, STAMPS_USELESS };

struct awaited {
    const char *command_name, *state_name; /* the latter is NULL if every turn is answered */
    struct ros_topic *command, *state;     /* NULL while they are not in the world */
    int (*receive)(struct ros_node *, struct ros_topic *, const void *, struct report *);
    yoke_client *client;
    bool has_publisher;
    uint32_t arrivals;
    bool owed, committed;  /* in this turn */
    bool owed_from_before; /* the state that it would answer is from before a reset */
    enum stamps stamps;
    int64_t stamp_ns;          /* of the last answer, or -1 */
    struct ros_buffer suspect; /* the CDR of a command that may be a repeat, or empty */
    const struct ros_type *suspect_type;
    int64_t suspect_until_ns;
};

struct turns {
    struct awaited *awaited;
    size_t count;
    enum { TURN_DUE, TURN_OPEN, TURN_STEPPING } phase;
    uint64_t epoch;
    bool joined;       /* every awaited topic has a publisher, and its node has settled */
    bool has_newcomer; /* a subscriber lacks the present state */
    int64_t settled_ns, opened_ns;
    int64_t slowest_ns; /* of the answers so far */
};

#define FOR_EACH_AWAITED(each, turns)                                                              \
    for (struct awaited * (each) = (turns)->awaited; (each) < (turns)->awaited + (turns)->count;   \
         (each)++)

/* Whether `deadline_ns` has passed. If not, the node is woken then. */
static bool has_passed(struct ros_node *node, int64_t deadline_ns)
{
    if (clock_now() >= deadline_ns)
        return true;
    poller_wake_at(node->poller, deadline_ns);
    return false;
}

/* ---- Answers */

/* A reset ends the turn. The controllers take the new epoch's frame, and hold time at it. */
static int note_frame(struct ros_node *node, yoke_frame *frame)
{
    struct turns *turns = node->turns;
    int result;
    while ((result = yoke_latest(node->client, frame)) >= 0 && frame->epoch != turns->epoch) {
        FOR_EACH_AWAITED(each, turns)
        {
            yoke_frame own;
            result = each->committed ? yoke_wait(each->client, COMMAND_TIMEOUT, &own)
                                     : yoke_latest(each->client, &own);
            if (result < 0)
                return result;
            each->owed_from_before |= each->owed;
            each->owed = each->committed = false;
            each->stamp_ns = -1;
            each->suspect.size = 0;
        }
        turns->epoch = frame->epoch;
        turns->phase = TURN_DUE;
    }
    return result;
}

/* A command that is refused is an answer too, and leaves the controls as they were. */
static int take_answer(struct ros_node *node, struct awaited *awaited, const void *message,
                       struct report *report)
{
    struct turns *turns = node->turns;
    int64_t took_ns = clock_now() - turns->opened_ns;
    turns->slowest_ns = took_ns > turns->slowest_ns ? took_ns : turns->slowest_ns;
    awaited->owed = false;
    awaited->suspect.size = 0;
    return awaited->receive(node, awaited->command, message, report);
}

/* A node that copies each state's stamp gives every answer a later one, so a command with an old
 * stamp is a repeat. But a node that reads its own clock may be a tick behind. The first such
 * command is therefore kept for a while: what follows it, if anything, tells which node this is. */
static bool is_repeat(struct awaited *awaited, const void *message)
{
    const struct ros_topic *topic = awaited->command;
    const struct ros_type *type = topic->other_type ? topic->received_type : topic->type;
    if (type->fields[0].type != &ros_header_type || awaited->stamps == STAMPS_USELESS)
        return false;
    int64_t stamp_ns = ros_nanoseconds(((const struct ros_header *)message)->stamp);
    if (stamp_ns > awaited->stamp_ns) {
        awaited->stamp_ns = stamp_ns;
        if (awaited->suspect.size)
            awaited->stamps = STAMPS_ADVANCE;
        return false;
    }
    if (awaited->stamps == STAMPS_UNTRIED) {
        awaited->suspect.size = 0;
        ros_write_binary(&awaited->suspect, type, message, ROS_2);
        awaited->suspect_type = type;
        awaited->suspect_until_ns = clock_now() + SUSPICION_NS;
    }
    return true;
}

static void take_suspect(struct ros_node *node, struct awaited *awaited)
{
    struct arena arena = {0};
    struct report report = {0};
    awaited->stamps = STAMPS_USELESS;
    awaited->command->received_type = awaited->suspect_type;
    const void *message = ros_read_cdr(awaited->suspect.bytes, awaited->suspect.size,
                                       awaited->suspect_type, SIZE_MAX, &arena);
    if (message && take_answer(node, awaited, message, &report) < 0)
        ros_warn(node, "%s: %s", awaited->command_name, report.error);
    arena_free(&arena);
}

/* In place of an awaited topic's own `receive`. */
static int receive(struct ros_node *node, struct ros_topic *topic, const void *message,
                   struct report *report)
{
    struct awaited *awaited = node->turns->awaited;
    while (awaited->command != topic)
        awaited++;
    yoke_frame frame;
    if (note_frame(node, &frame) < 0)
        return report_error(report, NOWHERE, "%s", yoke_error());
    if (awaited->owed_from_before) {
        awaited->owed_from_before = false;
        return 0;
    }
    if (awaited->owed)
        return is_repeat(awaited, message) ? 0 : take_answer(node, awaited, message, report);
    return report_error(report, NOWHERE,
                        "it answers no state; in lockstep, publish one command for each");
}

/* ---- States */

static bool is_answered(const struct turns *turns, const struct ros_topic *topic)
{
    FOR_EACH_AWAITED(each, turns)
    if (each->state == topic)
        return true;
    return false;
}

/* Gives each feed the last capture that is complete by now. False while one is being rendered. */
static bool take_captures(struct ros_node *node, const yoke_frame *frame)
{
    for (struct sensor_feed *feed = node->feeds; feed; feed = feed->next) {
        ros_update_subscription(node, feed);
        if (feed->subscription && yoke_capture_for(feed->subscription, frame, BLOCKING_TIME,
                                                   &feed->capture) == YOKE_ERROR_TIMEOUT) {
            poller_wake_at(node->poller, 0);
            return false;
        }
    }
    return true;
}

/* What is answered goes last, so that a node has most likely had the rest by then. */
static void publish_state(struct ros_node *node, const yoke_frame *frame)
{
    for (struct ros_topic *topic = node->topics; topic; topic = topic->next)
        if (topic->produce && !is_answered(node->turns, topic) && ros_is_wanted(node, topic))
            topic->produce(node, topic, frame);
    for (struct sensor_feed *feed = node->feeds; feed; feed = feed->next) {
        if (!node->new_only) {
            feed->is_due = feed->capture.number > feed->last_due;
            feed->last_due = feed->is_due ? feed->capture.number : feed->last_due;
        }
        if (feed->is_due && feed->capture.number && !ros_publish_capture(node, feed))
            yoke_count_drops(node->client, 1);
    }
    for (struct ros_topic *topic = node->topics; topic; topic = topic->next)
        if (topic->produce && is_answered(node->turns, topic))
            topic->produce(node, topic, frame);
}

/* To ROS, a clock at 0 has not started, so no timer fires then. */
static bool has_gone_out(const struct ros_node *node, const struct ros_topic *state)
{
    if (state->flags & TOPIC_CAPTURE)
        return ((const struct sensor_feed *)state->context)->is_due;
    return state->was_published && (state->type != &ros_clock_type || node->now_ns);
}

/* A restore, or a restart of the adapter, can leave the world between two turns. */
static void open_turn(struct ros_node *node, const yoke_frame *frame)
{
    struct turns *turns = node->turns;
    turns->phase = TURN_OPEN;
    turns->opened_ns = clock_now();
    if (frame->step % node->period_steps)
        return;
    FOR_EACH_AWAITED(each, turns)
    if (each->state)
        each->state->was_published = false;
    publish_state(node, frame);
    FOR_EACH_AWAITED(each, turns)
    {
        each->owed = !each->state_name || (each->state && has_gone_out(node, each->state));
        each->owed_from_before = false;
    }
}

/* ---- Nodes that come and go */

static void note_publishers(struct ros_node *node)
{
    struct turns *turns = node->turns;
    bool all_present = true;
    FOR_EACH_AWAITED(each, turns)
    {
        bool present = each->command && each->command->has_peers;
        uint32_t arrivals = present ? each->command->arrivals : each->arrivals;
        all_present &= present && (each->state || !each->state_name);
        if (present == each->has_publisher && arrivals == each->arrivals)
            continue;
        each->has_publisher = present;
        each->arrivals = arrivals;
        each->stamps = STAMPS_UNTRIED;
        turns->joined = false;
        turns->settled_ns = clock_now() + SETTLE_NS;
    }
    turns->joined = all_present && (turns->joined || has_passed(node, turns->settled_ns));
}

/* Latched topics go out at once, as a node may wait for them before it creates its publisher. */
static void serve_newcomers(struct ros_node *node, const yoke_frame *frame)
{
    struct turns *turns = node->turns;
    node->new_only = true;
    if (node->has_new_subscribers) {
        node->has_new_subscribers = false;
        turns->has_newcomer = true;
        turns->settled_ns = clock_now() + SETTLE_NS;
        for (struct ros_topic *topic = node->topics; topic; topic = topic->next)
            if (topic->produce && topic->flags & TOPIC_LATCHED && ros_is_wanted(node, topic))
                topic->produce(node, topic, frame);
    }
    if (turns->has_newcomer && turns->joined && turns->phase == TURN_OPEN &&
        has_passed(node, turns->settled_ns)) {
        turns->has_newcomer = false;
        publish_state(node, frame);
    }
    node->new_only = false;
}

/* ---- Turns */

/* An answer from before a reset must not pass for the first one after it. But it may never come, as
 * the node may have asked for the reset instead. So it is given twice as long as any has taken. */
static bool old_answers_are_in(struct ros_node *node)
{
    const struct turns *turns = node->turns;
    int64_t patience_ns = turns->slowest_ns ? 2 * turns->slowest_ns + SECOND / 10 : SECOND;
    FOR_EACH_AWAITED(each, turns)
    if (each->owed_from_before && !has_passed(node, turns->opened_ns + patience_ns))
        return false;
    return true;
}

static int commit_answered(struct ros_node *node)
{
    struct turns *turns = node->turns;
    bool all_committed = true;
    FOR_EACH_AWAITED(each, turns)
    {
        if (each->suspect.size && each->command && has_passed(node, each->suspect_until_ns))
            take_suspect(node, each);
        int result = each->owed || each->committed ? YOKE_OK : yoke_commit(each->client);
        if (result < 0)
            return result;
        each->committed = !each->owed;
        all_committed &= each->committed;
    }
    turns->phase = all_committed ? TURN_STEPPING : TURN_OPEN;
    return YOKE_OK;
}

static int await_steps(struct ros_node *node)
{
    FOR_EACH_AWAITED(each, node->turns)
    {
        yoke_frame frame;
        int result = each->committed ? yoke_wait(each->client, BLOCKING_TIME, &frame) : YOKE_OK;
        if (result == YOKE_ERROR_TIMEOUT)
            poller_wake_at(node->poller, 0);
        if (result < 0)
            return result;
        each->committed = false;
    }
    node->turns->phase = TURN_DUE;
    return YOKE_OK;
}

int lockstep_poll(struct ros_node *node)
{
    struct turns *turns = node->turns;
    yoke_frame frame;
    int result = turns->phase == TURN_OPEN ? commit_answered(node) : YOKE_OK;
    if (result >= 0 && turns->phase == TURN_STEPPING)
        result = await_steps(node);
    int noted = note_frame(node, &frame);
    if (noted < 0 || !ros_node_note_frame(node, &frame))
        return noted;
    serve_newcomers(node, &frame);
    note_publishers(node);
    if (turns->phase == TURN_DUE && turns->joined && old_answers_are_in(node) &&
        take_captures(node, &frame)) {
        open_turn(node, &frame);
        FOR_EACH_AWAITED(each, turns)
        if (!each->owed)
            poller_wake_at(node->poller, 0);
    }
    /* While an answer is awaited, nothing else would notice that the simulation has ended. */
    if (result >= 0 && clock_now() >= node->next_check_ns)
        result = yoke_wait(node->client, 0, &frame);
    return result;
}

/* ---- Setting up */

int lockstep_start(struct ros_node *node, struct report *report)
{
    const struct ros_settings *settings = node->settings;
    struct turns *turns = node->turns = ARENA_NEW(&node->lasting, struct turns, 1);
    turns->count = settings->lockstep.count;
    turns->awaited = ARENA_NEW(&node->lasting, struct awaited, turns->count);
    for (size_t i = 0; i < turns->count; i++) {
        struct awaited *each = &turns->awaited[i];
        each->command_name = ros_with_slash(settings->lockstep.items[i], &node->lasting);
        each->state_name = settings->answers.count
                               ? ros_with_slash(settings->answers.items[i], &node->lasting)
                               : NULL;
        each->stamp_ns = -1;
        yoke_options options = yoke_default_options();
        options.name = each->command_name;
        options.period = (double)node->period_steps * node->step_size;
        options.timeout = COMMAND_TIMEOUT;
        int result = yoke_attach(node->simulation, &options, &each->client);
        if (result < 0 || (result = yoke_claim_time(each->client)) < 0)
            return report_exit(exit_status_of(result), report, NOWHERE, "%s", yoke_error());
    }
    return 0;
}

static struct ros_topic *find_topic(struct ros_node *node, const char *name, bool is_input)
{
    struct hint hint = {.wrong = name};
    for (struct ros_topic *topic = node->topics; topic; topic = topic->next) {
        bool is_state =
            (topic->produce || topic->flags & TOPIC_CAPTURE) && !(topic->flags & TOPIC_LATCHED);
        if (is_input ? !topic->receive || topic->flags & TOPIC_AWAITED : !is_state)
            continue;
        if (!strcmp(topic->name, name) ||
            (!is_input && topic->alias && !strcmp(topic->alias->name, name)))
            return topic;
        hint_offer(&hint, topic->name);
    }
    report_keep(&node->report, options_place(is_input ? "lockstep" : "answers", NULL),
                "there is no %s topic '%s'; %s", is_input ? "command" : "state", name,
                hint_text(&hint));
    return NULL;
}

/* A sensor that is answered is rendered from the start, so that its captures do not depend on when
 * the node subscribes. */
static void advertise(struct ros_node *node, void *state)
{
    (void)state;
    for (size_t i = 0; node->turns && i < node->turns->count; i++) {
        struct awaited *each = &node->turns->awaited[i];
        if ((each->command = find_topic(node, each->command_name, true))) {
            each->receive = each->command->receive;
            each->command->receive = receive;
            each->command->flags |= TOPIC_AWAITED;
        }
        each->state = each->state_name ? find_topic(node, each->state_name, false) : NULL;
        if (each->state && each->state->flags & TOPIC_CAPTURE)
            ((struct sensor_feed *)each->state->context)->is_answered = true;
    }
}

static void close_turns(struct ros_node *node, void *state)
{
    (void)state;
    for (size_t i = 0; node->turns && i < node->turns->count; i++) {
        yoke_detach(node->turns->awaited[i].client);
        ros_buffer_free(&node->turns->awaited[i].suspect);
    }
}

const struct ros_module ros_lockstep_module = {0, advertise, NULL, close_turns};
