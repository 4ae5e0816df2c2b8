#include "harness/backend/ptx/reader/module.h"

#include "harness/support/memory.h"
#include "harness/support/text.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_VARIABLE_BYTES = 1 << 30, MAX_ALIGNMENT = 1 << 14, GAP_BYTES = 256 };

static ptx_name undotted(const ptx_lexer *lexer)
{
    return lexer->kind == PTX_DOTTED ? (ptx_name){lexer->token.text + 1, lexer->token.length - 1}
                                     : (ptx_name){"", 0};
}

ptx_space ptx_space_at(const ptx_lexer *lexer)
{
    return ptx_space_named(undotted(lexer));
}

ptx_variable ptx_read_variable_type(ptx_lexer *lexer)
{
    ptx_variable variable = {.space = ptx_space_at(lexer), .line = lexer->line};
    uint32_t width = 1;
    bool pointee = false; /* what follows .ptr describes what it points to */
    for (ptx_advance(lexer); lexer->kind == PTX_DOTTED;) {
        const ptx_name word = undotted(lexer);
        ptx_advance(lexer);
        if (ptx_name_is(word, "align")) {
            const uint32_t align = ptx_expect_count(lexer, MAX_ALIGNMENT);
            variable.align = pointee ? variable.align : align;
        } else if (ptx_name_is(word, "attribute")) {
            ptx_skip_past(lexer, ")");
        } else if (ptx_name_is(word, "v2") || ptx_name_is(word, "v4")) {
            width = (uint32_t)(word.text[1] - '0');
        } else if (ptx_name_is(word, "texref") || ptx_name_is(word, "surfref") ||
                   ptx_name_is(word, "samplerref")) {
            variable.type = &ptx_f64;
        } else if (ptx_type_named(word)) {
            variable.type = ptx_type_named(word);
        } else if (!(pointee |= ptx_name_is(word, "ptr"))) {
            ptx_syntax_error(lexer, ".%.*s is no type", PTX_SPELL(word));
        }
    }
    if (!variable.type) {
        ptx_expected(lexer, "a type");
        variable.type = &ptx_f32;
    }
    variable.size = width * ptx_type_bytes(variable.type);
    if (variable.align & (variable.align - 1))
        ptx_syntax_error(lexer, "an alignment of %u is no power of two", variable.align);
    if (!variable.align)
        variable.align = variable.size;
    return variable;
}

ptx_variable ptx_read_variable_name(ptx_lexer *lexer, ptx_variable type)
{
    type.name = ptx_expect_word(lexer);
    while (ptx_accept(lexer, "[")) {
        const uint32_t most = MAX_VARIABLE_BYTES / (type.size ? type.size : 1);
        type.size *= ptx_at(lexer, "]") ? 0 : ptx_expect_count(lexer, most);
        ptx_expect(lexer, "]");
    }
    return type;
}

static void read_variables(ptx_module *module, ptx_lexer *lexer, bool external)
{
    const ptx_variable type = ptx_read_variable_type(lexer);
    if (type.space == PTX_PARAM || type.space == PTX_LOCAL)
        ptx_syntax_error(lexer, "such a variable belongs in a function");
    do {
        ptx_variable variable = ptx_read_variable_name(lexer, type);
        variable.external = external;
        if (ptx_at(lexer, "=")) {
            variable.initializer = lexer->next;
            variable.line = lexer->line;
            while (lexer->kind != PTX_END && !ptx_at(lexer, ";"))
                ptx_advance(lexer);
        }
        module->variables = kp_grow(module->variables, module->variable_count, sizeof variable);
        module->variables[module->variable_count++] = variable;
    } while (ptx_accept(lexer, ","));
    ptx_expect(lexer, ";");
}

static void read_params(ptx_function *function, ptx_lexer *lexer)
{
    if (!ptx_accept(lexer, "(") || ptx_accept(lexer, ")"))
        return;
    do {
        if (!ptx_at(lexer, ".param"))
            ptx_expected(lexer, ".param");
        const ptx_variable param = ptx_read_variable_name(lexer, ptx_read_variable_type(lexer));
        function->params = kp_grow(function->params, function->param_count, sizeof param);
        function->params[function->param_count++] = param;
    } while (ptx_accept(lexer, ","));
    ptx_expect(lexer, ")");
}

