#include "harness/support/text.h"

#include "harness/support/memory.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((format(printf, 1, 0))) static char *format_list(const char *format, va_list list)
{
    char *text = NULL;
    return kp_allocated(vasprintf(&text, format, list) < 0 ? NULL : text);
}

char *kp_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

void kp_append(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *tail = format_list(format, arguments);
    va_end(arguments);
    const size_t length = *text ? strlen(*text) : 0;
    const size_t more = strlen(tail) + 1;
    *text = kp_allocated(realloc(*text, length + more));
    memcpy(*text + length, tail, more);
    free(tail);
}

bool kp_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool kp_ends_with(const char *text, const char *suffix)
{
    const size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

void kp_strings_take(kp_strings *list, char *text)
{
    if (!list->items)
        list->items = kp_grow(NULL, 0, sizeof *list->items);
    list->items = kp_grow(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count++] = kp_allocated(text);
}

void kp_strings_add(kp_strings *list, const char *text)
{
    kp_strings_take(list, strdup(text));
}

void kp_strings_add_once(kp_strings *list, const char *text)
{
    if (kp_strings_find(list, text) < 0)
        kp_strings_add(list, text);
}

void kp_strings_split(kp_strings *list, const char *text, const char *separators)
{
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        const size_t length = strcspn(text, separators);
        kp_strings_take(list, strndup(text, length));
        text += length;
    }
}

ptrdiff_t kp_strings_find(const kp_strings *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], text) == 0)
            return (ptrdiff_t)i;
    return -1;
}

char *kp_strings_join(const kp_strings *list, const char *separator)
{
    char *text = kp_alloc(1, 1);
    for (size_t i = 0; i < list->count; i++)
        kp_append(&text, "%s%s", i ? separator : "", list->items[i]);
    return text;
}

void kp_strings_free(kp_strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (kp_strings){0};
}

bool kp_parse_number(const char *text, double *number)
{
    char *end = NULL;
    double value = strtod(text, &end);
    if (end == text)
        return false;
    if (*end == '^') {
        const char *exponent = end + 1;
        value = copysign(pow(fabs(value), strtod(exponent, &end)), value);
        if (end == exponent)
            return false;
    } else if (*end && strchr("kKMG", *end)) {
        value *= *end == 'G' ? 0x1p30 : *end == 'M' ? 0x1p20 : 0x1p10;
        end += end[1] == 'i' ? 2 : 1;
    }
    *number = value;
    return *end == '\0' && isfinite(value);
}

/* Levenshtein's, ignoring case. */
static size_t edit_distance(const char *a, const char *b)
{
    const size_t width = strlen(b);
    size_t *row = kp_alloc(width + 1, sizeof *row);
    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            const bool differ = tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]);
            const size_t gap = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            const size_t change = diagonal + differ;
            diagonal = row[j];
            row[j] = gap < change ? gap : change;
        }
    }
    const size_t distance = row[width];
    free(row);
    return distance;
}

void kp_set_unknown(kp_error *error, const char *what, const char *name, const kp_strings *known)
{
    const char *nearest = NULL;
    size_t least = (strlen(name) + 1) / 2 + 1;
    for (size_t i = 0; i < known->count; i++) {
        const size_t distance = edit_distance(name, known->items[i]);
        if (distance < least) {
            least = distance;
            nearest = known->items[i];
        }
    }
    char *all = kp_strings_join(known, ", ");
    if (nearest)
        kp_set_error(error, KP_EXIT_USAGE, "unknown %s \"%s\": did you mean %s?", what, name,
                     nearest);
    else
        kp_set_error(error, KP_EXIT_USAGE, "unknown %s \"%s\": %s%s", what, name,
                     known->count ? "choose from " : "there is none", all);
    free(all);
}

void kp_append_shell_word(char **command, const char *word)
{
    bool plain = *word != '\0';
    for (const char *c = word; *c; c++)
        plain = plain && (isalnum((unsigned char)*c) || strchr("_-+=.,/:@", *c));
    kp_append(command, "%s%s", *command && **command ? " " : "", plain ? word : "'");
    if (plain)
        return;
    for (; *word; word++)
        if (*word == '\'')
            kp_append(command, "'\\''");
        else
            kp_append(command, "%c", *word);
    kp_append(command, "'");
}

kp_brief kp_brief_format(const char *format, ...)
{
    kp_brief brief;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(brief.text, sizeof brief.text, format, arguments);
    va_end(arguments);
    return brief;
}

kp_brief kp_bytes_text(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1000 && unit + 1 < KP_COUNT(units); unit++)
        bytes /= 1024;
    return kp_brief_format("%.3g %s", bytes, units[unit]);
}

const char *kp_split_pair(const char *pair, const char *form, char **key, kp_error *error)
{
    const char *sign = strchr(pair, '=');
    *key = kp_format("%.*s", (int)strcspn(pair, "="), pair);
    if (sign && sign != pair && sign[1])
        return sign + 1;
    kp_set_error(error, KP_EXIT_USAGE, "\"%s\" does not have the form %s", pair, form);
    return NULL;
}

const char *kp_plural(size_t count)
{
    return count == 1 ? "" : "s";
}
