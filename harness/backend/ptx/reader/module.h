/* One file of PTX: its variables, with their first values, and its functions. A function's body is
 * read only when it is needed; see body.h. */
#ifndef HARNESS_BACKEND_PTX_READER_MODULE_H
#define HARNESS_BACKEND_PTX_READER_MODULE_H

#include "harness/backend/ptx/reader/types.h"

/* The address of function i is this plus i. */
#define PTX_FUNCTION_ADDRESSES (1ULL << 54)

typedef struct {
    ptx_name name;
    ptx_space space;
    const ptx_type *type;
    uint32_t align, size;
    bool external;       /* in shared memory: the launch's dynamic part */
    unsigned char *data; /* in global and constant memory */
    const char *initializer;
    uint32_t line;
} ptx_variable;

typedef struct {
    ptx_name name;
    bool kernel;
    ptx_variable *params; /* the results come first */
    size_t param_count, result_count;
    uint32_t max_threads;          /* 0 where any number will do */
    uint32_t block[3], cluster[3]; /* the shapes that it requires, or zeros */
    const char *body;              /* null if it is only declared */
    uint32_t line;
} ptx_function;

typedef struct {
    uint32_t number;
    char *path;
    bool library; /* a header of the toolkit's, or of ours */
} ptx_file;

typedef struct {
    char *text;
    char *ptxas_options; /* such as -maxrregcount=32; may be null */
    uint32_t target;     /* 90 for sm_90 */
    ptx_variable *variables;
    ptx_function *functions;
    ptx_file *files;
    size_t variable_count, function_count, file_count;
} ptx_module;

/* The module owns `text` from here on. Free it even after a failure. */
bool ptx_module_read(ptx_module *module, char *text, kp_error *error);
void ptx_module_free(ptx_module *module);

/* Null where there is none. */
const ptx_variable *ptx_find_variable(const ptx_module *module, ptx_name name);
const ptx_function *ptx_find_function(const ptx_module *module, ptx_name name);
const ptx_file *ptx_find_file(const ptx_module *module, uint32_t number);

/* The space that the token names, if it starts a declaration. */
ptx_space ptx_space_at(const ptx_lexer *lexer);
/* Reads ".shared .align 4 .b8" of a declaration, and then each "name[16]". */
ptx_variable ptx_read_variable_type(ptx_lexer *lexer);
ptx_variable ptx_read_variable_name(ptx_lexer *lexer, ptx_variable type);

bool ptx_is_library_header(const char *path);

/* A variable's name in the source, out of its mangled one. */
ptx_name ptx_source_name(ptx_name mangled);

#endif
