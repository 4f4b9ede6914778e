/* Preloaded into a process, prints at its exit how often it asked for memory. For glibc. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static atomic_ulong allocations;

#define COUNTED(result, name, parameters, arguments)                                               \
    result name parameters                                                                         \
    {                                                                                              \
        static __typeof__(name) *real;                                                             \
        if (!real)                                                                                 \
            real = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);                                    \
        allocations++;                                                                             \
        return real arguments;                                                                     \
    }

COUNTED(void *, malloc, (size_t size), (size))
COUNTED(void *, calloc, (size_t nmemb, size_t size), (nmemb, size))
COUNTED(void *, realloc, (void *ptr, size_t size), (ptr, size))
COUNTED(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size))
COUNTED(int, posix_memalign, (void **memptr, size_t alignment, size_t size),
        (memptr, alignment, size))

__attribute__((destructor)) static void report(void)
{
    fprintf(stderr, "allocations %lu\n", allocations);
}
