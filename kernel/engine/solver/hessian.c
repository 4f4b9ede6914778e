/* The linear algebra of an island. */
#include "kernel/engine/solver/newton.h"

void mass_times(const struct solver_island *island, const double *vector, double *product)
{
    memset(product, 0, island->size * sizeof *product);
    double sum = 0;
    FOR_EACH (m, island->masses, island->mass_count) {
        sum += m->value * vector[m->row];
        if (m->row != m->column) {
            product[m->row] += m->value * vector[m->column];
        } else { /* the last of its column */
            product[m->column] += sum;
            sum = 0;
        }
    }
}

typedef double double2 __attribute__((vector_size(2 * sizeof(double))));

/* Rows with the same dofs, as all those between two bodies have, go into the Hessian together. For
 * each dof, the table has their Jacobian's values, and then those times their stiffness. */
struct batch {
    const struct jacobian_entry *entries;
    size_t width, count;
    double *table;
};

enum { TABLE_WIDTH = 2 * BATCH_ROWS };

static void add_batch(const struct solver_island *island, struct batch *batch)
{
    size_t pairs = (batch->count + 1) / 2;
    for (size_t i = 0; i < batch->width && batch->count % 2; i++)
        batch->table[TABLE_WIDTH * i + batch->count] =
            batch->table[TABLE_WIDTH * i + BATCH_ROWS + batch->count] = 0;
    const double2 *table = (const double2 *)batch->table;
    for (size_t i = 0; i < batch->width && pairs; i++) {
        const double2 *stiff = table + BATCH_ROWS * i + BATCH_ROWS / 2;
        size_t one = batch->entries[i].local;
        for (size_t k = 0; k <= i; k++) {
            double2 sum = stiff[0] * table[BATCH_ROWS * k];
            for (size_t r = 1; r < pairs; r++)
                sum += stiff[r] * table[BATCH_ROWS * k + r];
            size_t other = batch->entries[k].local;
            size_t at =
                one > other ? island->row_offsets[one] + other : island->row_offsets[other] + one;
            island->factor[at] += sum[0] + sum[1];
        }
    }
    batch->count = 0;
}

static void add_to_batch(struct batch *batch, const struct jacobian_entry *entries,
                         const struct solver_row *row)
{
    const struct jacobian_entry *one = entries + row->start,
                                *two = entries + row[row->isotropic].start;
    double *cell = batch->table + batch->count;
    batch->entries = one;
    batch->width = row->count;
    batch->count += 1 + row->isotropic;
    for (size_t i = 0; i < row->count; i++, cell += TABLE_WIDTH) {
        cell[0] = one[i].value;
        cell[BATCH_ROWS] = row->stiffness * one[i].value + row->cross_stiffness * two[i].value;
        if (row->isotropic) {
            cell[1] = two[i].value;
            cell[BATCH_ROWS + 1] =
                row->cross_stiffness * one[i].value + row[1].stiffness * two[i].value;
        }
    }
}

static void fill_hessian(const struct solver *solver, const struct solver_island *island)
{
    const size_t *row_offsets = island->row_offsets;
    size_t last = in_whole_blocks(island->size) - 1;
    memset(island->factor + row_offsets[0], 0,
           (row_offsets[last] + last + 1 - row_offsets[0]) * sizeof(double));
    FOR_EACH (m, island->masses, island->mass_count)
        island->factor[row_offsets[m->row] + m->column] = m->value;
    for (size_t i = island->size; i <= last; i++)
        island->factor[row_offsets[i] + i] = 1;
    struct batch batch = {.table = solver->batch_table};
    for (size_t i = 0; i < island->row_count; i += 1 + island->rows[i]->isotropic) {
        const struct solver_row *row = island->rows[i];
        if (batch.count && (!row->same_dofs || batch.count + 2 > BATCH_ROWS))
            add_batch(island, &batch);
        if (row->stiffness > 0 || row[row->isotropic].stiffness > 0)
            add_to_batch(&batch, solver->entries, row);
    }
    add_batch(island, &batch);
}

/* Loops over a block are written out, which makes them several times quicker. */
#define UNROLLED _Pragma("GCC unroll 6")

/* BLOCK by BLOCK entries of the factor. */
struct block {
    double *at;
    size_t stride;
};

static inline struct block block_at(const struct solver_island *island, size_t row, size_t column)
{
    return (struct block){island->factor + (island->row_offsets[row] + column),
                          row + BLOCK - island->first_columns[row]};
}

