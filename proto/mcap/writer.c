#include "proto/mcap/mcap.h"

#include <errno.h>
#include <unistd.h>

#include "shm/base/clock.h"

enum {
    CHUNK_BYTES = 512 << 10,
    COPY_BYTES = 64 << 10,
    /* The low bits of doubles are noise, so entropy coding costs much and gains little. */
    USUAL_LEVEL = -1,
    /* When messages come faster than this, that level would slow a lockstep simulation down. */
    FAST_NS_PER_BYTE = 20,
    FAST_LEVEL = -100
};

/* A field of a record: a whole number of `width` bytes. If there are `bytes`, it is their count,
 * and they follow it; with a width of 0 they stand alone. */
struct field {
    size_t width;
    uint64_t value;
    const void *bytes;
};

#define U16(value) {2, (value), NULL}
#define U32(value) {4, (value), NULL}
#define U64(value) {8, (value), NULL}
#define TEXT(text) {4, strlen(text), (text)}
#define SIZED(buffer) {4, (buffer).size, (buffer).bytes}
#define NO_CRC U32(0)
#define FIELDS(...) ((const struct field[]){__VA_ARGS__, {0}})

static void put_fields(struct ros_buffer *out, const struct field *fields)
{
    for (; fields->width || fields->bytes; fields++) {
        ros_buffer_append(out, &fields->value, fields->width);
        ros_buffer_append(out, fields->bytes, fields->bytes ? fields->value : 0);
    }
}

/* The caller writes `more` bytes of the record itself, after these fields. */
static void put_record(struct ros_buffer *out, enum mcap_opcode opcode, uint64_t more,
                       const struct field *fields)
{
    for (const struct field *field = fields; field->width || field->bytes; field++)
        more += field->width + (field->bytes ? field->value : 0);
    put_fields(out, FIELDS({1, opcode, NULL}, U64(more)));
    put_fields(out, fields);
}

static void note_error(struct mcap_writer *writer, int error)
{
    if (!writer->error)
        writer->error = error ? error : EIO;
}

/* Empties the buffer into the file. */
static void emit(struct mcap_writer *writer, struct ros_buffer *buffer)
{
    for (size_t done = 0; !writer->error && done < buffer->size;) {
        ssize_t written = write(writer->file, buffer->bytes + done, buffer->size - done);
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            note_error(writer, errno);
    }
    writer->offset += buffer->size;
    buffer->size = 0;
}

static void emit_record(struct mcap_writer *writer, enum mcap_opcode opcode, uint64_t more,
                        const struct field *fields)
{
    put_record(&writer->out, opcode, more, fields);
    emit(writer, &writer->out);
}

static void emit_copy(struct mcap_writer *writer, int source)
{
    uint64_t done = 0;
    for (ssize_t got = 1; got > 0 && !writer->error; emit(writer, &writer->out)) {
        void *to = ros_buffer_extend(&writer->out, COPY_BYTES);
        if ((got = pread(source, to, COPY_BYTES, (off_t)done)) < 0)
            note_error(writer, errno);
        done += writer->out.size = got > 0 ? (size_t)got : 0;
    }
}

/* The summary's groups of records: one for each list, and the statistics. */
static const enum mcap_opcode LISTED[LIST_COUNT + 1] = {MCAP_SCHEMA,         MCAP_CHANNEL,
                                                        MCAP_CHUNK_INDEX,    MCAP_ATTACHMENT_INDEX,
                                                        MCAP_METADATA_INDEX, MCAP_STATISTICS};

/* Keeps a record for the summary. Schemas and channels also go among the messages. */
static void put_listed(struct mcap_writer *writer, enum mcap_list list, const struct field *fields)
{
    struct ros_buffer record = {0};
    put_record(&record, LISTED[list], 0, fields);
    writer->lists[list].count++;
    if (!writer->error && fwrite(record.bytes, record.size, 1, writer->lists[list].spill) != 1)
        note_error(writer, errno);
    if (list == LIST_SCHEMAS || list == LIST_CHANNELS)
        ros_buffer_append(&writer->chunk, record.bytes, record.size);
    ros_buffer_free(&record);
}

