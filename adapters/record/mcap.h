/* The MCAP container (https://mcap.dev/spec), as far as writing and reading it have in common. */
#ifndef YOKE_RECORD_MCAP_H
#define YOKE_RECORD_MCAP_H

#define MCAP_MAGIC "\x89MCAP0\r\n"

enum {
    MCAP_MAGIC_BYTES = 8,
    MCAP_PREFIX_BYTES = 9, /* of a record: its opcode and its length */
    MCAP_LARGEST_RECORD = 256 << 20
};

enum mcap_opcode {
    MCAP_HEADER = 1,
    MCAP_FOOTER,
    MCAP_SCHEMA,
    MCAP_CHANNEL,
    MCAP_MESSAGE,
    MCAP_CHUNK,
    MCAP_MESSAGE_INDEX,
    MCAP_CHUNK_INDEX,
    MCAP_ATTACHMENT,
    MCAP_ATTACHMENT_INDEX,
    MCAP_STATISTICS,
    MCAP_METADATA,
    MCAP_METADATA_INDEX,
    MCAP_SUMMARY_OFFSET,
    MCAP_DATA_END
};

#endif
