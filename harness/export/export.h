/* A run, or a comparison of two, in the formats that other tools read. */
#ifndef HARNESS_EXPORT_EXPORT_H
#define HARNESS_EXPORT_EXPORT_H

#include "harness/compare/compare.h"

/* Where each format goes; null for nowhere. */
typedef struct {
    const char *markdown, *junit, *csv, *benchmark;
} kp_exports;

/* Refuses a place that cannot be written to, two formats in one file, and one over `input`. */
bool kp_check_exports(const kp_exports *exports, const char *input, kp_error *error);

/* Writes the comparison, or the results where it is null. Google Benchmark's format always holds
 * the results, as its readers compare for themselves. */
bool kp_export(const kp_exports *exports, const kp_results *results,
               const kp_comparison *comparison, kp_error *error);

void kp_results_markdown(FILE *stream, const kp_results *results);
void kp_results_junit(FILE *stream, const kp_results *results);
void kp_results_csv(FILE *stream, const kp_results *results);
void kp_results_benchmark(FILE *stream, const kp_results *results);

void kp_comparison_markdown(FILE *stream, const kp_comparison *comparison);
void kp_comparison_junit(FILE *stream, const kp_comparison *comparison);
void kp_comparison_csv(FILE *stream, const kp_comparison *comparison);

#endif