void mcap_open(struct mcap_writer *writer, int file, const char *library)
{
    *writer = (struct mcap_writer){.file = file, .compressor = ZSTD_createCCtx()};
    for (size_t i = 0; i < LIST_COUNT; i++)
        if (!(writer->lists[i].spill = tmpfile()))
            note_error(writer, errno);
    if (writer->compressor) /* in place of MCAP's optional CRC, at a tenth of its cost */
        ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
    else
        note_error(writer, ENOMEM);
    ros_buffer_append(&writer->out, MCAP_MAGIC, MCAP_MAGIC_BYTES);
    emit_record(writer, MCAP_HEADER, 0, FIELDS(TEXT("ros2"), TEXT(library)));
}

static void put_metadata(struct mcap_writer *writer, const char *name, const struct field *fields)
{
    uint64_t start = writer->offset;
    emit_record(writer, MCAP_METADATA, 0, fields);
    put_listed(writer, LIST_METADATA, FIELDS(U64(start), U64(writer->offset - start), TEXT(name)));
}

void mcap_metadata(struct mcap_writer *writer, const char *name, struct words pairs)
{
    writer->scratch.size = 0;
    for (size_t i = 0; i < pairs.count; i++)
        put_fields(&writer->scratch, FIELDS(TEXT(pairs.items[i])));
    put_metadata(writer, name, FIELDS(TEXT(name), SIZED(writer->scratch)));
}

void mcap_attach(struct mcap_writer *writer, const char *name, const void *bytes, size_t size)
{
    static const char media_type[] = "application/octet-stream";
    mcap_flush(writer);
    uint64_t start = writer->offset, time_ns = writer->in_file.last_ns;
    emit_record(writer, MCAP_ATTACHMENT, size + 4,
                FIELDS(U64(time_ns), U64(0), TEXT(name), TEXT(media_type), U64(size)));
    emit(writer, &(struct ros_buffer){.bytes = (void *)bytes, .size = size});
    put_fields(&writer->out, FIELDS(NO_CRC));
    emit(writer, &writer->out);
    put_listed(writer, LIST_ATTACHMENTS,
               FIELDS(U64(start), U64(writer->offset - start), U64(time_ns), U64(0), U64(size),
                      TEXT(name), TEXT(media_type)));
}

static uint16_t schema_of(struct mcap_writer *writer, const struct ros_type *type, const char *name)
{
    uint16_t *id = table_get(&writer->schemas, name);
    if (id)
        return *id;
    table_put(&writer->schemas, name, id = ARENA_NEW(&writer->arena, uint16_t, 1), &writer->arena);
    *id = (uint16_t)writer->schemas.count;
    const char *definition = ros_definition(&writer->scratch, type, ROS_2);
    put_listed(writer, LIST_SCHEMAS,
               FIELDS(U16(*id), TEXT(name), TEXT("ros2msg"), TEXT(definition)));
    return *id;
}

static struct mcap_channel *add_channel(struct mcap_writer *writer, const struct ros_type *type)
{
    struct mcap_channel *channel = ARENA_NEW(&writer->arena, struct mcap_channel, 1);
    *ARENA_APPEND(&writer->arena, writer->channels, writer->channel_count) = channel;
    *channel = (struct mcap_channel){.type = type, .id = (uint16_t)writer->channel_count};
    return channel;
}

struct mcap_channel *mcap_channel(struct mcap_writer *writer, const char *topic,
                                  const struct ros_type *type)
{
    char name[ROS_NAME_BYTES], key[1024];
    snprintf(key, sizeof key, "%s %s", ros_type_name(name, type, ROS_2), topic);
    struct mcap_channel *channel = table_get(&writer->topics, key);
    if (channel || writer->channel_count == UINT16_MAX)
        return channel;
    channel = add_channel(writer, type);
    table_put(&writer->topics, key, channel, &writer->arena);
    uint16_t schema = schema_of(writer, type, name);
    writer->scratch.size = 0; /* the ros2 profile requires this key */
    put_fields(&writer->scratch, FIELDS(TEXT("offered_qos_profiles"), TEXT("")));
    put_listed(
        writer, LIST_CHANNELS,
        FIELDS(U16(channel->id), U16(schema), TEXT(topic), TEXT("cdr"), SIZED(writer->scratch)));
    return channel;
}

