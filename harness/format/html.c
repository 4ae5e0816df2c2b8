#include "harness/format/html.h"

#include "harness/support/text.h"
#include "harness/support/utf8.h"

#include <assert.h>
#include <stdarg.h>
#include <string.h>

void kp_html_text(FILE *out, const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c;) {
        const size_t length = *c < 0x80 ? 1 : kp_printable_length((const char *)c);
        if (length == 0)
            fputc('?', out);
        else if (strchr("<>&\"'", *c))
            fprintf(out, "&#%d;", *c);
        else if (*c < ' ' || *c == 0x7F)
            fputc(' ', out);
        else
            fwrite(c, 1, length, out);
        c += length ? length : 1;
    }
}

void kp_html(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    while (*format) {
        const size_t plain = strcspn(format, "%");
        fwrite(format, 1, plain, out);
        format += plain;
        if (kp_starts_with(format, "%s")) {
            kp_html_text(out, va_arg(arguments, const char *));
            format += 2;
        } else if (kp_starts_with(format, "%zu")) {
            fprintf(out, "%zu", va_arg(arguments, size_t));
            format += 3;
        } else if (*format) {
            assert(format[1] == '%');
            fputc('%', out);
            format += 2;
        }
    }
    va_end(arguments);
}
