#include "tools/cli/table.h"

#include <stdarg.h>
#include <string.h>

#include "shm/base/text.h"
#include "tools/cli/cli.h"
#include "tools/cli/terminal.h"

enum { GAP = 2, LONGEST_TEXT = 4096 };

__attribute__((format(printf, 2, 0))) static const char *
format_printable(char text[LONGEST_TEXT], const char *format, va_list arguments)
{
    vsnprintf(text, LONGEST_TEXT, format, arguments);
    text_make_printable(text);
    return text;
}

void table_row(struct table *table, ...)
{
    *ARENA_APPEND(table->arena, table->rows, table->row_count) = (struct words){0};
    va_list cells;
    va_start(cells, table);
    for (const char *cell; (cell = va_arg(cells, const char *));)
        table_cell(table, "%s", cell);
    va_end(cells);
}

void table_cell(struct table *table, const char *format, ...)
{
    char text[LONGEST_TEXT];
    va_list arguments;
    va_start(arguments, format);
    const char *cell = arena_text(table->arena, format_printable(text, format, arguments));
    va_end(arguments);
    words_add(table->arena, &table->rows[table->row_count - 1], cell);
}

static int *measure_columns(const struct table *table)
{
    int *widths = NULL;
    size_t count = 0;
    for (size_t r = 0; r < table->row_count; r++) {
        for (size_t c = 0; c < table->rows[r].count; c++) {
            if (c == count)
                *ARENA_APPEND(table->arena, widths, count) = 0;
            int width = terminal_width_of(table->rows[r].items[c]);
            widths[c] = width > widths[c] ? width : widths[c];
        }
    }
    return widths;
}

void table_print(const struct table *table, FILE *out)
{
    const int *widths = measure_columns(table);
    size_t last = strlen(table->alignment) - 1;
    for (size_t r = 0; r < table->row_count; r++) {
        int pending = table->indent; /* spaces are written only once text follows them */
        for (size_t c = 0; c < table->rows[r].count; c++) {
            const char *text = table->rows[r].items[c];
            int slack = widths[c] - terminal_width_of(text);
            int before = table->alignment[c < last ? c : last] == 'r' ? slack : 0;
            for (int i = 0; *text && i < pending + before; i++)
                putc_unlocked(' ', out);
            fputs_unlocked(text, out);
            pending = GAP + (*text ? slack - before : pending + slack);
        }
        putc('\n', out);
    }
}

void print_line(FILE *out, const char *format, ...)
{
    char text[LONGEST_TEXT];
    va_list arguments;
    va_start(arguments, format);
    fprintf(out, "%s\n", format_printable(text, format, arguments));
    va_end(arguments);
}
