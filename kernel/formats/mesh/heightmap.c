#include "kernel/formats/mesh/heightmap.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/formats/mesh/mesh.h"
#include "kernel/model/inertia.h"

enum { MOST_SIDE = 2049 };

static void ignore_warning(png_structp png, png_const_charp message)
{
    (void)png, (void)message;
}

static _Noreturn void on_error(png_structp png, png_const_charp message)
{
    (void)message;
    png_longjmp(png, 1);
}

/* Every sample becomes two bytes, with no correction for gamma: these are heights, not light. */
static bool read_samples(png_structp png, png_infop info, FILE *file)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_init_io(png, file);
    png_set_user_limits(png, MOST_SIDE, MOST_SIDE);
    png_read_png(png, info, PNG_TRANSFORM_EXPAND | PNG_TRANSFORM_EXPAND_16, NULL);
    return png_get_image_width(png, info) > 1 && png_get_image_height(png, info) > 1;
}

static const uint32_t *grid_triangles(size_t columns, size_t rows, struct arena *arena)
{
    uint32_t *corners = ARENA_NEW(arena, uint32_t, 6 * (columns - 1) * (rows - 1)), *next = corners;
    for (size_t row = 0; row + 1 < rows; row++) {
        for (size_t column = 0; column + 1 < columns; column++, next += 6) {
            uint32_t near = (uint32_t)(row * columns + column), far = near + (uint32_t)columns;
            memcpy(next, (uint32_t[]){near, near + 1, far + 1, near, far + 1, far},
                   sizeof(uint32_t[6]));
        }
    }
    return corners;
}

static struct mesh *grid_of(png_structp png, png_infop info, struct vec3 size, struct arena *arena)
{
    size_t columns = png_get_image_width(png, info), rows = png_get_image_height(png, info);
    size_t stride = 2 * (size_t)png_get_channels(png, info);
    png_bytepp lines = png_get_rows(png, info);
    float *vertices = ARENA_NEW(arena, float, 3 * columns * rows), brightest = 1;
    for (size_t i = 0; i < columns * rows; i++) {
        size_t row = i / columns, column = i % columns;
        const png_byte *sample = lines[rows - 1 - row] + stride * column;
        mesh_store_vertex(vertices + 3 * i,
                          (struct vec3){size.x * ((double)column / (double)(columns - 1) - 0.5),
                                        size.y * ((double)row / (double)(rows - 1) - 0.5),
                                        256 * sample[0] + sample[1]});
        brightest = fmaxf(brightest, vertices[3 * i + 2]);
    }
    for (size_t i = 0; i < columns * rows; i++)
        vertices[3 * i + 2] = (float)(size.z * vertices[3 * i + 2] / brightest);
    struct mesh mesh = {.vertex_count = columns * rows,
                        .triangle_count = 2 * (columns - 1) * (rows - 1),
                        .vertices = vertices,
                        .triangles = grid_triangles(columns, rows, arena),
                        .grid_columns = columns};
    return mesh_keep(mesh, arena);
}

/* NULL if the image is no heightmap. */
static struct mesh *decode(const struct texture *image, struct vec3 size, struct arena *arena)
{
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, ignore_warning);
    png_infop info = png_create_info_struct(png);
    FILE *file = fmemopen((void *)image->bytes, image->size, "r");
    if (!info || !file)
        out_of_memory();
    struct mesh *mesh = read_samples(png, info, file) ? grid_of(png, info, size, arena) : NULL;
    png_destroy_read_struct(&png, &info, NULL);
    fclose(file);
    return mesh;
}

const struct mesh *heightmap_load(struct loader *loader, const char *uri, struct vec3 size,
                                  struct place wanted_at)
{
    if (!(size.x > 0 && size.y > 0)) {
        report_keep(loader->report, NOWHERE, "this heightmap has no area; give a <size> above 0");
        return NULL;
    }
    const struct texture *image = texture_find(loader, uri, wanted_at, URI_LENIENT);
    if (!image)
        return NULL;
    struct table *meshes = &loader_cache(loader)->meshes;
    const char *key =
        arena_format(loader->arena, "heightmap %a %a %a %s", size.x, size.y, size.z, image->file);
    struct mesh *mesh = table_get(meshes, key);
    if (mesh || mesh_reserve(loader, image->file, 0) < 0)
        return mesh;
    if (!(mesh = decode(image, size, loader->arena))) {
        report_keep(loader->report, NOWHERE,
                    "'%s' is no heightmap; give a PNG image of 2 to %d pixels a side", image->file,
                    MOST_SIDE);
        return NULL;
    }
    mesh->file = image->file;
    loader_cache(loader)->triangle_count += mesh->triangle_count;
    table_put(meshes, key, mesh, loader->arena);
    return mesh;
}

const void *heightmap_encode(const struct mesh *grid, size_t *byte_count, struct arena *arena)
{
    size_t columns = grid->grid_columns, rows = grid->vertex_count / columns;
    struct bounds bounds = mesh_bounds(grid);
    double lowest = bounds.center.z - bounds.size.z / 2;
    uint16_t *samples = ARENA_NEW(arena, uint16_t, grid->vertex_count);
    for (size_t i = 0; bounds.size.z > 0 && i < grid->vertex_count; i++)
        samples[(rows - 1 - i / columns) * columns + i % columns] =
            (uint16_t)lround(UINT16_MAX * (mesh_vertex(grid, i).z - lowest) / bounds.size.z);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)columns,
                       .height = (png_uint_32)rows,
                       .format = PNG_FORMAT_LINEAR_Y};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *bytes = arena_alloc(arena, size, 1);
    if (!png_image_write_to_memory(&image, bytes, &size, 0, samples, 0, NULL))
        out_of_memory();
    *byte_count = size;
    return bytes;
}
