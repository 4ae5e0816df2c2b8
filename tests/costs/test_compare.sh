#!/usr/bin/env bash
# The rules of `costlier`, on synthetic results.
# shellcheck source=tests/support/cli.sh
source "$(dirname "$0")/../support/cli.sh"
# shellcheck source=tests/gate/synthetic.sh
source "$SOURCE/tests/gate/synthetic.sh"

# In a filter, `reads({"a.cu:1": 100})` sets the first row's lines, and `costs(F)` changes its costs.
counted='def costs(f): first(.costs |= f);
    def reads(r): costs(.lines = [r | to_entries[] | {at: .key, read_sectors: .value}] |
        .read_sectors = ([r[]] | add));
    .environment = {backend: "ptx", nvcc: "13.0.88", seed: "1"} | del(.results[].time) |
    .results[].costs = {instructions: 40000, bank_conflicts: 0, atomics: 0,
        registers: 32, spill_bytes: 0, occupancy: 1} |
    reads({"a.cu:1": 4000, "a.cu:2": 32000})'

# judged CODE TEXT NEW_FILTER [OPTIONS]
judged() {
    synthetic base.json "$counted"
    synthetic new.json "$counted | $3"
    exits "$1" kernproof compare base.json new.json "${@:4}"
    has stdout "$2"
}

judged 0 "3 unchanged" .
lacks stdout "accuracy alone"
judged 0 "3 unchanged" 'reads({"a.cu:1": 7500, "a.cu:2": 32000})'
judged 1 "sectors read: 36000, now 39700, most at a.cu:1" 'reads({"a.cu:1": 7700, "a.cu:2": 32000})'

# The line that grew is found though lines move, come and go, and their file is renamed.
judged 0 "3 unchanged" 'reads({"b.cu:7": 4000, "b.cu:9": 32000})'
judged 1 "most at a.cu:2" 'reads({"a.cu:2": 32000, "a.cu:3": 32000})'
judged 1 "most at b.cu:7" 'reads({"b.cu:7": 9000, "b.cu:9": 32000})'
judged 1 "most at a.cu:3" 'reads({"a.cu:2": 4000, "a.cu:3": 8000, "a.cu:4": 32000})'
judged 1 "most at a.cu:1" 'reads({"a.cu:1": 48000})'

# A count that weighs little in its row may grow.
judged 0 "3 unchanged" 'costs(.bank_conflicts = 3000)'
judged 1 "bank conflicts: 0, now 3300" 'costs(.bank_conflicts = 3300)'
# Instructions may grow until they outweigh the rest.
judged 0 "3 unchanged" 'costs(.instructions = 215000)'
judged 1 "warp instructions: 40000, now 217000" 'costs(.instructions = 217000)'
busy="$counted | costs(.instructions = 400000)"
counted=$busy judged 0 "3 unchanged" 'costs(.instructions = 499000)'
counted=$busy judged 1 "warp instructions: 400000, now 501000" 'costs(.instructions = 501000)'
# A warp may divide once more.
wide="$counted | costs(.special_instructions = 0 | .kernels = [{warps: 4000}])"
counted=$wide judged 0 "3 unchanged" 'costs(.special_instructions = 4000)'
counted=$wide judged 1 "special-function instructions: 0, now 8000" 'costs(.special_instructions = 8000)'
judged 1 "bytes spilled: 0, now 4" 'costs(.spill_bytes = 4)'
judged 0 "3 unchanged" 'costs(.registers = 40 | .occupancy = 0.75)'
judged 1 "registers: 32, now 64" 'costs(.registers = 64 | .occupancy = 0.5)'

judged 1 "nvcc, changed from 13.0.88 to 13.1.0" '.environment.nvcc = "13.1.0" | costs(.atomics = 1e4)' \
    --markdown summary.md --junit junit.xml
has summary.md "| costlier |"
has junit.xml "global atomics: 0, now 10000"

# Costs that are lost do not pass, and malformed ones do no harm.
judged 1 "it had costs, and now has none" 'first(del(.costs))'
judged 1 "no figures from ptxas" 'costs(del(.registers, .spill_bytes, .occupancy))'
judged 1 "global atomics: 0, now 10000" 'costs(.atomics = 1e4 | .lines = [1, {at: 2, atomics: 5}] | .kernels = 3)'
synthetic new.json "$counted"' | first(.plugin = "a.cu") | reads({"<b>\u001b:1": 100000})'
exits 0 kernproof report new.json -o page
has page/report.html "&#60;b&#62;"
lacks page/report.html $'\e'
