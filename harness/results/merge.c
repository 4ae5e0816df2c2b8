#include "harness/results/merge.h"

#include "harness/results/environment.h"
#include "harness/results/keys.h"
#include "harness/support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NAMED = 20 };

/* "index" or "count"; 0 for a whole run. */
static int64_t shard_of(const kp_results *part, const char *member)
{
    return kp_json_integer(kp_json_get(part->environment, "shard"), member, 0);
}

static bool check_parts(const kp_results *parts, const kp_strings *names, kp_error *error)
{
    for (size_t i = 0; i < names->count; i++) {
        if (!parts[i].complete)
            return kp_fail(error, KP_EXIT_USAGE,
                           "%s is incomplete, as its run was interrupted: run it again",
                           names->items[i]);
        if (!kp_same_device(parts[0].environment, parts[i].environment))
            return kp_fail(error, KP_EXIT_USAGE,
                           "%s is from %s, and %s from %s: merge takes one GPU model, and report "
                           "shows several side by side",
                           names->items[0], kp_device_name(parts[0].environment), names->items[i],
                           kp_device_name(parts[i].environment));
    }
    return true;
}

static bool check_same_run(const kp_results *parts, const kp_strings *names, size_t a, size_t b,
                           kp_error *error)
{
    static const char *const members[] = {"mode", "suite", "seed", "commit", "kernproof"};
    const char *differs = NULL;
    if (shard_of(&parts[a], "count") != shard_of(&parts[b], "count"))
        differs = "number of shards";
    for (size_t i = 0; !differs && i < KP_COUNT(members); i++)
        if (!kp_same_member(parts[a].environment, parts[b].environment, members[i]))
            differs = members[i];
    if (!differs && !kp_same_member(kp_json_get(parts[a].environment, "shard"),
                                    kp_json_get(parts[b].environment, "shard"), "plan"))
        differs = "selection of cases and variants";
    return !differs ||
           kp_fail(error, KP_EXIT_USAGE, "%s and %s are shards of different runs: their %s differs",
                   names->items[a], names->items[b], differs);
}

/* The first of the first `count` parts that is this shard; or `count`. */
static size_t find_shard(const kp_results *parts, size_t count, int64_t index)
{
    size_t i = 0;
    while (i < count && shard_of(&parts[i], "index") != index)
        i++;
    return i;
}

static bool refuse_missing(const kp_results *parts, size_t count, int64_t shards, int64_t missing,
                           kp_error *error)
{
    char *list = NULL;
    for (int64_t index = 1, named = 0; named < missing && named < MOST_NAMED; index++)
        if (find_shard(parts, count, index) == count)
            kp_append(&list, "%s%lld/%lld", named++ ? ", " : "", (long long)index,
                      (long long)shards);
    kp_set_error(error, KP_EXIT_USAGE, "missing shard%s %s%s: run %s, and merge again",
                 kp_plural((size_t)missing), list, missing > MOST_NAMED ? " and more" : "",
                 missing > 1 ? "them" : "it");
    free(list);
    return false;
}

static bool check_shards(const kp_results *parts, const kp_strings *names, kp_error *error)
{
    size_t first = 0;
    int64_t found = 0;
    for (size_t i = 0; i < names->count; i++) {
        if (!kp_json_get(parts[i].environment, "shard"))
            continue;
        const int64_t index = shard_of(&parts[i], "index");
        const int64_t count = shard_of(&parts[i], "count");
        if (index < 1 || index > count)
            return kp_fail(error, KP_EXIT_USAGE, "%s has no valid shard index and count",
                           names->items[i]);
        if (found++ == 0)
            first = i;
        if (!check_same_run(parts, names, first, i, error))
            return false;
        const size_t twin = find_shard(parts, i, index);
        if (twin < i)
            return kp_fail(error, KP_EXIT_USAGE, "shard %lld/%lld is doubled: it is both %s and %s",
                           (long long)index, (long long)count, names->items[twin], names->items[i]);
    }
    const int64_t shards = shard_of(&parts[first], "count");
    return found == 0 || found == shards ||
           refuse_missing(parts, names->count, shards, shards - found, error);
}

