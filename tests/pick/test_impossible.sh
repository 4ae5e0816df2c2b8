#!/usr/bin/env bash
# A time far under its roofline time is marked, is not the fastest, and is not picked.
# shellcheck source=tests/pick/support.sh
. "$(dirname "$0")/support.sh"

# chosen WINNER MEGABYTES LIMIT ROOFLINE_US US [FILTER]: `quick` takes US, on a GPU of 1000 GB/s
# with 50 MB of L2, beside a `steady` that takes twice the roofline time.
chosen() {
    rows "(row(\"quick\"; 8; $5), row(\"steady\"; 8; 2 * $4)) | ${6:-.} |
          .time += {limit: \"$3\", floor_us: $4, fits_l2: ($2 <= 50), gb_s: (1e3 * $2 / .time.median_us)}" bare.json
    jq '.environment += {l2_bytes: 5e7, limits: {read_gb_s: 1000}}' bare.json >rows.json
    picks "$1"
}

chosen quick 1000 bandwidth 1000 900
chosen steady 1000 bandwidth 1000 500
chosen quick 40 bandwidth 40 2
# Most of a case that is a little larger than L2 may stay there.
chosen quick 55 bandwidth 55 20
chosen steady 55 bandwidth 55 5
chosen quick 60 gathers 1000 400
chosen steady 60 gathers 1000 200
# Tensor cores pass the fp32 rate, but not the bandwidth.
narrow='.params.dtype = "bf16"'
chosen quick 60 fp32 1000 80 "$narrow"
chosen steady 60 fp32 1000 80
chosen steady 900 fp32 1000 80 "$narrow"

exits 0 kernproof export rows.json --csv rows.csv --markdown rows.md --junit rows.xml
[ "$(grep -c "far under its roofline time" rows.csv)" = 1 ] || fail "the CSV does not mark one row"
has rows.md "far under its roofline time"
has rows.xml "far under its roofline time"
exits 0 kernproof report rows.json -o page --tables times.md
has times.md "80.0 µs (impossible)"
has page/report.html "Impossible: its time is far under"

jq 'del(.results[1])' rows.json >alone.json
exits 1 kernproof pick alone.json
has stderr "quick: its time is far under"
