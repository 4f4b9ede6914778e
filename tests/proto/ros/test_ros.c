/* Expected bytes are worked out by hand from RFC 4648, RFC 8949 and the rules of ROS 1 and CDR. */
#include <string.h>

#include "proto/ros/messages.h"
#include "proto/ros/read_json.h"
#include "tests/support/unit.h"

#define CHECK_BYTES(buffer, literal)                                                               \
    CHECK((buffer).size == sizeof(literal) - 1 && !memcmp((buffer).bytes, literal, (buffer).size))

static const char *const NAMES[] = {"j"};
static const double ONE[] = {1};
static const struct ros_joint_state STATE = {{7, {2, 3}, "f"}, {NAMES, 1}, .velocity = {ONE, 1}};

TEST(ros1_bytes_are_packed_and_have_a_sequence_number)
{
    struct ros_buffer out = {0};
    ros_write_binary(&out, &ros_joint_state_type, &STATE, ROS_1);
    CHECK_BYTES(out, "\7\0\0\0\2\0\0\0\3\0\0\0\1\0\0\0f\1\0\0\0\1\0\0\0j\0\0\0\0"
                     "\1\0\0\0\0\0\0\0\0\0\xf0\x3f\0\0\0\0");
    ros_buffer_free(&out);
}

TEST(cdr_is_aligned_from_its_header_and_not_for_an_empty_array)
{
    struct ros_buffer out = {0};
    ros_buffer_append(&out, "abc", 3);
    ros_write_binary(&out, &ros_joint_state_type, &STATE, ROS_2);
    CHECK_BYTES(out, "abc\0\1\0\0\2\0\0\0\3\0\0\0\2\0\0\0f\0\0\0\1\0\0\0\2\0\0\0j\0\0\0\0\0\0\0"
                     "\1\0\0\0\0\0\0\0\0\0\0\0\0\0\xf0\x3f\0\0\0\0");
    ros_buffer_free(&out);
}

TEST(cdr_reads_back_but_not_if_it_is_cut_short_or_over_its_budget)
{
    struct arena arena = {0};
    struct ros_buffer out = {0};
    ros_write_binary(&out, &ros_joint_state_type, &STATE, ROS_2);
    for (size_t size = 0; size < out.size; size++)
        CHECK(!ros_read_cdr(arena_copy(&arena, out.bytes, size, 1), size, &ros_joint_state_type,
                            SIZE_MAX, &arena));
    CHECK(!ros_read_cdr(out.bytes, out.size, &ros_joint_state_type, sizeof NAMES - 1, &arena));
    ros_buffer_append(&out, "more", 4);
    const struct ros_joint_state *state =
        ros_read_cdr(out.bytes, out.size, &ros_joint_state_type, sizeof NAMES, &arena);
    CHECK(state && state->header.stamp.nanosec == 3 && !strcmp(state->header.frame_id, "f") &&
          !strcmp(*(const char *const *)state->name.items, "j") && state->position.count == 0 &&
          state->velocity.count == 1 && *(const double *)state->velocity.items == 1);
    ros_buffer_free(&out);
    arena_free(&arena);
}

TEST(big_endian_cdr_is_read_too)
{
    static const char bytes[] =
        "\0\0\0\0\0\0\0\2\0\0\0\3\0\0\0\0\0\0\0\1\0\0\0\2j\0\0\0\0\0\0\2\0\0\0\0"
        "\x3f\xf0\0\0\0\0\0\0\xc0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0";
    struct arena arena = {0};
    const struct ros_joint_state *state =
        ros_read_cdr(bytes, sizeof bytes - 1, &ros_joint_state_type, SIZE_MAX, &arena);
    CHECK(state && state->header.stamp.sec == 2 && state->header.stamp.nanosec == 3 &&
          !*state->header.frame_id && !strcmp(*(const char *const *)state->name.items, "j") &&
          state->position.count == 2 && ((const double *)state->position.items)[0] == 1 &&
          ((const double *)state->position.items)[1] == -2);
    arena_free(&arena);
}

TEST(a_message_without_fields_is_one_byte_of_cdr)
{
    struct arena arena = {0};
    struct ros_buffer out = {0};
    ros_write_binary(&out, ros_trigger_service.request, "", ROS_2);
    CHECK_BYTES(out, "\0\1\0\0\0");
    CHECK(!ros_read_cdr(out.bytes, 4, &ros_step_request_type, 0, &arena));
    const struct ros_step_request *step =
        ros_read_cdr(out.bytes, 5, &ros_step_request_type, 0, &arena);
    CHECK(step && step->steps == 1);
    ros_buffer_free(&out);
    arena_free(&arena);
}

TEST(a_cbor_head_takes_its_shortest_form)
{
    static const uint64_t arguments[] = {23, 24, 255, 256, 65535, 65536, UINT64_C(1) << 32};
    struct ros_buffer out = {0};
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        ros_cbor_head(&out, CBOR_WHOLE, arguments[i]);
    CHECK_BYTES(out, "\x17\x18\x18\x18\xff\x19\1\0\x19\xff\xff\x1a\0\1\0\0\x1b\0\0\0\1\0\0\0\0");
    ros_buffer_free(&out);
}

TEST(base64_pads_and_refuses_what_is_cut_short)
{
    struct ros_buffer out = {0};
    json_begin_array(ros_buffer_json(&out), NULL);
    for (size_t size = 0; size <= 4; size++)
        ros_buffer_base64(&out, NULL, "foob", size);
    CHECK_BYTES(out, "[\"\",\"Zg==\",\"Zm8=\",\"Zm9v\",\"Zm9vYg==\"");
    unsigned char bytes[16];
    size_t size;
    CHECK(ros_base64_decode("Zm9vYg", bytes, &size) && size == 4 && !memcmp(bytes, "foob", 4));
    CHECK(!ros_base64_decode("Zm9vY", bytes, &size) && !ros_base64_decode("Zg=", bytes, &size));
    ros_buffer_free(&out);
}

TEST(every_type_reads_back_the_json_and_the_cdr_that_it_writes)
{
    struct arena arena = {0};
    struct ros_buffer out = {0};
    struct report report = {0};
    for (const struct ros_type *const *type = ros_types; *type; type++) {
        for (enum ros_version version = ROS_1; version <= ROS_2; version++) {
            CHECK(ros_type_find(ROS_TYPE_NAME(*type, version)) == *type);
            out.size = 0;
            ros_buffer_json(&out);
            ros_write_json(&out, NULL, *type, arena_alloc(&arena, 1, (*type)->size), version);
            ros_buffer_flush(&out);
            cJSON *json = ros_parse((const char *)out.bytes, out.size, &report);
            CHECK(json && ros_read_json(json, *type, (struct ros_defaults){0}, &arena, &report));
            cJSON_Delete(json);
        }
        out.size = 0;
        ros_write_binary(&out, *type, ros_message_new(*type, &arena), ROS_2);
        CHECK(ros_read_cdr(out.bytes, out.size, *type, 0, &arena) != NULL);
    }
    ros_buffer_free(&out);
    arena_free(&arena);
}

TEST(no_part_of_a_document_is_taken_for_the_whole)
{
    static const char text[] = "{\"axes\": [NaN, -Infinity], \"header\": {\"frame_id\": \"\\\"\"}}";
    struct arena arena = {0};
    struct report report = {0};
    for (size_t size = 0; size < sizeof text; size++) {
        cJSON *json = ros_parse(arena_copy(&arena, text, size, 1), size, &report);
        CHECK((json != NULL) == (size == sizeof text - 1));
        cJSON_Delete(json);
    }
    arena_free(&arena);
}
