/* A page while it is written: HTML, with places kept for charts, which are all drawn at the end. */
#ifndef HARNESS_REPORT_PAGE_H
#define HARNESS_REPORT_PAGE_H

#include "harness/report/chart.h"
#include "harness/report/html.h"
#include "harness/results/results.h"

typedef struct {
    size_t offset; /* in the body */
    char *caption; /* HTML */
} kp_chart_place;

typedef struct {
    FILE *out; /* the body */
    kp_draft body;
    kp_chart *charts;
    kp_chart_place *places;
    size_t chart_count;
    size_t marks;           /* that have a tip to show on hover */
    size_t charts_allowed;  /* keeps the page of a huge file small enough to use */
    size_t charts_left_out; /* for that reason */
    size_t notice_offset;   /* where the page says what became of its plots */
} kp_page;

void kp_page_open(kp_page *page);
/* Draws the charts, writes the file and releases the page. */
bool kp_page_save(kp_page *page, const char *title, const char *path, kp_error *error);

/* Takes the chart. An empty one is left out. */
void kp_page_chart(kp_page *page, kp_chart *chart, const char *title, const char *note);

/* `headings` are apart by "|"; one that begins with ">" is of a column of figures. */
void kp_table_open(FILE *out, const char *headings);
void kp_table_close(FILE *out);

/* Folds away what follows, up to "</details>". A browser lays out only what is open. */
void kp_fold_open(FILE *out, bool open, const char *summary, size_t count);

void kp_write_verdict(FILE *out, kp_verdict verdict);
/* A cell with the row's share of the limit, as a bar and a figure. */
void kp_write_share_cell(FILE *out, const kp_row *row);

/* The verdict as the page words it: a known defect is "wrong". */
const char *kp_verdict_words(kp_verdict verdict);
bool kp_verdict_is_wrong(kp_verdict verdict);

#endif
