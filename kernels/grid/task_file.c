#include "kernels/grid/task_file.h"

#include "kernels/grid/prepare.h"
#include "kernels/grid/sizes.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_MATRIX_SIDE = 1 << 16, MAX_FIELDS = 32, SHORTEST_GRID_LINE = 12, QUOTED = 24 };
enum { LONGEST_FORTRAN_NUMBER = 127 };
static const char BLANKS[] = " \t\r";

typedef struct {
    kp_grid_file *file;
    const char *at, *end;
    int64_t line;
    struct {
        const char *name;
        int64_t line;
    } fields[MAX_FIELDS]; /* where each field of the task and the cell began */
    int field_count;
    int first[2], side[2]; /* o1, o2 and n1, n2 */
} reader;

__attribute__((format(printf, 2, 3))) static bool refuse(reader *r, const char *format, ...)
{
    char *message = r->file->message;
    const int used = snprintf(message, sizeof r->file->message, "line %lld: ", (long long)r->line);
    va_list values;
    va_start(values, format);
    vsnprintf(message + used, sizeof r->file->message - (size_t)used, format, values);
    va_end(values);
    return false;
}

/* Words and lines. */

static size_t next_word(reader *r)
{
    r->at += strspn(r->at, BLANKS);
    return strcspn(r->at, " \t\r\n");
}

static bool refuse_word(reader *r, const char *wanted)
{
    const size_t length = next_word(r);
    if (r->at == r->end)
        return refuse(r, "the file is cut short: expected %s", wanted);
    if (length == 0)
        return refuse(r, "expected %s, found %s", wanted,
                      *r->at ? "the end of the line" : "a zero byte");
    char word[QUOTED + 1] = "";
    for (size_t i = 0; i < length && i < QUOTED; i++)
        word[i] = r->at[i] >= ' ' && r->at[i] <= '~' ? r->at[i] : '?';
    return refuse(r, "expected %s, found \"%s%s\"", wanted, word, length > QUOTED ? "..." : "");
}

static void skip_blank_lines(reader *r)
{
    while (next_word(r) == 0 && *r->at == '\n') {
        r->at++;
        r->line++;
    }
}

static bool take_word(reader *r, const char *word)
{
    const size_t length = next_word(r);
    const bool found = length == strlen(word) && memcmp(r->at, word, length) == 0;
    r->at += found ? length : 0;
    return found;
}

static bool begin_line(reader *r, const char *keyword)
{
    skip_blank_lines(r);
    return take_word(r, keyword) || refuse_word(r, keyword);
}

static bool end_line(reader *r)
{
    return (next_word(r) == 0 && (*r->at == '\n' || r->at == r->end)) ||
           refuse_word(r, "the end of the line");
}

/* A number as C writes it, or as Fortran does, with D for E. */
static bool parse_number(const char *word, size_t length, double *value)
{
    char *after = NULL;
    *value = strtod(word, &after);
    char copy[LONGEST_FORTRAN_NUMBER + 1] = "";
    if ((*after != 'D' && *after != 'd') || length >= sizeof copy)
        return after == word + length;
    memcpy(copy, word, length);
    copy[after - word] = 'e';
    *value = strtod(copy, &after);
    return after == copy + length;
}

static bool read_numbers(reader *r, double *values, int count)
{
    for (int i = 0; i < count; i++) {
        const size_t length = next_word(r);
        if (!length || !parse_number(r->at, length, &values[i]) || !isfinite(values[i]))
            return refuse_word(r, "a finite number");
        r->at += length;
    }
    return true;
}

static bool read_whole(reader *r, const char *name, int least, int greatest, int *whole)
{
    double value = 0;
    if (!read_numbers(r, &value, 1))
        return false;
    if (least == greatest && value != least)
        return refuse(r, "%s is out of order: expected %d, found %.10g", name, least, value);
    if (value < least || value > greatest || value != floor(value))
        return refuse(r, "%s must be a whole number from %d to %d, not %.10g", name, least,
                      greatest, value);
    *whole = (int)value;
    return true;
}

/* Records. */

static bool read_reals(reader *r, const char *keyword, double *values, int count)
{
    return begin_line(r, keyword) && read_numbers(r, values, count) && end_line(r);
}

