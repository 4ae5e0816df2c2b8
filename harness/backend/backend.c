#include "harness/backend/backend.h"

#define ENTRY(id, name) [id] = {#name, &kp_##name##_backend},
static const struct {
    const char *name;
    const kp_backend_type *type;
} backends[] = {KP_BACKENDS(ENTRY)};

static const kp_backend *opened;

const kp_backend_type *kp_backend_type_of(kp_backend_id id)
{
    return backends[id].type;
}

const char *kp_backend_name(kp_backend_id id)
{
    return backends[id].name;
}

kp_backend_id kp_backend_named(const char *name)
{
    kp_backend_id id = 0;
    while (id < KP_BACKEND_COUNT && strcmp(name, backends[id].name) != 0)
        id++;
    return id;
}

const kp_backend *kp_backend_open(kp_backend_id id, int device, cJSON *environment, bool *absent,
                                  kp_error *error)
{
    *absent = false;
    if (environment)
        kp_json_set(environment, "backend", cJSON_CreateString(kp_backend_name(id)));
    opened = backends[id].type->open(device, environment, absent, error);
    return opened;
}

const kp_backend *kp_opened_backend(void)
{
    return opened;
}

void kp_range_push(const kp_backend *backend, const char *name)
{
    if (backend->gpu)
        backend->gpu->push_range(name);
}

void kp_range_pop(const kp_backend *backend)
{
    if (backend->gpu)
        backend->gpu->pop_range();
}
