#include "harness/backend/ptx/reader/body.h"

#include "harness/support/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_REGISTERS = 1 << 20 };

/* A name in scope. %r<9> declares the `count` registers %r0 to %r8. */
typedef struct {
    ptx_name name;
    ptx_term_kind kind;
    uint32_t index, count, scope;
    bool predicate;
} declaration;

typedef struct {
    ptx_name name;
    uint32_t scope, statement;
    ptx_operand targets; /* of a .branchtargets list */
} label;

/* A label may be used before it is defined, so its uses are looked up at the end. */
typedef struct {
    uint32_t term, scope, line;
} label_use;

typedef struct {
    uint32_t file, line, column;
    ptx_place place;
} location;

typedef struct {
    ptx_lexer lexer;
    const ptx_module *module;
    ptx_body *body;
    declaration *names;
    label *labels;
    label_use *uses;
    location *locations;
    uint32_t *outer_scopes;
    size_t name_count, label_count, use_count, location_count, scope_count;
    uint32_t scope; /* 0 is outside the function */
} reader;

static void declare(reader *r, ptx_name name, ptx_term_kind kind, uint32_t index, uint32_t count)
{
    r->names = kp_grow(r->names, r->name_count, sizeof *r->names);
    r->names[r->name_count++] = (declaration){name, kind, index, count, r->scope, false};
}

static void add_variable(reader *r, ptx_variable variable)
{
    ptx_body *body = r->body;
    declare(r, variable.name, PTX_OWN_VARIABLE, (uint32_t)body->variable_count, 0);
    body->variables = kp_grow(body->variables, body->variable_count, sizeof variable);
    body->variables[body->variable_count++] = variable;
}

static void read_variables(reader *r)
{
    const ptx_variable type = ptx_read_variable_type(&r->lexer);
    if (type.space == PTX_GLOBAL || type.space == PTX_CONST)
        ptx_syntax_error(&r->lexer, "such a variable belongs outside functions");
    do
        add_variable(r, ptx_read_variable_name(&r->lexer, type));
    while (ptx_accept(&r->lexer, ","));
    ptx_expect(&r->lexer, ";");
}

static void read_registers(reader *r)
{
    ptx_lexer *lexer = &r->lexer;
    const bool predicate = ptx_read_variable_type(lexer).type->kind == 'p';
    do {
        const ptx_name name = ptx_expect_word(lexer);
        uint32_t count = 0;
        if (ptx_accept(lexer, "<")) {
            count = ptx_expect_count(lexer, MAX_REGISTERS);
            ptx_expect(lexer, ">");
        }
        declare(r, name, PTX_REGISTER, r->body->register_count, count);
        r->names[r->name_count - 1].predicate = predicate;
        r->body->register_count += count ? count : 1;
        if (r->body->register_count > MAX_REGISTERS)
            ptx_syntax_error(lexer, "there are too many registers");
    } while (ptx_accept(lexer, ","));
    ptx_expect(lexer, ";");
}

static bool declares(const declaration *d, ptx_name name, ptx_term *term)
{
    uint64_t number = 0;
    if (name.length < d->name.length || (name.length > d->name.length) != (d->count > 0) ||
        memcmp(name.text, d->name.text, d->name.length) != 0)
        return false;
    for (size_t i = d->name.length; i < name.length; i++) {
        number = 10 * number + (uint64_t)(name.text[i] - '0');
        if (name.text[i] < '0' || name.text[i] > '9' || number >= d->count)
            return false;
    }
    term->kind = d->kind;
    term->predicate = d->predicate;
    term->index = d->index + (uint32_t)number;
    return true;
}

static void look_up(const reader *r, ptx_term *term)
{
    for (size_t i = r->name_count; i-- > 0;)
        if (declares(&r->names[i], term->name, term))
            return;
    const ptx_variable *variable = ptx_find_variable(r->module, term->name);
    const ptx_function *function = ptx_find_function(r->module, term->name);
    if (variable) {
        term->kind = PTX_MODULE_VARIABLE;
        term->index = (uint32_t)(variable - r->module->variables);
    } else if (function) {
        term->kind = PTX_FUNCTION;
        term->index = (uint32_t)(function - r->module->functions);
    } else if (ptx_name_is(term->name, "_")) {
        term->kind = PTX_SINK;
    } else {
        term->kind = term->name.text[0] == '%' ? PTX_SPECIAL : PTX_LABEL;
    }
}

/* Extends a name over the dotted words that follow. */
static bool take_suffixes(ptx_lexer *lexer, ptx_name *name)
{
    const bool any = lexer->kind == PTX_DOTTED;
    for (; lexer->kind == PTX_DOTTED; ptx_advance(lexer))
        name->length = (size_t)(lexer->next - name->text);
    return any;
}