static bool read_integer(reader *r, const char *keyword, int least, int greatest, int *value)
{
    return begin_line(r, keyword) && read_whole(r, keyword, least, greatest, value) && end_line(r);
}

static bool read_matrix(reader *r, const char *keyword, double rows[3][3])
{
    for (int row = 0, given = 0; row < 3; row++)
        if (!(begin_line(r, keyword) && read_whole(r, "the row", row, row, &given) &&
              read_numbers(r, rows[row], 3) && end_line(r)))
            return false;
    return true;
}

static bool read_element(reader *r, const char *keyword, int row, int column, double *value)
{
    int given = 0;
    return begin_line(r, keyword) && read_whole(r, "the row", row, row, &given) &&
           read_whole(r, "the column", column, column, &given) && read_numbers(r, value, 1) &&
           end_line(r);
}

static const char *noted(reader *r, const char *name)
{
    skip_blank_lines(r);
    r->fields[r->field_count].name = name;
    r->fields[r->field_count++].line = r->line;
    return name;
}

static bool read_field(reader *r, const char *name, double *values, int count)
{
    return read_reals(r, noted(r, name), values, count);
}

/* Sections. */

static bool read_options(reader *r)
{
    kp_grid_file *file = r->file;
    skip_blank_lines(r);
    if (!take_word(r, "#Grid") || !take_word(r, "task"))
        return refuse_word(r, "\"#Grid task v10\", which begins a CP2K task file");
    if (!take_word(r, "v10"))
        return refuse_word(r, "the version v10");
    if (!(end_line(r) && read_integer(r, "orthorhombic", 0, 1, &file->orthorhombic) &&
          read_field(r, "border_mask", &file->task.border_mask, 1) &&
          read_integer(r, "func", 0, INT32_MAX, &file->func)))
        return false;
    return file->func == KP_GRID_DENSITY || file->func == KP_GRID_TAU ||
           refuse(r, "func must be 100 or 200, not %d", file->func);
}

static bool read_geometry(reader *r)
{
    kp_grid_task *task = &r->file->task;
    kp_grid_cell *cell = &r->file->cell;
    return read_field(r, "la_max", &task->la_max, 1) && read_field(r, "la_min", &task->la_min, 1) &&
           read_field(r, "lb_max", &task->lb_max, 1) && read_field(r, "lb_min", &task->lb_min, 1) &&
           read_field(r, "zeta", &task->zeta, 1) && read_field(r, "zetb", &task->zetb, 1) &&
           read_field(r, "rscale", &task->rscale, 1) && read_matrix(r, noted(r, "dh"), cell->dh) &&
           read_matrix(r, noted(r, "dh_inv"), cell->dh_inv) && read_field(r, "ra", task->ra, 3) &&
           read_field(r, "rab", task->rab, 3) &&
           read_field(r, "npts_global", cell->npts_global, 3) &&
           read_field(r, "npts_local", cell->npts_local, 3) &&
           read_field(r, "shift_local", cell->shift_local, 3) &&
           read_field(r, "border_width", cell->border_width, 3) &&
           read_field(r, "radius", &task->radius, 1);
}

static bool check_geometry(reader *r)
{
    kp_grid_file *file = r->file;
    kp_grid_fault fault = kp_grid_read_cell(&file->cell, file->orthorhombic, &file->frame);
    if (!fault.cause)
        fault = kp_grid_check_task(&file->task, &file->frame);
    if (!fault.cause)
        return true;
    for (int i = 0; i < r->field_count; i++)
        if (strcmp(r->fields[i].name, fault.field) == 0)
            r->line = r->fields[i].line;
    return refuse(r, "%s %s", fault.field, fault.cause);
}

static int block_side(const reader *r, int side)
{
    return kp_grid_triples((int)(side ? r->file->task.lb_max : r->file->task.la_max));
}

static bool read_sizes(reader *r)
{
    if (!read_integer(r, "o1", 0, MAX_MATRIX_SIDE, &r->first[0]) ||
        !read_integer(r, "o2", 0, MAX_MATRIX_SIDE, &r->first[1]))
        return false;
    for (int side = 0; side < 2; side++) {
        if (!read_integer(r, side ? "n2" : "n1", 1, MAX_MATRIX_SIDE, &r->side[side]))
            return false;
        if (r->first[side] + block_side(r, side) > r->side[side])
            return refuse(r, "n%d is %d, too small for the %d functions from offset o%d = %d",
                          side + 1, r->side[side], block_side(r, side), side + 1, r->first[side]);
    }
    return true;
}

