#!/usr/bin/env bash
# Shards merge into the rows of one run, and a merge that would lose or mix rows is refused.
# shellcheck source=tests/support/cli.sh
source "$(dirname "$0")/../support/cli.sh"
# shellcheck source=tests/gate/synthetic.sh
source "$SOURCE/tests/gate/synthetic.sh"

select=(check --backend emu --op 'tokens_*' --case tiny --case special)
exits 0 kernproof "${select[@]}" -o whole
for i in 1 2 3; do
    exits 0 kernproof "${select[@]}" --shard $i/3 -o $i
done
exits 0 kernproof merge {3,1,2}/results.json -o merged.json
holds '.complete and (.environment | (has("shard") | not) and (.parts | length == 3))' merged.json
holds '.environment.command | endswith("--case special -o 3")' merged.json
holds '.results | length > 10' merged.json
diff <(jq -S '.results, .operations' whole/results.json) <(jq -S '.results, .operations' merged.json)
exits 0 kernproof compare whole/results.json merged.json

cp merged.json kept.json
refused "missing shard 2/3" merge {1,3}/results.json -o merged.json
refused "missing shards 1/3, 3/3" merge 2/results.json -o merged.json
cp 2/results.json copy.json
refused "shard 2/3 is doubled: it is both 2/results.json and copy.json" \
    merge {1,2,3}/results.json copy.json -o merged.json

# spoiled TEXT FILTER: the filter spoils the second shard.
spoiled() {
    jq "$2" 2/results.json >odd.json
    refused "$1" merge 1/results.json odd.json 3/results.json -o merged.json
}
spoiled "odd.json is incomplete" '.complete = false'
spoiled "their seed differs" '.environment.seed = "99"'
spoiled "their commit differs" '.environment.commit = "other"'
spoiled "their number of shards differs" '.environment.shard.count = 4'
spoiled "no valid shard index" '.environment.shard.index = 0'
spoiled "merge takes one GPU model" '.environment += {backend: "cuda", gpu: "H100"}'
spoiled "share rows" ".results = $(jq '.results[:1]' 1/results.json)"
spoiled "their selection" 'del(.environment.shard.plan)'

# Shards of different selections share no row, and yet leave rows out.
part=(check --backend emu --op tokens_encode --case tiny)
exits 0 kernproof "${part[@]}" --shard 1/2 -o first
others=("--op tokens_decode --case tiny" "--op tokens_encode --case special"
    "--op tokens_encode --case tiny --variant vector" "--op tokens_encode --case tiny --set n=5")
for other in "${others[@]}"; do
    read -ra words <<<"$other"
    exits 0 kernproof check --backend emu "${words[@]}" --shard 2/2 -o second
    refused "their selection of cases and variants differs" \
        merge {first,second}/results.json -o merged.json
done
exits 0 kernproof check --backend emu --op 'tokens_enc*' --case tiny --shard 2/2 -o second
exits 0 kernproof merge {first,second}/results.json -o respelled.json
refused "merge needs -o" merge whole/results.json
cmp merged.json kept.json

# Whole runs: the later row wins, unless it did not run.
synthetic early.json
synthetic late.json '.environment.driver = "590.2" | .results = [(row("warp"; 1000) | flat(90)),
    (row("naive"; 1000) | .verdict = "skip" | del(.time)), row("warp"; 3000)]'
exits 0 kernproof merge early.json late.json -o merged.json
has stderr "the last file that ran them: 2"
holds '[.results | sort_by(.params.n, .variant)[].time.median_us] == [100, 90, 100, 100]' merged.json
holds '.environment.notes == ["The driver changed from 580.1 to 590.2."]' merged.json

synthetic late.json 'first(.verdict = "crash" | del(.time))'
exits 1 kernproof merge merged.json late.json -o merged.json
holds '(.environment.parts | length == 3) and any(.results[]; .verdict == "crash")' merged.json

# A file merged from two cards is not taken for either card's.
synthetic a.json '.environment.gpu_uuid = "GPU-a"'
synthetic b.json '.environment.gpu_uuid = "GPU-b" | first(flat(105))'
exits 0 kernproof merge a.json b.json -o both.json
exits 0 kernproof compare a.json both.json
has stdout "The card changed from GPU-a to GPU-a,GPU-b"

# Each card is named once, and two such files are of the same cards only part by part.
exits 0 kernproof merge a.json a.json b.json -o aab.json
exits 0 kernproof merge a.json both.json b.json -o abb.json
holds '.environment.gpu_uuid == "GPU-a,GPU-b"' aab.json
holds '.environment.gpu_uuid == "GPU-a,GPU-b"' abb.json
exits 0 kernproof compare aab.json abb.json
has stdout "not known to be from one card"
jq '.environment.gpu_uuid = "GPU-a,GPU-a,GPU-b"' aab.json >repeated.json
exits 0 kernproof compare repeated.json aab.json
lacks stdout card

# Release 0.1.0 named no card, and merging its files names none.
synthetic unnamed.json 'del(.environment.gpu_uuid)'
exits 0 kernproof merge unnamed.json unnamed.json -o merged.json
holds '.environment | has("gpu_uuid") | not' merged.json