static ptx_term read_term(reader *r, ptx_statement *statement)
{
    ptx_lexer *lexer = &r->lexer;
    ptx_term term = {.negated = ptx_accept(lexer, "!")};
    if (lexer->kind != PTX_WORD || ptx_at(lexer, "WARP_SZ")) {
        term.kind = PTX_LITERAL;
        term.literal = ptx_expect_constant(lexer);
        return term;
    }
    term.name = ptx_expect_word(lexer);
    look_up(r, &term);
    if (take_suffixes(lexer, &term.name) && term.kind != PTX_SPECIAL)
        statement->exotic = true;
    if (ptx_at(lexer, "+") || ptx_at(lexer, "-"))
        term.literal = ptx_expect_constant(lexer);
    return term;
}

static void add_term(reader *r, ptx_statement *statement, ptx_operand *operand)
{
    ptx_body *body = r->body;
    const uint32_t line = r->lexer.line;
    const ptx_term term = read_term(r, statement);
    if (term.kind == PTX_LABEL) {
        r->uses = kp_grow(r->uses, r->use_count, sizeof *r->uses);
        r->uses[r->use_count++] = (label_use){(uint32_t)body->term_count, r->scope, line};
    }
    body->terms = kp_grow(body->terms, body->term_count, sizeof term);
    body->terms[body->term_count++] = term;
    operand->count++;
}

static void read_list(reader *r, ptx_statement *statement, ptx_operand *operand, const char *end)
{
    if (ptx_accept(&r->lexer, end))
        return;
    do
        add_term(r, statement, operand);
    while (ptx_accept(&r->lexer, ","));
    ptx_expect(&r->lexer, end);
}

static ptx_operand read_operand(reader *r, ptx_statement *statement)
{
    ptx_lexer *lexer = &r->lexer;
    ptx_operand operand = {.first = (uint32_t)r->body->term_count};
    if (ptx_accept(lexer, "{")) {
        operand.bracket = '{';
        read_list(r, statement, &operand, "}");
    } else if (strncmp(statement->spelling.text, "call", 4) == 0 && ptx_accept(lexer, "(")) {
        operand.bracket = '(';
        read_list(r, statement, &operand, ")");
    } else if (ptx_accept(lexer, "[")) {
        operand.bracket = '[';
        add_term(r, statement, &operand);
        if (ptx_at(lexer, ",")) { /* the coordinates of a texture or a tensor map */
            statement->exotic = true;
            ptx_skip_past(lexer, "]");
        } else {
            ptx_expect(lexer, "]");
        }
    } else {
        add_term(r, statement, &operand);
    }
    if (ptx_accept(lexer, "|")) {
        statement->exotic |= operand.bracket != 0;
        operand.bracket = '|';
        add_term(r, statement, &operand);
    }
    return operand;
}

static void read_label(reader *r, ptx_name name)
{
    label defined = {name, r->scope, (uint32_t)r->body->statement_count, {0}};
    ptx_statement unused = {0};
    if (ptx_accept(&r->lexer, ".branchtargets")) {
        defined.targets.first = (uint32_t)r->body->term_count;
        read_list(r, &unused, &defined.targets, ";");
    } else if (ptx_at(&r->lexer, ".callprototype") || ptx_at(&r->lexer, ".calltargets")) {
        ptx_skip_past(&r->lexer, ";");
    }
    r->labels = kp_grow(r->labels, r->label_count, sizeof defined);
    r->labels[r->label_count++] = defined;
}

static void read_statement(reader *r)
{
    ptx_lexer *lexer = &r->lexer;
    ptx_statement statement = {.line = lexer->line};
    if (ptx_accept(lexer, "@")) {
        statement.guard = read_term(r, &statement);
        if (statement.guard.kind != PTX_REGISTER)
            ptx_syntax_error(lexer, "a guard must be a declared predicate");
    }
    if (lexer->kind != PTX_WORD)
        ptx_expected(lexer, "an instruction");
    statement.spelling = ptx_expect_word(lexer);
    if (ptx_accept(lexer, ":")) {
        read_label(r, statement.spelling);
        return;
    }
    take_suffixes(lexer, &statement.spelling);
    for (bool more = !ptx_at(lexer, ";"); more; more = ptx_accept(lexer, ",")) {
        const ptx_operand operand = read_operand(r, &statement);
        if (statement.operand_count < PTX_MAX_OPERANDS)
            statement.operands[statement.operand_count++] = operand;
        else
            statement.exotic = true;
    }
    ptx_expect(lexer, ";");
    if (r->location_count)
        statement.place = r->locations[r->location_count - 1].place;
    ptx_body *body = r->body;
    body->statements = kp_grow(body->statements, body->statement_count, sizeof statement);
    body->statements[body->statement_count++] = statement;
}

static location read_position(reader *r)
{
    location at = {.file = ptx_expect_count(&r->lexer, UINT32_MAX)};
    at.line = ptx_expect_count(&r->lexer, UINT32_MAX);
    at.column = ptx_expect_count(&r->lexer, UINT32_MAX);
    const ptx_file *file = ptx_find_file(r->module, at.file);
    at.place = (ptx_place){file, file, at.line, at.line, file && file->library};
    return at;
}