static void add_distinct(cJSON *array, const cJSON *items)
{
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, items) {
        const cJSON *known = array->child;
        while (known && !cJSON_Compare(known, item, true))
            known = known->next;
        if (!known)
            cJSON_AddItemToArray(array, cJSON_Duplicate(item, true));
    }
}

/* So that the command repeats the whole run. */
static void drop_shard(cJSON *environment)
{
    static const char option[] = " --shard";
    cJSON_DeleteItemFromObjectCaseSensitive(environment, "shard");
    char *command = cJSON_GetStringValue(kp_json_get(environment, "command"));
    char *found = command ? strstr(command, option) : NULL;
    if (!found)
        return;
    const char *rest = found + strlen(option);
    rest += strspn(rest, " =");
    rest += strcspn(rest, " ");
    memmove(found, rest, strlen(rest) + 1);
}

/* "GPU-a,GPU-b": each card once. A part may be a merged file itself. */
static void join_cards(cJSON *merged, const kp_results *parts, size_t count)
{
    kp_strings named = {0};
    for (const kp_results *part = parts; part < parts + count; part++)
        kp_strings_split(&named, kp_json_text(part->environment, "gpu_uuid", "unknown"), ",");
    kp_strings cards = {0};
    for (size_t i = 0; i < named.count; i++)
        kp_strings_add_once(&cards, named.items[i]);
    kp_strings_free(&named);
    char *joined = kp_strings_join(&cards, ",");
    if (cards.count > 1)
        kp_json_set(merged, "gpu_uuid", cJSON_CreateString(joined));
    free(joined);
    kp_strings_free(&cards);
}

/* The first part's environment stands for all, and "parts" keeps each one's own. */
static cJSON *merge_environments(const kp_results *parts, size_t count)
{
    cJSON *merged = kp_allocated(cJSON_Duplicate(parts[0].environment, true));
    drop_shard(merged);
    join_cards(merged, parts, count);
    cJSON *plugins = kp_json_set(merged, "plugins", cJSON_CreateArray());
    cJSON *notes = kp_json_set(merged, "notes", cJSON_CreateArray());
    cJSON *each = kp_json_set(merged, "parts", cJSON_CreateArray());
    kp_strings changes = {0};
    double wall_s = 0;
    for (const kp_results *part = parts; part < parts + count; part++) {
        const cJSON *own = part->environment;
        add_distinct(plugins, kp_json_get(own, "plugins"));
        add_distinct(notes, kp_json_get(own, "notes"));
        if (kp_json_get(own, "parts"))
            add_distinct(each, kp_json_get(own, "parts"));
        else
            cJSON_AddItemToArray(each, cJSON_Duplicate(own, true));
        kp_name_changes(merged, own, &changes);
        if (!kp_same_member(merged, own, "commit"))
            kp_strings_add_once(&changes, "The merged runs are of different commits.");
        wall_s += fmax(0, kp_json_number(own, "wall_s"));
    }
    cJSON *sentences = kp_json_from_strings(&changes);
    add_distinct(notes, sentences);
    cJSON_Delete(sentences);
    kp_strings_free(&changes);
    kp_json_set_figure(merged, "wall_s", wall_s);
    return merged;
}

typedef struct {
    const char *key;
    const kp_row *row;
    size_t part;
    /* Where it goes. Shards take the cases round robin; whole runs follow, in their order. */
    size_t case_position, source;
} entry;