static bool read_pab(reader *r)
{
    const int columns = block_side(r, 0);
    const int rows = block_side(r, 1);
    r->file->pab = calloc((size_t)rows * (size_t)columns, sizeof *r->file->pab);
    if (!r->file->pab)
        return refuse(r, "out of memory");
    for (int row = 0; row < r->side[1]; row++)
        for (int column = 0; column < r->side[0]; column++) {
            const int a = column - r->first[0];
            const int b = row - r->first[1];
            double value = 0;
            if (!read_element(r, "pab", row, column, &value))
                return false;
            if (a >= 0 && a < columns && b >= 0 && b < rows)
                r->file->pab[b * columns + a] = value;
        }
    return true;
}

static bool read_point(reader *r, kp_grid_entry *entry)
{
    static const char *const names[] = {"the index i", "the index j", "the index k"};
    const int32_t *points = r->file->frame.points;
    int at[3] = {0};
    if (!begin_line(r, "grid"))
        return false;
    for (int e = 0; e < 3; e++)
        if (!read_whole(r, names[e], 0, points[e] - 1, &at[e]))
            return false;
    entry->index = ((int64_t)at[2] * points[1] + at[1]) * points[0] + at[0];
    entry->line = r->line;
    return read_numbers(r, &entry->value, 1) && end_line(r);
}

static int by_index_then_line(const void *first, const void *second)
{
    const kp_grid_entry *a = first;
    const kp_grid_entry *b = second;
    const int64_t difference = a->index != b->index ? a->index - b->index : a->line - b->line;
    return (difference > 0) - (difference < 0);
}

static bool read_grid(reader *r)
{
    kp_grid_file *file = r->file;
    int count = 0;
    if (!read_integer(r, "ngrid_nonzero", 0, (int)kp_grid_size(&file->frame), &count))
        return false;
    /* The text runs out before this room does. */
    const int64_t room = (r->end - r->at) / SHORTEST_GRID_LINE;
    file->grid = calloc((size_t)(count < room ? count : room) + 1, sizeof *file->grid);
    if (!file->grid)
        return refuse(r, "out of memory");
    for (; file->grid_count < count; file->grid_count++)
        if (!read_point(r, &file->grid[file->grid_count]))
            return false;
    qsort(file->grid, (size_t)count, sizeof *file->grid, by_index_then_line);
    for (int i = 1; i < count; i++)
        if (file->grid[i].index == file->grid[i - 1].index) {
            r->line = file->grid[i].line;
            return refuse(r, "this grid point is also on line %lld",
                          (long long)file->grid[i - 1].line);
        }
    return true;
}

static bool read_results(reader *r)
{
    double unused[3][3];
    for (int b = 0; b < block_side(r, 1); b++)
        for (int a = 0; a < block_side(r, 0); a++)
            if (!read_element(r, "hab", r->first[1] + b, r->first[0] + a, unused[0]))
                return false;
    if (!(read_reals(r, "force_a", unused[0], 3) && read_reals(r, "force_b", unused[0], 3) &&
          read_matrix(r, "virial", unused) && begin_line(r, "#THE_END")))
        return false;
    skip_blank_lines(r);
    return r->at == r->end || refuse_word(r, "nothing after #THE_END");
}

bool kp_grid_file_read(kp_grid_file *file, const char *text, size_t length)
{
    *file = (kp_grid_file){0};
    reader r = {.file = file, .at = text, .end = text + length, .line = 1};
    if (strcspn(text, "\r") + 2 < strcspn(text, "\n"))
        return refuse(&r, "lines end in a carriage return alone: save the file with LF or CRLF");
    return read_options(&r) && read_geometry(&r) && check_geometry(&r) && read_sizes(&r) &&
           read_pab(&r) && read_grid(&r) && read_results(&r);
}

void kp_grid_file_free(kp_grid_file *file)
{
    free(file->pab);
    free(file->grid);
    file->pab = NULL;
    file->grid = NULL;
}