static void count_message(struct mcap_times *times, uint64_t time_ns)
{
    if (times->messages++ == 0 || time_ns < times->first_ns)
        times->first_ns = time_ns;
    if (time_ns > times->last_ns)
        times->last_ns = time_ns;
}

void mcap_begin_message(struct mcap_writer *writer, const struct mcap_channel *channel,
                        uint64_t time_ns, const void *message)
{
    struct ros_buffer *chunk = &writer->chunk;
    writer->message_start = chunk->size;
    struct __attribute__((packed)) {
        uint8_t opcode;
        uint64_t length;
        uint16_t channel;
        uint32_t sequence;
        uint64_t logged_ns, published_ns;
    } head = {MCAP_MESSAGE, 0, channel->id, (uint32_t)channel->count + 1, time_ns, time_ns};
    ros_buffer_extend(chunk, sizeof head);
    ros_write_binary(chunk, channel->type, message, ROS_2);
    head.length = chunk->size - writer->message_start - MCAP_PREFIX_BYTES;
    memcpy(chunk->bytes + writer->message_start, &head, sizeof head);
}

void mcap_end_message(struct mcap_writer *writer, struct mcap_channel *channel, uint64_t time_ns,
                      bool keep)
{
    if (!keep) {
        writer->chunk.size = writer->message_start;
        return;
    }
    channel->count++;
    ros_buffer_append(&channel->index, (uint64_t[]){time_ns, writer->message_start},
                      sizeof(uint64_t[2]));
    count_message(&writer->in_chunk, time_ns);
    count_message(&writer->in_file, time_ns);
    if (writer->chunk.size >= CHUNK_BYTES)
        mcap_flush(writer);
}

static const char *take_name(struct mcap_writer *writer, struct span *from)
{
    struct span name = take_sized(from);
    return memcpy(arena_alloc(&writer->arena, name.size + 1, 1), name.bytes, name.size);
}

bool mcap_copy_record(struct mcap_writer *writer, enum mcap_opcode opcode, struct span content)
{
    const struct field *whole = FIELDS({0, content.size, content.bytes});
    if (opcode == MCAP_ATTACHMENT) {
        take_span(&content, 16); /* its times */
        const char *name = take_name(writer, &content);
        take_sized(&content); /* its media type */
        struct span file = take_span(&content, take_whole(&content, 8));
        mcap_attach(writer, name, file.bytes, file.size);
    } else if (opcode == MCAP_METADATA) {
        put_metadata(writer, take_name(writer, &content), whole);
    } else if (opcode == MCAP_SCHEMA) {
        put_listed(writer, LIST_SCHEMAS, whole);
    } else if (opcode == MCAP_CHANNEL) {
        put_listed(writer, LIST_CHANNELS, whole);
        return take_whole(&content, 2) == add_channel(writer, NULL)->id;
    } else if (opcode == MCAP_MESSAGE) {
        uint64_t index = take_whole(&content, 2) - 1;
        take_span(&content, 4); /* its sequence number */
        if (index >= writer->channel_count)
            return false;
        writer->message_start = writer->chunk.size;
        put_record(&writer->chunk, opcode, 0, whole);
        mcap_end_message(writer, writer->channels[index], take_whole(&content, 8), true);
    }
    return !content.overrun;
}

/* From `chunk` into `scratch`. Returns the size. */
static size_t compress(struct mcap_writer *writer)
{
    struct ros_buffer *chunk = &writer->chunk, *packed = &writer->scratch;
    bool hurry = clock_now() - writer->flushed_ns < (int64_t)chunk->size * FAST_NS_PER_BYTE;
    /* Large messages are mostly images, which shrink far more than frames. */
    hurry &= writer->in_chunk.messages > 16;
    size_t room = ZSTD_compressBound(chunk->size), size = packed->size = 0;
    if (!writer->error) {
        ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel,
                               hurry ? FAST_LEVEL : USUAL_LEVEL);
        size = ZSTD_compress2(writer->compressor, ros_buffer_extend(packed, room), room,
                              chunk->bytes, chunk->size);
    }
    if (ZSTD_isError(size))
        note_error(writer, ENOMEM);
    writer->flushed_ns = clock_now();
    return packed->size = writer->error ? 0 : size;
}

