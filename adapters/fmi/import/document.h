/* XML as a tree of elements and attributes, read within limits, and ways to look things up. */
#ifndef YOKE_FMI_DOCUMENT_H
#define YOKE_FMI_DOCUMENT_H

#include <libxml/tree.h>
#include <stdbool.h>

#include "shm/base/arena.h"
#include "shm/base/report.h"

/* NULL on an error; else for xmlFreeDoc. */
xmlDoc *document_parse(const char *file, const char *bytes, size_t size, struct report *report);

static inline xmlNode *first_child(xmlNode *parent)
{
    return xmlFirstElementChild(parent);
}

static inline xmlNode *next_sibling(xmlNode *node)
{
    return xmlNextElementSibling(node);
}

static inline const char *name_of(const xmlNode *node)
{
    return (const char *)node->name;
}

static inline int line_of(const xmlNode *node)
{
    return node->extra << 16 | node->line;
}

/* These take NULL for a node, which has nothing. Text lives as long as the document. */
const char *attribute(const xmlNode *node, const char *name);
bool attribute_is(const xmlNode *node, const char *name, const char *value);
xmlNode *child_named(xmlNode *parent, const char *name);

/* The children of an element, by an attribute of theirs or of an <Alias> in them. */
struct index {
    struct index_entry *entries;
    size_t count;
};

struct index index_children(xmlNode *parent, const char *key, struct arena *arena);

/* The first that has this value, which may be NULL. */
xmlNode *index_find(struct index index, const char *value);

#endif
