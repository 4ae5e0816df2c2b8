#include "harness/plot/gnuplot.h"

#include "harness/plot/script.h"
#include "harness/support/draft.h"
#include "harness/support/memory.h"
#include "harness/support/process.h"

#include <stdlib.h>
#include <string.h>

#define HOW_TO_INSTALL "install gnuplot 5.4 or later (on Debian and Ubuntu, gnuplot-nox)"

/* The length of what `svg` begins with, if an id follows it; else 0. */
static size_t before_id_length(const char *svg)
{
    static const char *const openings[] = {" id='", " id=\"", "href='#", "href=\"#", "url(#"};
    for (size_t i = 0; i < KP_COUNT(openings); i++)
        if (*svg == *openings[i] && kp_starts_with(svg, openings[i]))
            return strlen(openings[i]);
    return 0;
}

/* Two things that gnuplot has no option for. It would run a name's backquotes, so it is given
 * tokens, which become the names here. And it gives every picture the same ids, which must differ
 * within a page. */
static char *finish_picture(const char *svg, size_t number, const kp_strings *tokens)
{
    kp_draft draft;
    kp_draft_open(&draft);
    while (*svg) {
        char *end = NULL;
        const size_t token = *svg == '[' ? strtoul(svg + 1, &end, 10) : tokens->count;
        const size_t opening = before_id_length(svg);
        if (end && *end == ']' && token < tokens->count) {
            fputs(tokens->items[token], draft.stream);
            svg = end + 1;
        } else if (opening) {
            fprintf(draft.stream, "%.*sp%zu-", (int)opening, svg, number);
            svg += opening;
        } else {
            fputc_unlocked(*svg++, draft.stream);
        }
    }
    return kp_draft_close(&draft);
}

static void split_pictures(const char *output, const kp_strings *tokens, kp_strings *pictures)
{
    for (const char *start, *end;
         (start = strstr(output, "<svg")) && (end = strstr(start, "</svg>")); output = end) {
        char *raw = kp_allocated(strndup(start, (size_t)(end - start) + strlen("</svg>")));
        kp_strings_take(pictures, finish_picture(raw, pictures->count, tokens));
        free(raw);
    }
}

static const char *last_line(char *text)
{
    size_t length = strlen(text);
    while (length && strchr(" \n", text[length - 1]))
        text[--length] = '\0';
    char *line = strrchr(text, '\n');
    line = line ? line + 1 : text;
    kp_make_printable(line);
    return *line ? line + strspn(line, " ") : "no message";
}

bool kp_draw_charts(const kp_chart *charts, size_t count, kp_strings *pictures, kp_error *error)
{
    if (count == 0)
        return true;
    kp_strings tokens = {0};
    kp_draft script;
    kp_draft_open(&script);
    for (size_t i = 0; i < count; i++)
        kp_write_script(script.stream, &charts[i], &tokens);

    /* Given no file, gnuplot reads its input a byte at a time, and takes six times as long. */
    const char *const command[] = {"gnuplot", "--default-settings", "/dev/stdin", NULL};
    kp_process gnuplot = kp_process_run(command, kp_draft_close(&script));
    split_pictures(gnuplot.out, &tokens, pictures);
    const bool drawn = gnuplot.status == 0 && pictures->count == count;
    if (!gnuplot.started)
        kp_set_error(error, KP_EXIT_MACHINE, "gnuplot was not found: " HOW_TO_INSTALL);
    else if (!drawn)
        kp_set_error(error, KP_EXIT_MACHINE, "gnuplot failed (%.200s): " HOW_TO_INSTALL,
                     last_line(gnuplot.messages));
    kp_process_free(&gnuplot);
    kp_strings_free(&tokens);
    free(script.text);
    return drawn;
}
