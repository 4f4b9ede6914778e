/* Keeps the segment mapped for as long as any array points into it. An array can outlive its
 * client, which yoke_detach does not allow for, so this one file looks inside the client. */
#include "shm/python/binding.h"

#include <sys/mman.h>
#include <unistd.h>

#include "shm/client/client.h"

struct mapping {
    void *base;
    size_t size;
    pid_t process;
};

static void mapping_free(PyObject *capsule)
{
    struct mapping *mapping = PyCapsule_GetPointer(capsule, NULL);
    /* A forked child has holes in the mapping, where something else may lie by now. */
    if (mapping->process == getpid())
        munmap(mapping->base, mapping->size);
    free(mapping);
}

PyObject *mapping_new(const yoke_client *client)
{
    struct mapping *mapping = malloc(sizeof *mapping);
    if (!mapping)
        return PyErr_NoMemory();
    *mapping = (struct mapping){client->base, client->size, getpid()};
    PyObject *capsule = PyCapsule_New(mapping, NULL, mapping_free);
    if (!capsule)
        free(mapping);
    return capsule;
}

/* The draft's pages will be the next claimant's, so private ones take their place, in one move. A
 * forked child has inherited a hole there. */
static void retire_draft(const struct claim *claim, bool forked)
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
        retire_draft(&client->claims[i], !*client->is_parent);
    client->base = NULL;
    yoke_detach(client);
}

struct window {
    PyObject ob_base;
    PyObject *mapping;
    const void *start;
    size_t size;
    bool writable;
};

PyObject *window_new(const struct connection *connection, const void *start, size_t size,
                     bool writable)
{
    if (!start)
        return Py_NewRef(Py_None);
    struct window *window = PyObject_New(struct window, binding.window_type);
    if (window)
        *window =
            (struct window){window->ob_base, Py_NewRef(connection->mapping), start, size, writable};
    return (PyObject *)window;
}

static int window_lend(PyObject *self, Py_buffer *view, int flags)
{
    const struct window *window = (void *)self;
    return PyBuffer_FillInfo(view, self, (void *)window->start, (Py_ssize_t)window->size,
                             !window->writable, flags);
}

static void window_free(PyObject *self)
{
    Py_DECREF(((struct window *)self)->mapping);
    instance_free(self);
}

PyType_Spec window_spec = {
    .name = "yoke._native.Window",
    .basicsize = sizeof(struct window),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots =
        (PyType_Slot[]){SLOT(Py_bf_getbuffer, window_lend), SLOT(Py_tp_dealloc, window_free), {0}},
};