/* The call that a line is inlined at has had a .loc of its own, which continues the chain. */
static ptx_place place_of_call(const reader *r, const location *call)
{
    for (size_t i = r->location_count; i-- > 0;) {
        const location *earlier = &r->locations[i];
        if (earlier->line == call->line && earlier->file == call->file &&
            earlier->column == call->column)
            return earlier->place;
    }
    return call->place;
}

static void read_location(reader *r)
{
    location at = read_position(r);
    while (ptx_accept(&r->lexer, ",")) {
        if (ptx_accept(&r->lexer, "function_name")) {
            ptx_advance(&r->lexer);
            if (ptx_at(&r->lexer, "+"))
                ptx_expect_constant(&r->lexer);
            continue;
        }
        ptx_expect(&r->lexer, "inlined_at");
        const location call = read_position(r);
        const ptx_place outer = place_of_call(r, &call);
        if (at.place.in_library || !at.line) {
            at.place.file = outer.file;
            at.place.line = outer.line;
        }
        at.place.outer_file = outer.outer_file;
        at.place.outer_line = outer.outer_line;
    }
    /* Line 0 marks code that the compiler merged from several lines. */
    if (!at.place.line && r->location_count)
        at.place = r->locations[r->location_count - 1].place;
    r->locations = kp_grow(r->locations, r->location_count, sizeof at);
    r->locations[r->location_count++] = at;
}

static void open_scope(reader *r)
{
    r->outer_scopes = kp_grow(r->outer_scopes, r->scope_count, sizeof *r->outer_scopes);
    r->outer_scopes[r->scope_count++] = r->scope;
    r->scope = (uint32_t)r->scope_count;
}

static void close_scope(reader *r)
{
    while (r->name_count && r->names[r->name_count - 1].scope == r->scope)
        r->name_count--;
    r->scope = r->outer_scopes[r->scope - 1];
}

static void read_line(reader *r)
{
    ptx_lexer *lexer = &r->lexer;
    if (ptx_accept(lexer, ".loc"))
        read_location(r);
    else if (ptx_accept(lexer, "{"))
        open_scope(r);
    else if (ptx_accept(lexer, "}"))
        close_scope(r);
    else if (ptx_at(lexer, ".reg"))
        read_registers(r);
    else if (ptx_space_at(lexer))
        read_variables(r);
    else if (ptx_at(lexer, ".pragma"))
        ptx_skip_past(lexer, ";");
    else if (!ptx_accept(lexer, ";"))
        read_statement(r);
}

static int by_name_and_scope(const void *a, const void *b)
{
    const label *x = a, *y = b;
    const int order = ptx_name_order(x->name, y->name);
    return order ? order : (x->scope > y->scope) - (x->scope < y->scope);
}

static const label *find_label(const reader *r, ptx_name name, uint32_t scope)
{
    const label *found = NULL;
    for (; scope && r->labels && !found; scope = r->outer_scopes[scope - 1])
        found = bsearch(&(label){.name = name, .scope = scope}, r->labels, r->label_count,
                        sizeof *r->labels, by_name_and_scope);
    return found;
}

/* The label of a .branchtargets list gets the list, as first << 32 | count, for its literal. */
static void resolve_labels(reader *r)
{
    if (r->labels)
        qsort(r->labels, r->label_count, sizeof *r->labels, by_name_and_scope);
    for (const label_use *use = r->uses; use && use < r->uses + r->use_count; use++) {
        ptx_term *term = &r->body->terms[use->term];
        const label *found = find_label(r, term->name, use->scope);
        if (!found) {
            r->lexer.line = use->line;
            ptx_syntax_error(&r->lexer, "%.*s is not declared", PTX_SPELL(term->name));
            return;
        }
        term->index = found->statement;
        term->literal.bits = (uint64_t)found->targets.first << 32 | found->targets.count;
    }
}

bool ptx_body_read(ptx_body *body, const ptx_module *module, const ptx_function *function,
                   kp_error *error)
{
    *body = (ptx_body){0};
    *error = (kp_error){0};
    reader r = {ptx_lexer_start(function->body, function->line, error), module, .body = body};
    for (size_t i = 0; i < function->param_count; i++)
        add_variable(&r, function->params[i]);
    ptx_expect(&r.lexer, "{");
    for (open_scope(&r); r.scope && !error->code;)
        read_line(&r);
    resolve_labels(&r);
    free(r.names);
    free(r.labels);
    free(r.uses);
    free(r.locations);
    free(r.outer_scopes);
    return !error->code;
}

void ptx_body_free(ptx_body *body)
{
    free(body->statements);
    free(body->terms);
    free(body->variables);
    *body = (ptx_body){0};
}