static void read_attribute(ptx_function *function, ptx_lexer *lexer)
{
    const ptx_name word = lexer->token;
    ptx_advance(lexer);
    if (ptx_name_is(word, ".pragma"))
        ptx_skip_past(lexer, ";");
    uint32_t shape[3] = {1, 1, 1};
    for (int i = 0; i < 3 && (i ? ptx_accept(lexer, ",") : lexer->kind == PTX_NUMBER); i++)
        shape[i] = ptx_expect_count(lexer, 1 << 10);
    if (ptx_name_is(word, ".maxntid"))
        function->max_threads = shape[0] * shape[1] * shape[2];
    else if (ptx_name_is(word, ".reqntid"))
        memcpy(function->block, shape, sizeof shape);
    else if (ptx_name_is(word, ".reqnctapercluster"))
        memcpy(function->cluster, shape, sizeof shape);
}

static void read_function(ptx_module *module, ptx_lexer *lexer)
{
    module->functions =
        kp_grow(module->functions, module->function_count, sizeof *module->functions);
    ptx_function *function = &module->functions[module->function_count++];
    function->kernel = ptx_at(lexer, ".entry");
    ptx_advance(lexer);
    if (!function->kernel)
        read_params(function, lexer);
    function->result_count = function->param_count;
    function->name = ptx_expect_word(lexer);
    read_params(function, lexer);
    while (lexer->kind == PTX_DOTTED)
        read_attribute(function, lexer);
    if (ptx_accept(lexer, ";"))
        return;
    function->body = lexer->token.text;
    function->line = lexer->line;
    ptx_skip_braces(lexer);
}

/* A user's folder may have any name, so a library's is known by a file of that library. */
static bool lies_in_library_folder(const char *path)
{
    static const struct {
        const char *folder, *file;
    } libraries[] = {{"/", "cuda_runtime_api.h"},
                     {"/crt/", "host_defines.h"},
                     {"/cub/", "cub.cuh"},
                     {"/thrust/", "device_vector.h"},
                     {"/cuda/", "std/type_traits"}};
    char probe[PATH_MAX];
    for (const char *at = strchr(path, '/'); at && at - path < PATH_MAX; at = strchr(at + 1, '/'))
        for (size_t i = 0; i < KP_COUNT(libraries); i++)
            if (kp_starts_with(at, libraries[i].folder) &&
                snprintf(probe, sizeof probe, "%.*s%s%s", (int)(at - path), path,
                         libraries[i].folder, libraries[i].file) < PATH_MAX &&
                access(probe, F_OK) == 0)
                return true;
    return false;
}

bool ptx_is_library_header(const char *path)
{
    /* These hold even for code that was compiled on another machine. */
    static const char *const globs[] = {"*/targets/*-linux/include/*", "*/usr/include/*",
                                        "*include/kernproof/*"};
    if (kp_ends_with(path, ".cu"))
        return false;
    for (size_t i = 0; i < KP_COUNT(globs); i++)
        if (fnmatch(globs[i], path, 0) == 0)
            return true;
    return lies_in_library_folder(path);
}

/* nvcc writes the bytes outside ASCII in octal. */
static char *unquote(ptx_name string)
{
    char *text = kp_alloc(string.length, 1);
    const char *end = string.text + string.length - 1;
    size_t length = 0;
    for (const char *c = string.text + 1; c < end; c++) {
        const bool escaped = *c == '\\';
        c += escaped;
        if (escaped && strspn(c, "01234567") >= 3) {
            text[length++] = (char)((c[0] - '0') << 6 | (c[1] - '0') << 3 | (c[2] - '0'));
            c += 2;
        } else {
            text[length++] = *c;
        }
    }
    kp_make_printable(text);
    return text;
}

