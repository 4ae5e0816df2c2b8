# Faults that a sample, a blunt bound, a default knob or a small size would hide, on $BACKEND.
# Sourced by test_hidden_faults.sh and gpu_hidden_faults.sh.
# shellcheck shell=bash

parabola() { kernproof "$1" --backend "$BACKEND" --plugin "$PLUGINS/large_output.so" --op parabola "${@:2}"; }
lone() { kernproof run --backend "$BACKEND" --plugin "$PLUGINS/large_output.so" --op lone_parabola "$@"; }
verdict() { row "$1" ".verdict == \"$2\""; }

# Outside the sample: variants that share a wrong element, and others that differ within the bounds.
exits 1 parabola run --case large --set dtype=f32,bf16 --variant '?_twin,factored,honest,one_off,speckled,zero_tile'
for variant in a_twin b_twin; do
    row $variant '.verdict == "fail" and .failure.element == "y[101,16]"'
done
row one_off '.verdict == "fail" and .failure.element == "y[77,33]"'
verdict speckled fail
fails zero_tile "where it differs from another variant"
verdict factored pass
row honest '.verdict == "pass" and .error.compared < 1100 and .error.peers > 0'
has stdout "% sampled, the rest compared with"
has kernproof-out/report.html "% sampled, the rest compared with"

# The other variants need not be selected, and one of them that crashes costs nothing.
for command in run check; do
    exits 1 parabola $command --case large --variant b_twin
    holds '[.results[] | [.variant, .verdict]] == [["b_twin", "fail"]]'
done
exits 1 bash -c "$(sed -n 's/^  replay: //p' stdout)"
exits 0 parabola run --case large --variant honest
exits 1 parabola run --case large --variant b_twin --sanitizer

# With no other variant, the row says how little was seen, and --exhaustive sees the rest.
exits 0 lone --case large
row one_zero '.error.compared == 1024 and .error.peers == 0'
has stdout "(1.6% sampled)"
has kernproof-out/report.html "1.6% sampled"
exits 1 lone --case large --exhaustive
row one_zero '.error.compared == 65536 and .error.wrong == 1 and .failure.element == "y[101,16]"'
has stderr "65536] elements of y, by the reference of lone_parabola"
exits 1 parabola run --case large --exhaustive --variant honest,zero_tile
row honest '.verdict == "pass" and .error.compared == 65536'
row zero_tile '.error.wrong == 64'

# Bounds that would pass a gross error are named.
exits 0 parabola run --case small --variant honest --set 'blunt=*'
holds '[.results[].error | .weak and (.weakness | length > 0)] == [false, true, true, true, true]'
has stdout "zeros would pass in y[5,:]"
has stdout "zeros would pass in y[:,2]"
has stdout "a gain of 11% would pass in y"
has kernproof-out/report.html "zeros would pass in y[5,:]"
exits 0 parabola run --case large --variant honest --set blunt=level --set n=2048 --set width=16 --set cost_ns=1e4
has stdout "zeros would pass in y[192..254]"

# Knob settings meet the edge cases: in `check`, and before a tuned row may be picked.
exits 1 parabola check --variant 'tuned_*' --case small,odd
holds '[.results[] | select(.verdict == "fail") | [.variant, .case, .knobs.block]] == [["tuned_tail", "odd", 256]]'
exits 0 parabola check --variant tuned_tail --case odd --knob block=32
exits 1 parabola run --case large --variant 'tuned_*' --tune
row tuned_tail '.verdict == "fail" and .knobs.block == 256 and (.reason | contains("edge case odd")) and (.time | not)'
row tuned_well '.verdict == "pass" and .edge_cases'
replay=$(sed -n 's/^  replay: //p' stdout)
if [ "$BACKEND" = cuda ]; then
    exits 0 kernproof pick kernproof-out/results.json
    has stdout tuned_well
    exits 1 parabola run --case large --variant tuned_tail --knob block=256
    exits 0 parabola run --case large --variant tuned_well,untuned_tail
    holds '[.results[] | [.verdict, .edge_cases]] == [["pass", true], ["pass", false]]'
    has stdout "pick will not take it: in the edge case odd"
fi
exits 1 bash -c "$replay"

# A grid's y extent ends at 65,535.
exits 1 parabola check --variant rows_in_y --suite smoke
holds '[.results[] | [.case, .verdict]] == [["small", "pass"], ["odd", "pass"], ["many_rows", "fail"]]'
row rows_in_y '.verdict == "pass" or (.params.n > 65535 and .params.width <= 32)'

# A plugin that was not checked does not pass.
both=(check --backend "$BACKEND" --plugin "$PLUGINS/large_output.so" --plugin "$PLUGINS/wrong_values.so" --case small)
refused "wrong_values.so was checked: every row of it was skipped, the first since it needs sm_990" \
    "${both[@]}" --op parabola,dot --variant future_gpu,factored
exits 0 kernproof "${both[@]}" --op parabola,dot --variant future_gpu,factored --allow-skipped
exits 0 kernproof "${both[@]}" --op parabola,dot --variant future_gpu,factored --shard 1/1
lacks stderr warning
exits 0 kernproof "${both[@]}" --op parabola --variant factored
has stderr "warning: nothing of $PLUGINS/wrong_values.so is selected"
lacks stderr "large_output.so is selected"

# The smallest size is one that the variant takes, with the same failure, and is found in silence.
exits 1 parabola run --case small --variant noisy --set n=480 --set width=1
row noisy '.failure.smallest == "n=72 width=1"'
lacks stderr "too few rows"

# A generator's exact bits reach the kernel.
exits 1 kernproof check --backend "$BACKEND" --plugin "$PLUGINS/signalling_nan.so" --variant quiet_only --case small,special
holds '[.results[] | [.case, .verdict]] == [["small", "pass"], ["special", "fail"]]'
