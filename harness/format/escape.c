#include "harness/format/escape.h"

#include "harness/support/utf8.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_MARKDOWN = 300 };

static void put_with_references(FILE *stream, const char *text, const char *special)
{
    for (; *text; text++)
        if (strchr(special, *text))
            fprintf(stream, "&#%d;", *text);
        else
            fputc(*text, stream);
}

/* Words and numbers, from which no renderer makes a link, a mention or a list. */
static bool is_prose(const char *text)
{
    for (const char *c = text; *c; c++) {
        const bool ends_word = c[1] == ' ' || c[1] == '\0';
        const bool in_word = c > text && isalnum((unsigned char)c[-1]);
        const bool in_number =
            in_word && isdigit((unsigned char)c[-1]) && isdigit((unsigned char)c[1]);
        if (!isalnum((unsigned char)*c) && !(c > text && strchr(" ,;%()+-", *c)) &&
            !(strchr(".:", *c) && ends_word) && !(*c == '.' && in_number) &&
            !(*c == '_' && in_word && isalnum((unsigned char)c[1])))
            return false;
    }
    return true;
}

void kp_put_markdown(FILE *stream, const char *text)
{
    const bool cut = strlen(text) > LONGEST_MARKDOWN;
    char *part = kp_format("%.*s%s", LONGEST_MARKDOWN, text, cut ? "..." : "");
    char *printable = kp_printable_copy(part);
    if (is_prose(printable)) {
        fputs(printable, stream);
    } else if (!strpbrk(printable, "`|\\<&[")) {
        fprintf(stream, "`%s`", printable);
    } else {
        /* Renderers disagree on these inside a code span in a table. */
        fputs("<code>", stream);
        put_with_references(stream, printable, "!\"#$&'*.:<>@[\\]_`|~");
        fputs("</code>", stream);
    }
    free(printable);
    free(part);
}

void kp_put_csv(FILE *stream, const char *text)
{
    char *printable = kp_printable_copy(text);
    const char first = printable[strspn(printable, " ")];
    const bool formula = first && strchr("=+-@", first);
    const char *quote = formula || strpbrk(printable, ",;\"") ? "\"" : "";
    fprintf(stream, "%s%s", quote, formula ? "'" : "");
    for (const char *c = printable; *c; c++) {
        if (*c == '"')
            fputc('"', stream);
        fputc(*c, stream);
    }
    fputs(quote, stream);
    free(printable);
}

kp_brief kp_figure_cell(double value, int digits)
{
    return isfinite(value) ? kp_brief_format("%.*g", digits, value) : (kp_brief){""};
}