static void read_file(ptx_module *module, ptx_lexer *lexer)
{
    ptx_file file = {.number = ptx_expect_count(lexer, UINT32_MAX)};
    if (lexer->kind != PTX_STRING) {
        ptx_expected(lexer, "a file's name");
        return;
    }
    file.path = unquote(lexer->token);
    file.library = ptx_is_library_header(file.path);
    module->files = kp_grow(module->files, module->file_count, sizeof file);
    module->files[module->file_count++] = file;
    ptx_skip_line(lexer);
}

static void read_directive(ptx_module *module, ptx_lexer *lexer)
{
    const bool external = ptx_accept(lexer, ".extern");
    if (ptx_at(lexer, ".visible") || ptx_at(lexer, ".weak") || ptx_at(lexer, ".common"))
        ptx_advance(lexer);
    if (ptx_at(lexer, ".entry") || ptx_at(lexer, ".func")) {
        read_function(module, lexer);
    } else if (ptx_space_at(lexer)) {
        read_variables(module, lexer, external);
    } else if (ptx_accept(lexer, ".file")) {
        read_file(module, lexer);
    } else if (ptx_accept(lexer, ".target")) {
        if (kp_starts_with(lexer->token.text, "sm_"))
            module->target = (uint32_t)strtoul(lexer->token.text + 3, NULL, 10);
        ptx_skip_line(lexer);
    } else if (ptx_accept(lexer, ".address_size")) {
        ptx_expect(lexer, "64");
    } else if (ptx_accept(lexer, ".section")) {
        ptx_advance(lexer);
        ptx_skip_braces(lexer);
    } else if (ptx_at(lexer, ".pragma") || ptx_at(lexer, ".alias")) {
        ptx_skip_past(lexer, ";");
    } else {
        ptx_expected(lexer, "a declaration");
    }
}

/* Variables and functions both begin with their names. */
static int by_name(const void *a, const void *b)
{
    return ptx_name_order(*(const ptx_name *)a, *(const ptx_name *)b);
}

static int definitions_first(const void *a, const void *b)
{
    const int order = by_name(a, b);
    return order ? order : !((const ptx_function *)a)->body - !((const ptx_function *)b)->body;
}

static void sort_names(ptx_module *module)
{
    if (module->variables)
        qsort(module->variables, module->variable_count, sizeof *module->variables, by_name);
    if (!module->functions)
        return;
    qsort(module->functions, module->function_count, sizeof *module->functions, definitions_first);
    size_t kept = 1;
    for (size_t i = 1; i < module->function_count; i++) {
        if (by_name(&module->functions[i], &module->functions[kept - 1]) == 0)
            free(module->functions[i].params);
        else
            module->functions[kept++] = module->functions[i];
    }
    module->function_count = kept;
}

const ptx_variable *ptx_find_variable(const ptx_module *module, ptx_name name)
{
    return module->variables ? bsearch(&name, module->variables, module->variable_count,
                                       sizeof *module->variables, by_name)
                             : NULL;
}

const ptx_function *ptx_find_function(const ptx_module *module, ptx_name name)
{
    return module->functions ? bsearch(&name, module->functions, module->function_count,
                                       sizeof *module->functions, by_name)
                             : NULL;
}

const ptx_file *ptx_find_file(const ptx_module *module, uint32_t number)
{
    for (size_t i = 0; i < module->file_count; i++)
        if (module->files[i].number == number)
            return &module->files[i];
    return NULL;
}

/* name, generic(name), or either with an offset. */
static uint64_t read_address(const ptx_module *module, ptx_lexer *lexer)
{
    const bool generic = ptx_accept(lexer, "generic") && ptx_accept(lexer, "(");
    const ptx_name name = ptx_expect_word(lexer);
    const ptx_variable *variable = ptx_find_variable(module, name);
    const ptx_function *function = ptx_find_function(module, name);
    if (generic)
        ptx_expect(lexer, ")");
    if (function)
        return PTX_FUNCTION_ADDRESSES + (uint64_t)(function - module->functions);
    if (!variable) {
        ptx_syntax_error(lexer, "%.*s is not declared", PTX_SPELL(name));
        return 0;
    }
    return (uintptr_t)variable->data + (ptx_at(lexer, "+") ? ptx_expect_constant(lexer).bits : 0);
}

