#include "harness/report/page.h"

#include "harness/plot/gnuplot.h"
#include "harness/support/files.h"
#include "harness/support/memory.h"

#include <stdlib.h>

extern const char kp_embedded_page_css[];

/* A tip is most of what a mark costs a browser. */
enum { MAX_MARKS_WITH_TIPS = 8000, MAX_MARKS_IF_BRIEF = 300 };

void kp_page_open(kp_page *page)
{
    *page = (kp_page){0};
    kp_draft_open(&page->body);
    page->out = page->body.stream;
}

void kp_page_chart(kp_page *page, kp_chart *chart, const char *title, const char *note)
{
    if (chart->count == 0 || page->chart_count >= page->charts_allowed) {
        page->charts_left_out += chart->count > 0;
        kp_chart_free(chart);
        return;
    }
    for (size_t i = 0; i < chart->count; i++)
        page->marks += chart->items[i].text != NULL;
    chart->quiet = page->marks > (page->brief ? MAX_MARKS_IF_BRIEF : MAX_MARKS_WITH_TIPS);

    static const char *const symbols[] = {
        [KP_MARK_DOT] = "●",     [KP_MARK_SQUARE] = "■", [KP_MARK_TRIANGLE] = "▲",
        [KP_MARK_DIAMOND] = "◆", [KP_MARK_RING] = "○",   [KP_MARK_CROSS] = "✕",
        [KP_MARK_TICK] = "|",    [KP_MARK_COLUMN] = "■", [KP_MARK_LEVEL] = "╌",
        [KP_MARK_UPRIGHT] = "┊", [KP_MARK_TEXT] = "",    [KP_MARK_CELL] = "■",
        [KP_MARK_NONE] = "—"};
    kp_draft caption;
    kp_draft_open(&caption);
    kp_html(caption.stream, "<figcaption><b>%s</b> %s</figcaption><p class=\"key\">", title, note);
    /* The series come first, then the grey keys to shapes. */
    for (int grey = 0; grey < 2; grey++)
        for (const kp_chart_item *key = chart->keys; key < chart->keys + chart->key_count; key++)
            if ((key->colour == KP_GREY) == grey)
                kp_html(caption.stream, "<span><i style=\"color:#%s\">%s</i>%s</span> ",
                        kp_brief_format("%06x", key->colour).text, symbols[key->mark], key->text);
    fputs("</p>", caption.stream);

    page->charts = kp_grow(page->charts, page->chart_count, sizeof *page->charts);
    page->places = kp_grow(page->places, page->chart_count, sizeof *page->places);
    page->charts[page->chart_count] = *chart;
    page->places[page->chart_count++] =
        (kp_chart_place){(size_t)ftell(page->out), kp_draft_close(&caption)};
    *chart = (kp_chart){0};
}

static void write_head(FILE *out, const char *title)
{
    kp_html(out,
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"/>\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>\n"
            "<meta http-equiv=\"Content-Security-Policy\" "
            "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\"/>\n"
            "<title>%s</title>\n",
            title);
    fprintf(out, "<style>\n%s</style></head>\n<body><main>\n", kp_embedded_page_css);
}

static void write_body(FILE *out, const kp_page *page)
{
    kp_strings pictures = {0};
    kp_error why;
    const bool drawn = kp_draw_charts(page->charts, page->chart_count, &pictures, &why);
    size_t written = page->notice_offset;
    fwrite(page->body.text, 1, written, out);
    if (!drawn) {
        kp_say("the report has no plots, as %s, then run `kernproof report` on the results",
               why.message);
        kp_html(out,
                "<p class=\"notice\">This page has no plots, as %s, then run "
                "<code>kernproof report</code> on the results.</p>\n",
                why.message);
    } else if (page->charts_left_out || page->brief) {
        fputs("<p class=\"faint\">To keep this page small, some plots are left out. "
              "<code>kernproof report --op NAME</code> makes a page for fewer operations.</p>\n",
              out);
    }
    for (size_t i = 0; drawn && i < page->chart_count; i++) {
        const kp_chart_place *place = &page->places[i];
        fwrite(page->body.text + written, 1, place->offset - written, out);
        fprintf(out, "<figure>%s<div>%s</div></figure>\n", place->caption, pictures.items[i]);
        written = place->offset;
    }
    fprintf(out, "%s</main></body></html>\n", page->body.text + written);
    kp_strings_free(&pictures);
}

bool kp_page_save(kp_page *page, const char *title, const char *path, kp_error *error)
{
    kp_draft_close(&page->body);
    /* The file is opened only once gnuplot is done, so that Ctrl-C leaves no part of one behind. */
    kp_draft whole;
    kp_draft_open(&whole);
    write_head(whole.stream, title);
    write_body(whole.stream, page);
    kp_draft_close(&whole);
    const bool saved = kp_write_file(path, whole.text, whole.length, error);

    for (size_t i = 0; i < page->chart_count; i++) {
        kp_chart_free(&page->charts[i]);
        free(page->places[i].caption);
    }
    free(page->charts);
    free(page->places);
    free(page->body.text);
    free(whole.text);
    return saved;
}
