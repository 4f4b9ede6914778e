/* Keeps the segment mapped for as long as any array points into it. An array can outlive its
 * client, which yoke_detach does not allow for, so this one file looks inside the client. */
#include "shm/python/binding.h"

#include <sys/mman.h>
#include <unistd.h>

#include "shm/client/client.h"

/* A range of the segment. The window onto all of it is "the mapping", and the others hold that. */
struct window {
    PyObject ob_base;
    PyObject *mapping; /* NULL in the mapping itself */
    void *start;
    size_t size;
    bool writable;
    pid_t owner; /* the process that is to unmap it, or 0 */
};

PyObject *mapping_new(const yoke_client *client)
{
    struct window *all = PyObject_New(struct window, binding.window_type);
    if (all)
        *all = (struct window){all->ob_base, NULL, client->base, client->size, false, getpid()};
    return (PyObject *)all;
}

/* The next claimant gets the draft's pages, but an array may still point there. So private pages
 * atomically take their place. A forked child has a hole there, which is only filled. */
static void make_draft_private(const struct claim *claim, bool forked)
{
    size_t size = control_copy_offset(claim->count, 2);
    int access = PROT_READ | PROT_WRITE, private = MAP_PRIVATE | MAP_ANONYMOUS;
    void *own = forked ? mmap(claim->draft, size, access, private | MAP_FIXED_NOREPLACE, -1, 0)
                       : mmap(NULL, size, access, private, -1, 0);
    if (forked)
        return;
    if (own != MAP_FAILED) {
        memcpy(own, claim->draft, claim->count * sizeof(double));
        if (mremap(own, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, claim->draft) != MAP_FAILED)
            return;
        munmap(own, size);
    }
    /* Out of memory: better that a late write crashes its writer than steers another's robot. */
    mprotect(claim->draft, size, PROT_READ);
}

void mapping_detach(yoke_client *client)
{
    for (size_t i = 0; i < client->claim_count; i++)
        make_draft_private(&client->claims[i], !*client->is_parent);
    client->base = NULL;
    yoke_detach(client);
}

PyObject *window_new(const struct connection *connection, const void *start, size_t size,
                     bool writable)
{
    if (!start)
        return Py_NewRef(Py_None);
    struct window *window = PyObject_New(struct window, binding.window_type);
    if (window)
        *window = (struct window){
            window->ob_base, Py_NewRef(connection->mapping), (void *)start, size, writable, 0};
    return (PyObject *)window;
}

static int window_get_buffer(PyObject *self, Py_buffer *view, int flags)
{
    const struct window *window = (void *)self;
    return PyBuffer_FillInfo(view, self, window->start, (Py_ssize_t)window->size, !window->writable,
                             flags);
}

static void window_free(PyObject *self)
{
    struct window *window = (void *)self;
    /* A forked child has holes in the mapping, which may be reused by now. */
    if (window->owner && window->owner == getpid())
        munmap(window->start, window->size);
    Py_XDECREF(window->mapping);
    instance_free(self);
}

PyType_Spec window_spec = {
    .name = "yoke._native.Window",
    .basicsize = sizeof(struct window),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){SLOT(Py_bf_getbuffer, window_get_buffer),
                             SLOT(Py_tp_dealloc, window_free),
                             {0}},
};
