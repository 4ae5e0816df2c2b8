#!/usr/bin/env bash
# Plugins and a caller that were built against the release's headers work, and its files open.
# shellcheck source=tests/release/support.sh
. "$(dirname "$0")/support.sh"
OLD=(-Irelease/include -Irelease)

for source in examples/rowsum/rowsum.cu tests/plugins/wrong_values.cu; do
    exits 0 c++ -x c++ -std=c++17 -O1 -fPIC -shared -fvisibility=hidden "${OLD[@]}" "release/$source" \
        -o "$(basename "$source" .cu).so"
done
for plugin in rowsum.so release/examples/rowsum/rowsum.cu; do
    exits 0 kernproof run --backend emu --plugin "$plugin" --op rowsum
    row naive '.verdict == "pass" and .baseline'
    row warp_shuffle '.verdict == "pass" and (.baseline | not)'
done
exits 1 kernproof run --backend emu --plugin wrong_values.so --op dot --variant 'naive_*' --set n=100
row naive_right '.verdict == "pass"'
row naive_gain '.verdict == "known_defect"'
row naive_nothing '.verdict == "fail"'

# Names that have been built in since stay a plugin's to use. The release's own are still taken.
sed 's/rowsum/matmul/g' release/examples/rowsum/rowsum.cu >matmul.cu
sed 's/"rows"/"split"/' release/variants/activation/rows.cu >split.cu
exits 0 kernproof run --backend emu --plugin matmul.cu --op matmul
holds '[.results[].variant] | unique == ["naive", "warp_shuffle"]'
if kernproof list softmax >/dev/null 2>&1; then
    exits 0 kernproof run --backend emu --plugin split.cu --op softmax --variant split
    row split '.verdict == "pass" and .plugin == "split.cu"'
    [ "$(grep -c 'its own softmax/split, which hides' stderr)" = 1 ] || fail "no single warning"
    refused "has a variant rows already" list --plugin release/variants/activation/rows.cu
fi
sed 's/rowsum/tokens_encode/g' release/examples/rowsum/rowsum.cu >taken.cu
refused "tokens_encode exists already" list --plugin taken.cu

for file in release/results/h[12]00.json; do
    exits 0 kernproof merge "$file" -o merged.json
    holds ".results | length == $(jq '.results | length' "$file")" merged.json
    exits 0 kernproof compare "$file" merged.json
done
exits 0 kernproof report release/results/h200.json --op tokens_encode
has kernproof-out/report.html vector
exits 0 kernproof pick release/results/h[12]00.json -o picks.json
holds '[.picks[].op] | unique | length == 31' picks.json

sanitizers=()
! sanitized || sanitizers=("-fsanitize=address,undefined")
exits 0 cc -std=c11 "${sanitizers[@]}" "${OLD[@]}" "$SOURCE/tests/release/caller.c" -o caller \
    -L"$BUILD/library" -lkernproof -lkernproof_picks -Wl,-rpath,"$BUILD/library"
exits 0 ./caller release/tests/fuzz/seeds/picks/tokens.json
mv stdout called
for line in 'header: 0' 'file: 0' 'tokens: 0 007f c080'; do has called "$line"; done
if kernproof list cab_to_cxyz >/dev/null 2>&1; then
    for line in 'never prepared: -16' 'prepared: 0 3' 'changed: -16' 'refused: -16'; do has called "$line"; done
fi