/* c -= a b' */
static inline void subtract_product(struct block c, struct block a, struct block b)
{
    double turned[BLOCK][BLOCK];
    UNROLLED for (size_t i = 0; i < BLOCK; i++) UNROLLED for (size_t k = 0; k < BLOCK; k++)
        turned[k][i] = b.at[i * b.stride + k];
    for (size_t i = 0; i < BLOCK; i++) {
        double row[BLOCK];
        memcpy(row, c.at + i * c.stride, sizeof row);
        UNROLLED for (size_t k = 0; k < BLOCK; k++) UNROLLED for (size_t j = 0; j < BLOCK; j++)
            row[j] -= a.at[i * a.stride + k] * turned[k][j];
        memcpy(c.at + i * c.stride, row, sizeof row);
    }
}

/* x = l^-1 x, for a block of the diagonal. */
static inline void substitute(struct block l, double *restrict x)
{
    UNROLLED for (size_t i = 0; i < BLOCK; i++)
    {
        UNROLLED for (size_t k = 0; k < i; k++) x[i] -= l.at[i * l.stride + k] * x[k];
        x[i] *= l.at[i * l.stride + i];
    }
}

/* Rounding may leave nothing of a pivot where masses differ by many powers of ten. */
static inline void factor_block(struct block l, const double *least)
{
    double a[BLOCK][BLOCK];
    UNROLLED for (size_t i = 0; i < BLOCK; i++) memcpy(a[i], l.at + i * l.stride, sizeof a[i]);
    UNROLLED for (size_t j = 0; j < BLOCK; j++)
    {
        a[j][j] = 1 / sqrt(a[j][j] > least[j] ? a[j][j] : least[j]);
        UNROLLED for (size_t i = j + 1; i < BLOCK; i++)
        {
            a[i][j] *= a[j][j];
            UNROLLED for (size_t k = j + 1; k <= i; k++) a[i][k] -= a[i][j] * a[k][j];
        }
    }
    UNROLLED for (size_t i = 0; i < BLOCK; i++) memcpy(l.at + i * l.stride, a[i], sizeof a[i]);
}

/* By Cholesky's method, block by block. The diagonal is kept as its inverse. */
void factor_hessian(const struct solver *solver, const struct solver_island *island)
{
    const size_t *first_columns = island->first_columns;
    fill_hessian(solver, island);
    for (size_t i = 0; i < island->size; i += BLOCK) {
        double least[BLOCK];
        for (size_t k = 0; k < BLOCK; k++)
            least[k] = 1e-15 * island->factor[island->row_offsets[i + k] + i + k];
        for (size_t j = first_columns[i]; j <= i; j += BLOCK) {
            struct block own = block_at(island, i, j);
            for (size_t k = first_columns[i] > first_columns[j] ? first_columns[i]
                                                                : first_columns[j];
                 k < j; k += BLOCK)
                subtract_product(own, block_at(island, i, k), block_at(island, j, k));
            if (j == i)
                factor_block(own, least);
            for (size_t k = 0; k < BLOCK && j < i; k++)
                substitute(block_at(island, j, j), own.at + k * own.stride);
        }
    }
}

void solve_hessian(const struct solver_island *island, double *vector)
{
    size_t size = in_whole_blocks(island->size);
    double x[BLOCK];
    for (size_t i = island->size; i < size; i++)
        vector[i] = 0;
    for (size_t i = 0; i < size; i += BLOCK) {
        memcpy(x, vector + i, sizeof x);
        for (size_t j = island->first_columns[i]; j < i; j += BLOCK) {
            struct block l = block_at(island, i, j);
            UNROLLED for (size_t r = 0; r < BLOCK; r++) UNROLLED for (size_t k = 0; k < BLOCK; k++)
                x[r] -= l.at[r * l.stride + k] * vector[j + k];
        }
        substitute(block_at(island, i, i), x);
        memcpy(vector + i, x, sizeof x);
    }
    for (size_t i = size; i > 0;) {
        i -= BLOCK;
        struct block l = block_at(island, i, i);
        memcpy(x, vector + i, sizeof x);
        UNROLLED for (size_t back = 1; back <= BLOCK; back++)
        {
            size_t r = BLOCK - back;
            x[r] *= l.at[r * l.stride + r];
            UNROLLED for (size_t k = 0; k < r; k++) x[k] -= l.at[r * l.stride + k] * x[r];
        }
        memcpy(vector + i, x, sizeof x);
        for (size_t j = island->first_columns[i]; j < i; j += BLOCK) {
            double earlier[BLOCK];
            memcpy(earlier, vector + j, sizeof earlier);
            l = block_at(island, i, j);
            UNROLLED for (size_t r = 0; r < BLOCK; r++) UNROLLED for (size_t k = 0; k < BLOCK; k++)
                earlier[k] -= l.at[r * l.stride + k] * x[r];
            memcpy(vector + j, earlier, sizeof earlier);
        }
    }
}
