#!/usr/bin/env bash
# examples/ci/gate, on a small project's history.
# shellcheck source=tests/support/cli.sh
source "$(dirname "$0")/../support/cli.sh"

export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 PLUGINS
# shellcheck disable=SC2016
export GATE_BUILD='cp "$PLUGINS/gate_drift.so" mine.so'
commit() { git -c user.name=Test -c user.email=test@example.org commit -q --allow-empty "$@"; }
gate() { exits "$1" "$SOURCE/examples/ci/gate" "$2" check --backend emu --plugin mine.so --op drift; }

git init -q -b trunk
commit -m Start
start=$(git rev-parse HEAD)
# The target moves on, and has the same fault as the change: only the merge base shows it.
touch drifts && git add drifts && commit -m "Move on"
git checkout -q -b change "$start"
commit -m "Change nothing"
gate 0 trunk
has gate-out/summary.md "No regression in 8 rows"
holds ".environment.commit == \"$start\"" gate-out/base/results.json

touch drifts && git add drifts && commit -m "Lose accuracy"
gate 1 trunk
has gate-out/summary.md "4 regressions"
has gate-out/junit.xml 'failures="4"'

# shellcheck disable=SC2016
commit -m "Try a trailer" -m 'Kernproof-Accept: $(touch ran) --allow-missing'
gate 1 trunk
[ ! -e ran ] || fail "a trailer was run"
commit -m "Accept it" -m "Kernproof-Accept: drift/moody"
gate 0 trunk
has gate-out/summary.md "(4 accepted)"

GATE_BUILD=false gate 2 trunk
has stderr "the merge base does not build"
[ ! -e gate-out/summary.md ] || fail "an earlier summary was left"
gate 2 absent

# Each tree gets its own commit of a submodule: from our checkout, or else from its origin.
export GIT_ALLOW_PROTOCOL=file
git init -q -b trunk origin
(cd origin && echo old >version && git add version && commit -m Old)
git submodule --quiet add "$PWD/origin" 'third party/lib'
commit -m "Add a submodule"
git branch with-submodule
(cd 'third party/lib' && echo new >version && commit -am New)
commit -am "Update the submodule"
export VERSIONS=$PWD/versions
reads="$GATE_BUILD; cat 'third party/lib/version' >>\"\$VERSIONS\""
mv origin unreachable
GATE_BUILD=$reads gate 0 with-submodule
git rm -q 'third party/lib' && commit -m "Drop the submodule"
gate 2 with-submodule
has stderr "submodules cannot be checked out"
mv unreachable origin
GATE_BUILD="$reads || true" gate 0 with-submodule
[ "$(xargs <versions)" = "old new old" ] || fail "the builds saw: $(xargs <versions)"

# The change that adds the plugin is checked, though not compared.
cp "$PLUGINS/gate_drift.so" added.so
adds() { exits "$1" "$SOURCE/examples/ci/gate" HEAD check --backend emu --op drift "${@:2}"; }
adds 0 --plugin added.so
has stderr "added.so is not in the merge base"
has gate-out/summary.md "nothing was compared"
has gate-out/junit.xml 'tests="8"'
rm drifts && touch breaks-next
adds 1 --plugin=added.so
adds 2 --plugin nowhere.so

[ "$(git worktree list | wc -l)" = 1 ] || fail "a work tree was left"
