#!/usr/bin/env bash
# Every relative link in the manual leads to a file, and the README leads to every page.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

# shellcheck disable=SC2016
for page in "$SOURCE"/README.md "$SOURCE"/docs/*.md "$SOURCE"/docs/*/*.md; do
    while read -r link; do
        [ -e "$(dirname "$page")/$link" ] || fail "$page links to $link"
    done < <(sed '/^`\{3\}/,/^`\{3\}/d' "$page" | grep -oE '\]\([^):#]+[)#]' | sed 's/^..//; s/.$//')
    [[ $page == */README.md ]] || has "$SOURCE/README.md" "(${page#"$SOURCE"/})"
done
