/* A page while it is written: HTML, with places kept for charts, which are all drawn at the end. */
#ifndef HARNESS_REPORT_PAGE_H
#define HARNESS_REPORT_PAGE_H

#include "harness/format/html.h"
#include "harness/plot/chart.h"
#include "harness/support/draft.h"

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
    bool brief;             /* it leaves out most plots, and what shows on hover in tables */
    size_t charts_allowed;  /* keeps the page of a huge file small enough to use */
    size_t charts_left_out; /* for that reason */
    size_t notice_offset;   /* where the page says what became of its plots */
} kp_page;

void kp_page_open(kp_page *page);
/* Draws the charts, writes the file and releases the page. */
bool kp_page_save(kp_page *page, const char *title, const char *path, kp_error *error);

/* Takes the chart. An empty one is left out. */
void kp_page_chart(kp_page *page, kp_chart *chart, const char *title, const char *note);

#endif