void mcap_flush(struct mcap_writer *writer)
{
    struct mcap_times times = writer->in_chunk;
    if (times.messages == 0)
        return;
    uint64_t start = writer->offset, size = writer->chunk.size, packed = compress(writer);
    emit_record(writer, MCAP_CHUNK, packed,
                FIELDS(U64(times.first_ns), U64(times.last_ns), U64(size), NO_CRC, TEXT("zstd"),
                       U64(packed)));
    emit(writer, &writer->scratch);
    uint64_t end = writer->offset;
    for (size_t i = 0; i < writer->channel_count; i++) {
        struct ros_buffer *entries = &writer->channels[i]->index;
        if (entries->size == 0)
            continue;
        put_fields(&writer->scratch, FIELDS(U16(i + 1), U64(end + writer->out.size)));
        put_record(&writer->out, MCAP_MESSAGE_INDEX, 0, FIELDS(U16(i + 1), SIZED(*entries)));
        entries->size = 0;
    }
    emit(writer, &writer->out);
    put_listed(writer, LIST_CHUNKS,
               FIELDS(U64(times.first_ns), U64(times.last_ns), U64(start), U64(end - start),
                      SIZED(writer->scratch), U64(writer->offset - end), TEXT("zstd"), U64(packed),
                      U64(size)));
    writer->chunk.size = 0;
    writer->in_chunk = (struct mcap_times){0};
}

static void emit_statistics(struct mcap_writer *writer)
{
    writer->scratch.size = 0;
    for (size_t i = 0; i < writer->channel_count; i++)
        put_fields(&writer->scratch, FIELDS(U16(i + 1), U64(writer->channels[i]->count)));
    const struct mcap_listing *lists = writer->lists;
    emit_record(writer, MCAP_STATISTICS, 0,
                FIELDS(U64(writer->in_file.messages), U16(lists[LIST_SCHEMAS].count),
                       U32(lists[LIST_CHANNELS].count), U32(lists[LIST_ATTACHMENTS].count),
                       U32(lists[LIST_METADATA].count), U32(lists[LIST_CHUNKS].count),
                       U64(writer->in_file.first_ns), U64(writer->in_file.last_ns),
                       SIZED(writer->scratch)));
}

static void emit_summary(struct mcap_writer *writer)
{
    uint64_t starts[LIST_COUNT + 2] = {writer->offset};
    for (size_t i = 0; i < COUNT_OF(LISTED) && !writer->error; i++) {
        if (i == LIST_COUNT)
            emit_statistics(writer);
        else if (fflush(writer->lists[i].spill) == 0)
            emit_copy(writer, fileno(writer->lists[i].spill));
        else
            note_error(writer, errno);
        starts[i + 1] = writer->offset;
    }
    struct ros_buffer *out = &writer->out;
    for (size_t i = 0; i < COUNT_OF(LISTED); i++)
        if (starts[i + 1] > starts[i])
            put_record(
                out, MCAP_SUMMARY_OFFSET, 0,
                FIELDS({1, LISTED[i], NULL}, U64(starts[i]), U64(starts[i + 1] - starts[i])));
    put_record(out, MCAP_FOOTER, 0, FIELDS(U64(starts[0]), U64(writer->offset), NO_CRC));
    ros_buffer_append(out, MCAP_MAGIC, MCAP_MAGIC_BYTES);
    emit(writer, out);
}

int mcap_close(struct mcap_writer *writer)
{
    mcap_flush(writer);
    emit_record(writer, MCAP_DATA_END, 0, FIELDS(NO_CRC));
    emit_summary(writer);
    if (close(writer->file) < 0)
        note_error(writer, errno);
    for (size_t i = 0; i < LIST_COUNT; i++)
        if (writer->lists[i].spill)
            fclose(writer->lists[i].spill);
    for (size_t i = 0; i < writer->channel_count; i++)
        ros_buffer_free(&writer->channels[i]->index);
    ros_buffer_free(&writer->chunk);
    ros_buffer_free(&writer->out);
    ros_buffer_free(&writer->scratch);
    ZSTD_freeCCtx(writer->compressor);
    arena_free(&writer->arena);
    return writer->error;
}
