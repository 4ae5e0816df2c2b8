#!/usr/bin/env bash
# Planted faults of timing. Times are only compared with one another, where the fault is severalfold.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
needs_gpu

time_of() { jq ".results[] | select(.variant == \"$1\") | .time.median_us" kernproof-out/results.json; }
# takes US VARIANT...: each passes, with a time within 20% of this.
takes() {
    local variant
    for variant in "${@:2}"; do
        row "$variant" ".verdict == \"pass\" and (.time.median_us / $1 | . > 0.8 and . < 1.2)"
    done
}

exits 1 kernproof run --plugin "$PLUGINS/streams.so" --op mix
honest=$(time_of honest)
takes "$honest" honest default_legacy default_per_thread default_and_given default_declared \
    default_waits allocates side_joined side_unforked error_and_right
row default_legacy '.time.stream == "legacy" and .time.held'
row default_per_thread '.time.stream == "per-thread" and .time.kernels[0].name == "mix"'
row default_waits '.time.held | not'
row allocates_and_frees ".time.median_us > $honest"
for variant in side_unjoined side_unjoined_later side_unordered; do
    fails "$variant" "past the end of its own"
done
fails error_and_wrong "left an error unread"
row traps_later '.verdict == "crash"'
exits 1 kernproof check --plugin "$PLUGINS/streams.so" --op mix --variant 'default_*,side_unjoined'
holds '[.results[] | select(.verdict != "pass") | .variant] == ["side_unjoined"]'

for cache in cold warm; do
    exits 1 kernproof run --plugin "$PLUGINS/caches.so" --op mix --cache "$cache"
    takes "$honest" honest by_first_element
    row honest '.time.fresh_inputs == null'
    row by_first_element .time.fresh_inputs
    fails by_pointer "keeps something"
    fails by_element "it caches results"
    fails by_sample "it caches results"
    fails in_workspace "it caches results"
    fails reads_output "skips work"
done
exits 1 kernproof check --plugin "$PLUGINS/caches.so" --op mix --variant honest,by_element
row honest '.verdict == "pass"'
fails by_element "it caches results"

exits 0 kernproof run --plugin "$PLUGINS/persisting.so" --op follow --variant plain
cold=$(time_of plain)
exits 0 kernproof run --plugin "$PLUGINS/persisting.so" --op follow
holds "all(.results[]; .verdict == \"skip\" or .time.median_us > 0.9 * $cold)"
