#include "harness/backend/ptx/opcodes/builtins.h"

#include "harness/backend/ptx/opcodes/access.h"
#include "harness/backend/ptx/opcodes/formats.h"

#include <stdio.h>

enum { MAX_STRING = 1024 };

typedef struct {
    const ptx_warp *warp;
    uint32_t lane;
    uint64_t next; /* the address of the next argument */
} arguments;

static void read_string(const ptx_warp *warp, uint32_t lane, uint64_t address,
                        char text[MAX_STRING])
{
    size_t length = 0;
    for (const char *c = NULL;
         length + 1 < MAX_STRING && (c = ptx_peek(warp, lane, address + length, 1)) && *c;)
        text[length++] = *c;
    text[length] = '\0';
}

static uint64_t next_argument(arguments *from, uint32_t bytes)
{
    from->next = ptx_round_up(from->next, bytes) + bytes;
    const unsigned char *data = ptx_peek(from->warp, from->lane, from->next - bytes, bytes);
    return data ? ptx_load_bits(data, bytes) : 0;
}

/* Prints the conversion that follows a percent sign, and returns its end. The host's printf sees
 * only flags, digits and one letter that fits the argument. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static const char *print_conversion(const char *c, arguments *from)
{
    char format[48] = "%", text[MAX_STRING];
    size_t length = 1;
    for (; *c && strchr("-+ #.*0123456789", *c) && length < 24; c++)
        length +=
            (size_t)(*c == '*' ? sprintf(format + length, "%d", (int16_t)next_argument(from, 4))
                               : sprintf(format + length, "%c", *c));
    const bool wide = *c && strchr("lzjt", *c);
    c += strspn(c, "hlzjt");
    if (!*c || !strchr("diouxXpcsaAeEfFgG", *c)) {
        fputs(*c == '%' ? "%" : format, stdout);
        return c + (*c == '%');
    }
    sprintf(format + length, "%s%c", wide && strchr("diouxX", *c) ? "ll" : "", *c);
    if (*c == 's') {
        read_string(from->warp, from->lane, next_argument(from, 8), text);
        printf(format, text);
    } else if (*c == 'p') {
        printf(format, (void *)(uintptr_t)next_argument(from, 8));
    } else if (strchr("aAeEfFgG", *c)) {
        printf(format, ptx_f64_of(next_argument(from, 8)));
    } else if (wide && *c != 'c') {
        printf(format, (unsigned long long)next_argument(from, 8));
    } else {
        printf(format, (unsigned)next_argument(from, 4));
    }
    return c + 1;
}
#pragma GCC diagnostic pop

static uint64_t print(const char *format, arguments from)
{
    uint64_t count = 0;
    while (*format) {
        if (*format++ != '%') {
            putchar(format[-1]);
            continue;
        }
        count += *format != '%';
        format = print_conversion(format, &from);
    }
    return count;
}

uint64_t ptx_call_builtin(ptx_warp *warp, const ptx_instruction *in, uint32_t lane, ptx_name name,
                          const uint64_t values[PTX_BUILTIN_ARGUMENTS])
{
    char text[MAX_STRING];
    if (ptx_name_is(name, "vprintf")) {
        read_string(warp, lane, values[0], text);
        return print(text, (arguments){warp, lane, values[1]});
    }
    if (ptx_name_is(name, "malloc"))
        return (uintptr_t)ptx_device_allocate(warp->device, values[0], PTX_ALLOCATION,
                                              "a block from malloc");
    if (ptx_name_is(name, "__assertfail")) {
        read_string(warp, lane, values[0], text);
        ptx_fault(warp, in, lane, "an assertion fails", "finds %.300s false", text);
    } else if (!ptx_name_is(name, "free")) {
        ptx_add_finding(ptx_findings_of(warp), PTX_CANNOT_RUN,
                        "it calls %.*s at %s, which ptx cannot run", PTX_SPELL(name),
                        ptx_place_text(in).text);
    } else if (values[0] && !ptx_device_release(warp->device, values[0])) {
        ptx_fault(warp, in, lane, "out of bounds", "frees what malloc did not give");
    }
    return 0;
}
