#include "proto/mcap/mcap.h"

#include <errno.h>
#include <inttypes.h>

enum { PIECE_BYTES = 64 << 10 };

int mcap_damaged(const struct mcap_reader *reader, const char *what, struct report *report)
{
    return report_error(report, reader->place, "the record at byte %" PRIu64 " is damaged: %s",
                        reader->record_offset, what);
}

/* Returns 1, or 0 if the file ends first, or -1. */
static int read_bytes(struct mcap_reader *reader, size_t size, struct span *bytes,
                      struct report *report)
{
    size_t got = 0;
    do { /* piece by piece, so that only what the file holds takes memory */
        size_t wanted = size - got < PIECE_BYTES ? size - got : PIECE_BYTES;
        reader->record.size = got;
        got += fread(ros_buffer_extend(&reader->record, wanted), 1, wanted, reader->in);
    } while (got < size && got == reader->record.size);
    reader->offset += got;
    *bytes = (struct span){.bytes = reader->record.bytes, .size = got};
    if (ferror(reader->in))
        return report_error(report, reader->place, "cannot read it: %s", strerror(errno));
    reader->cut_short = got < size;
    return got == size;
}

static int open_chunk(struct mcap_reader *reader, struct span content, struct report *report)
{
    take_span(&content, 16); /* its times */
    uint64_t size = take_whole(&content, 8);
    take_span(&content, 4); /* its CRC */
    struct span compression = take_sized(&content);
    struct span packed = take_span(&content, take_whole(&content, 8));
    if (content.overrun || size > MCAP_LARGEST_RECORD)
        return mcap_damaged(reader, "a chunk's size is impossible, or above 256 MiB", report);
    if (compression.size == 0) {
        reader->unread = packed;
        return 0;
    }
    if (!span_is(compression, "zstd"))
        return report_error(report, reader->place,
                            "a chunk has an unknown compression; expected zstd or none");
    reader->chunk.size = 0;
    unsigned char *to = ros_buffer_extend(&reader->chunk, size + 1);
    size_t got = ZSTD_decompress(to, size, packed.bytes, packed.size);
    if (got != size)
        return mcap_damaged(
            reader, ZSTD_isError(got) ? ZSTD_getErrorName(got) : "a chunk is too short", report);
    reader->unread = (struct span){.bytes = to, .size = size};
    return 0;
}

int mcap_next_outer(struct mcap_reader *reader, enum mcap_opcode *opcode, struct span *content,
                    struct report *report)
{
    if (reader->offset == 0) {
        if (read_bytes(reader, MCAP_MAGIC_BYTES, content, report) < 0)
            return -1;
        if (!span_is(*content, MCAP_MAGIC))
            return report_error(report, reader->place,
                                "this is not an MCAP file; expected one from `yoke record`");
    }
    reader->record_offset = reader->offset;
    int result = read_bytes(reader, MCAP_PREFIX_BYTES, content, report);
    if (result <= 0)
        return result;
    *opcode = (enum mcap_opcode)take_whole(content, 1);
    uint64_t size = take_whole(content, 8);
    reader->cut_short = *opcode == 0; /* a power cut can leave zeros at the end */
    if (reader->cut_short || *opcode == MCAP_DATA_END)
        return 0;
    if (size >
        MCAP_LARGEST_RECORD + (*opcode == MCAP_ATTACHMENT ? MCAP_LONGEST_ATTACHMENT_HEAD : 0U))
        return mcap_damaged(reader, "its size is above 256 MiB", report);
    if (*opcode == MCAP_CHUNK && reader->skips_chunks) {
        reader->offset += size;
        return fseek(reader->in, (long)size, SEEK_CUR) == 0;
    }
    return read_bytes(reader, size, content, report);
}

int mcap_next(struct mcap_reader *reader, enum mcap_opcode *opcode, struct span *content,
              struct report *report)
{
    while (reader->unread.size == 0) {
        int result = mcap_next_outer(reader, opcode, content, report);
        if (result <= 0 || *opcode != MCAP_CHUNK)
            return result;
        if (!reader->skips_chunks && open_chunk(reader, *content, report) < 0)
            return -1;
    }
    *opcode = (enum mcap_opcode)take_whole(&reader->unread, 1);
    *content = take_span(&reader->unread, take_whole(&reader->unread, 8));
    if (content->overrun || *opcode == 0 || *opcode == MCAP_ATTACHMENT)
        return mcap_damaged(reader, "a chunk holds what cannot be in one", report);
    return 1;
}

void mcap_reader_free(struct mcap_reader *reader)
{
    ros_buffer_free(&reader->record);
    ros_buffer_free(&reader->chunk);
}
