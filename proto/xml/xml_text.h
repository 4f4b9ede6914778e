/* Prepares a file's text for a strict XML parser. The readers that most robots were written against
 * are lenient, so published files hold things that the standard forbids. */
#ifndef YOKE_PROTO_XML_XML_TEXT_H
#define YOKE_PROTO_XML_XML_TEXT_H

#include "shm/base/arena.h"
#include "shm/base/report.h"

/* Leaves UTF-8 with the same line numbers, in place or in the arena, with the byte-order mark, the
 * declaration and all comments blanked. So it does not matter what comes before the declaration,
 * nor whether a comment holds "--" or text in another encoding. */
int xml_text_prepare(const char *file, char **bytes, size_t *size, struct arena *arena,
                     struct report *report);

#endif
