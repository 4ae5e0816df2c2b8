#!/usr/bin/env bash
# scripts/figures, in a project of its own: what it writes, and that it sees stale tables.
# shellcheck source=tests/report/support.sh
. "$(dirname "$0")/support.sh"
needs_gnuplot

mkdir scripts results docs plots
cp -r "$SOURCE/scripts/figures" "$SOURCE/scripts/lib" scripts/
printf '# A comment\nh100\talpha\tunit n=4194304 degree=8 dtype=f32\tA peer\t375\n' >results/peers.tsv
printf '# A comment\nalpha degree=8\n\nalpha unit n=2^18 dtype=f16\n' >plots/headline.txt
for page in README.md docs/times.md docs/performance.md; do
    printf 'Before\n<!-- figures: begin -->\nstale\n<!-- figures: end -->\nAfter\n' >$page
done
export KERNPROOF=$BUILD/kernproof

exits 2 scripts/figures
has stderr results/h100.json
synthetic standard >results/h100.json
exits 1 scripts/figures --check
has README.md stale

exits 0 scripts/figures
exits 0 scripts/figures --check
for page in README.md docs/times.md docs/performance.md; do
    [ "$(sed -n '1p;$p' $page)" = $'Before\nAfter' ] || fail "the text of $page has changed"
    lacks $page stale
done
# shellcheck disable=SC2016
has README.md '| alpha | `unit n=2^22 degree=8` | staged | **187.5 µs** | 2687 µs | 14.3× | 89% |'
has README.md '**5.9 µs**'
has docs/performance.md '| H100 | A peer | 375 | 187.5 | 2× |'
has docs/times.md '| 674.1 µs | **95.3 µs** | fail | 87.7 µs (wrong) | 7.08× |'
shows "//*[local-name() = 'text'][. = '187.5 µs against 2687 µs: 14.3×']" plots/headline.svg

# A peer's time stands only beside ours from the same GPU, and may be for a sum of cases.
printf 'h200\talpha\tn=4194304 degree=8 dtype=f32 + n=4194304 degree=8 dtype=f32\tAnother\t750\n' >>results/peers.tsv
exits 2 scripts/figures
has stderr 'matches 0 cases, not one, in h200.json'

synthetic 'standard | on_other_gpu' >results/h200.json
exits 1 scripts/figures --check
exits 0 scripts/figures
has README.md '| 1.2e-7 | 187.5 µs |'
has docs/performance.md '| H100 | A peer | 375 | 187.5 | 2× |'
has docs/performance.md '| H200 | Another | 750 | 187.5 | 4× |'

# A fault leaves every page as it was.
cp README.md README.before
echo 'alpha degree=9' >>plots/headline.txt
exits 2 scripts/figures
has stderr '"alpha degree=9" matches no case'
echo alpha >plots/headline.txt
printf 'h100\talpha\tn=4194304 degree=8\tA peer\t1\n' >>results/peers.tsv
exits 2 scripts/figures
has stderr 'matches 3 cases, not one'
sed -i '/figures: end/d' docs/performance.md
exits 2 scripts/figures
has stderr 'docs/performance.md needs'
cmp README.md README.before