static int order_of(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static int by_key_and_part(const void *a, const void *b)
{
    const entry *x = a;
    const entry *y = b;
    const int order = strcmp(x->key, y->key);
    return order ? order : order_of(x->part, y->part);
}

static int by_place(const void *a, const void *b)
{
    const entry *x = a;
    const entry *y = b;
    if (x->case_position != y->case_position)
        return order_of(x->case_position, y->case_position);
    if (x->source != y->source)
        return order_of(x->source, y->source);
    return order_of((uintptr_t)x->row, (uintptr_t)y->row);
}

/* Fills one entry for each row of the part, in the part's order. */
static void list_part(entry *entries, const kp_results *part, size_t position,
                      const kp_row_index *index)
{
    const size_t shard = (size_t)shard_of(part, "index");
    for (size_t c = 0, i = 0; c < part->case_count; c++)
        for (size_t j = 0; j < part->cases[c].count; j++, i++)
            entries[i] = (entry){.row = &part->rows[i],
                                 .part = position,
                                 .case_position = shard ? c : SIZE_MAX,
                                 .source = shard ? shard : position};
    for (size_t i = 0; i < index->count; i++)
        entries[index->sorted[i].row - part->rows].key = index->sorted[i].key;
}

/* Keeps one entry for each key, and updates *count. */
static bool drop_replaced(entry *entries, size_t *count, const kp_strings *names, kp_error *error)
{
    qsort(entries, *count, sizeof *entries, by_key_and_part);
    size_t kept = 0;
    for (const entry *next = entries; next < entries + *count; next++) {
        if (kept == 0 || strcmp(entries[kept - 1].key, next->key) != 0) {
            entries[kept++] = *next;
            continue;
        }
        entry *earlier = &entries[kept - 1];
        if (earlier->case_position != SIZE_MAX && next->case_position != SIZE_MAX)
            return kp_fail(error, KP_EXIT_USAGE,
                           "the shards %s and %s share rows: give every shard the same selection",
                           names->items[earlier->part], names->items[next->part]);
        if (next->row->verdict != KP_SKIP)
            *earlier = *next;
    }
    *count = kept;
    return true;
}

static bool merge_rows(cJSON *document, size_t *replaced, const kp_results *parts,
                       const kp_strings *names, kp_error *error)
{
    size_t total = 0;
    for (size_t i = 0; i < names->count; i++)
        total += parts[i].row_count;
    entry *entries = kp_alloc(total, sizeof *entries);
    kp_row_index *indices = kp_alloc(names->count, sizeof *indices);
    size_t count = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < names->count; i++) {
        ok = kp_index_rows(&indices[i], &parts[i], kp_json_get(document, "operations"),
                           names->items[i], error);
        list_part(entries + count, &parts[i], i, &indices[i]);
        count += parts[i].row_count;
    }
    ok = ok && drop_replaced(entries, &count, names, error);
    *replaced = total - count;
    qsort(entries, count, sizeof *entries, by_place);
    cJSON *rows = kp_json_get(document, "results");
    for (size_t i = 0; ok && i < count; i++)
        cJSON_AddItemToArray(rows, kp_allocated(cJSON_Duplicate(entries[i].row->json, true)));
    for (size_t i = 0; i < names->count; i++)
        kp_row_index_free(&indices[i]);
    free(indices);
    free(entries);
    return ok;
}

bool kp_merge(kp_results *merged, size_t *replaced, const kp_results *parts,
              const kp_strings *names, kp_error *error)
{
    *merged = (kp_results){0};
    if (!check_parts(parts, names, error) || !check_shards(parts, names, error))
        return false;
    cJSON *document = kp_results_document();
    kp_json_set(document, "complete", cJSON_CreateTrue());
    kp_json_set(document, "environment", merge_environments(parts, names->count));
    for (size_t i = 0; i < names->count; i++)
        kp_declare_operations(kp_json_get(document, "operations"), &parts[i]);
    if (merge_rows(document, replaced, parts, names, error))
        return kp_results_adopt(merged, document, "the merged file", error);
    cJSON_Delete(document);
    return false;
}
