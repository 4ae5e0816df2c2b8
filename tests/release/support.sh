# Sourced by the tests that hold this build to what was released. It unpacks that commit from git
# history into the folder `release`.
# shellcheck shell=bash source=tests/support/cli.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/cli.sh"

RELEASE=982da24aef5e46506aaa4f0c0c9b88d96734ca9a

git -C "$SOURCE" cat-file -e "$RELEASE^{commit}" 2>/dev/null ||
    skip "commit ${RELEASE:0:7} is not in this checkout: a shallow clone, or an archive"
mkdir release
git -C "$SOURCE" archive "$RELEASE" | tar -x -C release