static uint64_t read_element(const ptx_module *module, ptx_lexer *lexer, unsigned bits)
{
    if (lexer->kind == PTX_WORD)
        return read_address(module, lexer);
    const uint64_t value = ptx_literal_bits(ptx_expect_constant(lexer), bits);
    if (!value || !ptx_accept(lexer, "("))
        return value;
    /* 0xFF00(name) is the second byte of an address. */
    const uint64_t address = read_address(module, lexer);
    ptx_expect(lexer, ")");
    return (address & value) >> __builtin_ctzll(value);
}

static void initialize(const ptx_module *module, const ptx_variable *variable, kp_error *error)
{
    ptx_lexer lexer = ptx_lexer_start(variable->initializer, variable->line, error);
    const size_t bytes = ptx_type_bytes(variable->type);
    for (size_t at = 0; lexer.kind != PTX_END && !ptx_at(&lexer, ";");) {
        if (ptx_accept(&lexer, "{") || ptx_accept(&lexer, "}") || ptx_accept(&lexer, ","))
            continue;
        const uint64_t value = read_element(module, &lexer, variable->type->bits);
        if (!variable->data || bytes > sizeof value || at + bytes > variable->size)
            ptx_syntax_error(&lexer, "%.*s has no room for its values", PTX_SPELL(variable->name));
        else
            memcpy(variable->data + at, &value, bytes);
        at += bytes;
    }
}

static void allocate(ptx_module *module, ptx_lexer *lexer)
{
    size_t total = 0;
    for (size_t i = 0; i < module->variable_count && !lexer->error->code; i++) {
        ptx_variable *variable = &module->variables[i];
        void *data = NULL;
        if (variable->space == PTX_SHARED)
            continue;
        total += variable->size;
        lexer->line = variable->line;
        if (total > MAX_VARIABLE_BYTES ||
            posix_memalign(&data, variable->align < 256 ? 256 : variable->align,
                           variable->size + GAP_BYTES))
            ptx_syntax_error(lexer, "there is no room for %.*s", PTX_SPELL(variable->name));
        else
            variable->data = memset(data, 0, variable->size);
    }
}

bool ptx_module_read(ptx_module *module, char *text, kp_error *error)
{
    *module = (ptx_module){.text = text};
    *error = (kp_error){0};
    ptx_lexer lexer = ptx_lexer_start(text, 1, error);
    ptx_expect(&lexer, ".version");
    ptx_expect_constant(&lexer);
    while (lexer.kind != PTX_END)
        read_directive(module, &lexer);
    sort_names(module);
    allocate(module, &lexer);
    for (size_t i = 0; i < module->variable_count && !error->code; i++)
        if (module->variables[i].initializer)
            initialize(module, &module->variables[i], error);
    return !error->code;
}

void ptx_module_free(ptx_module *module)
{
    for (size_t i = 0; i < module->variable_count; i++)
        free(module->variables[i].data);
    for (size_t i = 0; i < module->function_count; i++)
        free(module->functions[i].params);
    for (size_t i = 0; i < module->file_count; i++)
        free(module->files[i].path);
    free(module->variables);
    free(module->functions);
    free(module->files);
    free(module->text);
    free(module->ptxas_options);
    *module = (ptx_module){0};
}

/* It is the last of the identifiers that follow their lengths, as in _ZZ6kernelPfE4tile_0. */
ptx_name ptx_source_name(ptx_name mangled)
{
    if (mangled.length < 3 || !kp_starts_with(mangled.text, "_Z"))
        return mangled;
    const char *end = mangled.text + mangled.length;
    for (const char *c = end - 2; c > mangled.text; c--) {
        if (*c < '1' || *c > '9')
            continue;
        char *name = NULL;
        const size_t length = strtoul(c, &name, 10);
        if (length > (size_t)(end - name))
            continue;
        const size_t rest = (size_t)(end - name) - length;
        if (rest == 0 || (rest == 1 && end[-1] == 'E') || (rest == 2 && end[-2] == '_'))
            return (ptx_name){name, length};
    }
    return mangled;
}
