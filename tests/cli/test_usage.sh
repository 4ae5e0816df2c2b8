#!/usr/bin/env bash
# Help, listing, selection, and the refusal of bad usage.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

for command in $(kernproof --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
    exits 0 kernproof "$command" --help
    has stdout "Example:"
    has stdout "  kernproof $command"
done
exits 0 kernproof --version
grep -qE '^kernproof [0-9]+\.[0-9]+\.[0-9]+ \(commit ' stdout || fail "no version"

exits 0 kernproof list --json
holds '.operations[] | select(.name == "tokens_encode") | [.variants[].name] == ["naive", "vector"]' stdout
exits 0 kernproof list tokens_encode
has stdout "n=67108864"

one_line() {
    refused "$@"
    [ "$(wc -l <stderr)" = 1 ] || fail "more than one line"
    [ ! -e kernproof-out ] || fail "a refused run left its folder"
}
one_line "did you mean run?" rnu
one_line "did you mean --variant?" run --varaint naive
one_line "unknown option" run --var naive
one_line "--op needs a value" run --op
one_line "did you mean tokens_encode?" run --op tokens_encod
one_line "did you mean tokens_encode?" list tokens_encod
one_line 'unknown operation "zz*"' run --op 'zz*'
one_line "did you mean vector?" run --op tokens_encode --variant vectr
one_line "did you mean small?" check --op tokens_encode --case smal
one_line "did you mean fill?" run --op tokens_encode --set fil=bits
one_line "did you mean special?" run --op tokens_encode --set fill=specal
one_line "n=-1 is out of range" run --op tokens_encode --set n=-1
one_line "n=1.5 is not a whole number" run --op tokens_encode --set n=1.5
one_line "n=nan is not a whole number" run --op tokens_encode --set n=nan
one_line "a comma makes a list" run --op tokens_encode --set n=1,000,000
one_line "KEY=VALUE" run --set n
one_line "over 20000 cases" run --op tokens_encode --set n="$(seq -s, 7000)" --set fill='*'
one_line "matches nothing" run --op tokens_encode --case stream --suite smoke
one_line "choose from 256, 128" run --op tokens_encode --knob block=100
one_line "I from 1 to N" run --shard 0/2
one_line "--seed takes" run --seed -1
one_line "--timeout takes" run --timeout 0
one_line "did you mean emu?" run --backend emo
one_line "cannot read missing.cu" run --plugin missing.cu
one_line 'unknown operation "a?b"' run --op $'a\033b'

# Too large: refused at once, and nothing is written.
exits 3 kernproof run --backend emu --op tokens_encode --set n=2^40
has stderr "needs at least 4 TiB"
[ ! -e kernproof-out/results.json ] || fail "a refused run wrote results"
refused "nothing was checked" run --backend emu --plugin "$PLUGINS/wrong_values.so" --op dot --variant future_gpu
CUDA_VISIBLE_DEVICES='' exits 3 kernproof run --backend cuda
CUDA_VISIBLE_DEVICES='' exits 0 kernproof run --op tokens_encode
has stderr "back end: emu"
has stdout "Nothing was timed"
holds '.complete and all(.results[]; .time == null) and .environment.seed == "1"'
[ -s kernproof-out/report.html ] || fail "no report"

# Sizes as people write them; equal cases run once; operations without the key are left out.
exits 0 kernproof check --backend=emu --op=tokens_encode --case=small,tiny --variant=vector --set=n=1e3,2^10,1k,2Ki
holds '[.results[].params.n] == [1000, 1024, 2048]'
exits 0 kernproof run --backend emu --plugin "$PLUGINS/wrong_values.so" --variant honest,vector --op 'dot,tokens*' --set dtype=fp16,half,F16,bfloat16
holds '[.results[] | .op + .params.dtype] == ["dotf16", "dotbf16"]'

exits 0 kernproof pick "$SOURCE/tests/fuzz/seeds/results/timed.json" --op 'sp*,*in'

# A seed repeats a run exactly, and results name no absolute path.
dot() { exits 0 kernproof run --backend emu --plugin "$PLUGINS/wrong_values.so" --op dot --variant honest -o "$SCRATCH/$1" --seed "$2"; }
dot a 18446744073709551615 && dot b 18446744073709551615 && dot c 2
[ "$(jq .results a/results.json)" = "$(jq .results b/results.json)" ] || fail "one seed, two results"
[ "$(jq .results a/results.json)" != "$(jq .results c/results.json)" ] || fail "two seeds, one result"
holds '.environment.seed == "18446744073709551615" and .environment.plugins[0].name == "wrong_values.so"' a/results.json
lacks a/results.json "$SCRATCH"
lacks a/results.json "$BUILD"

# A terminal gets one line that is redrawn; anything else gets plain lines.
lacks stderr $'\r'
TERM=xterm script -qec "kernproof check --backend emu --op tokens_encode" typescript >/dev/null </dev/null
has typescript $'\r####'
