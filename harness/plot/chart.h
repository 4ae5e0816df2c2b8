/* What a chart shows, apart from how it is drawn. */
#ifndef HARNESS_PLOT_CHART_H
#define HARNESS_PLOT_CHART_H

#include "harness/support/text.h"

typedef enum {
    KP_AXIS_NUMBER, /* linear */
    KP_AXIS_AMOUNT, /* linear, from zero */
    KP_AXIS_SHARE,  /* from 0 to 100% */
    KP_AXIS_NAMES,  /* name i stands at i; an upright one runs downwards */
    KP_AXIS_TIME,   /* logarithmic from here on */
    KP_AXIS_BYTES,
    KP_AXIS_RATIO,
} kp_axis_kind;

typedef struct {
    kp_axis_kind kind;
    const char *title; /* or null */
    kp_strings names;
} kp_axis;

typedef enum {
    KP_MARK_DOT,
    KP_MARK_SQUARE,
    KP_MARK_TRIANGLE,
    KP_MARK_DIAMOND,
    KP_MARK_RING,
    KP_MARK_CROSS,
    KP_MARK_TICK, /* a short upright stroke */

    KP_MARK_COLUMN,  /* from the bottom edge to y, `thickness` wide */
    KP_MARK_LEVEL,   /* a dashed line across, at y */
    KP_MARK_UPRIGHT, /* a dashed line from top to bottom, at x */
    KP_MARK_TEXT,    /* in the right margin, at y */
    KP_MARK_CELL,    /* of a map, row by row; a map has no other mark */
    KP_MARK_NONE,    /* only its line */
} kp_mark;

typedef struct {
    kp_mark mark;
    uint32_t colour; /* 0xRRGGBB */
    double x, y;
    double low, high; /* an interval along x, where high > low */
    double thickness;
    bool joined; /* by a line to the item before */
    char *text;  /* allocated, or null: what KP_MARK_TEXT writes, and any other shows on hover */
} kp_chart_item;

typedef struct {
    kp_axis x, y;
    kp_chart_item *items;
    size_t count;
    kp_chart_item *keys; /* the legend: a mark, a colour and a text each */
    size_t key_count;
    int width;     /* in pixels; 0 for the usual */
    int text_room; /* pixels kept free on the right, for texts */
    bool quiet;    /* shows nothing on hover */
} kp_chart;

enum { KP_GREY = 0x8b949e, KP_RED = 0xe5484d };
/* Distinct colours, which repeat after a while. None is grey or red. */
uint32_t kp_series_colour(size_t index);

bool kp_axis_is_logarithmic(const kp_axis *axis);

/* Takes item.text. Leaves out, and returns false for, an item that the axes have no place for. */
bool kp_chart_add(kp_chart *chart, kp_chart_item item);
/* Adds to the legend, once for each text. */
void kp_chart_key(kp_chart *chart, kp_mark mark, uint32_t colour, const char *text);
void kp_chart_free(kp_chart *chart);

#endif
