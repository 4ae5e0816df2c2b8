#include "harness/support/json.h"

#include "harness/support/files.h"
#include "harness/support/memory.h"
#include "harness/support/utf8.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_JSON_BYTES = 1 << 29 };

cJSON *kp_json_get(const cJSON *object, const char *key)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const char *kp_json_text(const cJSON *object, const char *key, const char *fallback)
{
    const char *text = cJSON_GetStringValue(kp_json_get(object, key));
    return text ? text : fallback;
}

double kp_json_number(const cJSON *object, const char *key)
{
    const cJSON *item = kp_json_get(object, key);
    return item && cJSON_IsNumber(item) && isfinite(item->valuedouble) ? item->valuedouble
                                                                       : (double)NAN;
}

int64_t kp_json_integer(const cJSON *object, const char *key, int64_t fallback)
{
    const double number = kp_json_number(object, key);
    return fabs(number) < 0x1p63 ? (int64_t)number : fallback;
}

bool kp_json_flag(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(kp_json_get(object, key));
}

void kp_json_strings(const cJSON *object, const char *key, kp_strings *list)
{
    const cJSON *array = kp_json_get(object, key);
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, array)
        if (cJSON_IsString(item))
            kp_strings_add(list, item->valuestring);
}

cJSON *kp_json_set(cJSON *object, const char *key, cJSON *item)
{
    if (kp_json_get(object, key))
        cJSON_ReplaceItemInObjectCaseSensitive(object, key, kp_allocated(item));
    else
        cJSON_AddItemToObject(object, key, kp_allocated(item));
    return item;
}

cJSON *kp_json_child(cJSON *object, const char *key)
{
    cJSON *child = kp_json_get(object, key);
    return cJSON_IsObject(child) ? child : kp_json_set(object, key, cJSON_CreateObject());
}

void kp_json_add_absent(cJSON *to, const cJSON *from)
{
    const cJSON *member = NULL;
    cJSON_ArrayForEach (member, from)
        if (member->string && !kp_json_get(to, member->string))
            kp_json_set(to, member->string, cJSON_Duplicate(member, true));
}

cJSON *kp_json_from_strings(const kp_strings *list)
{
    cJSON *array = cJSON_CreateArray();
    for (size_t i = 0; i < list->count; i++)
        cJSON_AddItemToArray(array, cJSON_CreateString(list->items[i]));
    return array;
}

cJSON *kp_json_figure(double value)
{
    if (!isfinite(value))
        return cJSON_CreateNull();
    return cJSON_CreateNumber(strtod(kp_brief_format("%.6g", value).text, NULL));
}

void kp_json_set_figure(cJSON *object, const char *key, double value)
{
    kp_json_set(object, key, kp_json_figure(value));
}

char *kp_json_scalar_text(const cJSON *item)
{
    if (cJSON_IsString(item))
        return kp_format("%s", item->valuestring);
    return item ? kp_allocated(cJSON_PrintUnformatted(item)) : kp_format("null");
}

static void set_syntax_error(kp_error *error, const char *path, const char *text, size_t length,
                             const char *stop)
{
    enum { SHOWN = 24 };
    size_t line = 1;
    for (const char *c = text; c < stop; c++)
        line += *c == '\n';
    if (text[strspn(text, " \t\r\n")] == '\0' && strlen(text) == length)
        kp_set_error(error, KP_EXIT_USAGE, "%s is not valid JSON: it is empty", path);
    else if (strlen(text) < length)
        kp_set_error(error, KP_EXIT_USAGE,
                     "%s is not valid JSON: it is binary, or UTF-16 without a byte-order mark; "
                     "save it as UTF-8",
                     path);
    else if (stop >= text + length && stop[-1] != '}')
        kp_set_error(error, KP_EXIT_USAGE, "%s is not valid JSON: it is cut short at line %zu",
                     path, line);
    else
        kp_set_error(
            error, KP_EXIT_USAGE,
            "%s is not valid JSON: the syntax is wrong at line %zu, at \"%.*s\". It may have no "
            "comment, no comma before a closing bracket, and no nesting past %d",
            path, line, (int)fmin(SHOWN, (double)strcspn(stop, "\r\n")), stop, CJSON_NESTING_LIMIT);
}

bool kp_json_read(const char *path, cJSON **root, kp_error *error)
{
    char *text = NULL;
    size_t length = 0;
    if (!kp_read_text(path, MAX_JSON_BYTES, &text, &length, error))
        return false;
    const char *stop = text;
    errno = 0;
    *root = cJSON_ParseWithLengthOpts(text, length + 1, &stop, true);
    if (!*root && errno == ENOMEM)
        kp_cannot_read(path, ENOMEM, error);
    else if (!*root)
        set_syntax_error(error, path, text, length, stop);
    free(text);
    return *root != NULL;
}

bool kp_json_check_version(const cJSON *root, const char *name, int newest, kp_error *error)
{
    const double version = kp_json_number(root, "version");
    if (version > newest)
        return kp_fail(error, KP_EXIT_USAGE,
                       "%s is version %g of %s, and this reads up to %d: upgrade kernproof", name,
                       version, kp_json_text(root, "format", ""), newest);
    return version >= 1 ||
           kp_fail(error, KP_EXIT_USAGE, "%s lacks its version, a number without quotes", name);
}

static void print_compact(FILE *stream, const char *before, const cJSON *item)
{
    char *text = kp_allocated(cJSON_PrintUnformatted(item));
    char *valid = kp_printable_copy(text); /* a plugin's names and reasons may hold any bytes */
    fprintf(stream, "%s%s", before, valid);
    free(valid);
    free(text);
}

bool kp_json_write(const char *path, const cJSON *root, kp_error *error)
{
    kp_output output;
    if (!kp_output_open(&output, path, error))
        return false;
    fputc('{', output.stream);
    const cJSON *member = NULL;
    cJSON_ArrayForEach (member, root) {
        cJSON *key = cJSON_CreateString(member->string);
        print_compact(output.stream, member == root->child ? "\n" : ",\n", key);
        cJSON_Delete(key);
        if (!cJSON_IsArray(member) || !member->child) {
            print_compact(output.stream, ": ", member);
            continue;
        }
        for (const cJSON *element = member->child; element; element = element->next)
            print_compact(output.stream, element == member->child ? ": [\n" : ",\n", element);
        fputs("\n]", output.stream);
    }
    fputs("\n}\n", output.stream);
    return kp_output_commit(&output, error);
}
