#!/usr/bin/env bash
# The man page and the completion know every command and option.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

exits 0 groff -man -ww -Tascii -P-cbou -rLL=400n "$BUILD/kernproof.1"
[ ! -s stderr ] || fail "groff warns"
mv stdout page
# shellcheck source=/dev/null
. "$BUILD/kernproof.bash"

# offers WORDS TYPED...: the last of them is being typed.
offers() {
    COMP_WORDS=(kernproof "${@:2}") COMP_CWORD=$(($# - 1)) COMPREPLY=()
    _kernproof || true
    [ "${COMPREPLY[*]}" = "$1" ] || fail "kernproof ${*:2} offers \"${COMPREPLY[*]}\""
}
offers 'check compare' c
offers 'smoke standard' run --suite s
offers 'tokens_decode tokens_encode' check --op tokens_
offers tokens_encode verify tokens_e
offers '' run --plugin ''
offers '' verify tokens_encode --in values = t
offers emu run --backend = e
offers 'cold warm' run --cache =
offers 'variant operation' new ''
offers tokens_encode new variant tokens_e
offers report help re
offers --version --v

for command in $(kernproof --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
    kernproof "$command" --help >usage
    has page "$(sed -n '1s/^Usage: kernproof //p' usage)"
    mapfile -t options < <(grep -oP '^  (-., )?\K--[a-z-]+' usage)
    for option in "${options[@]}"; do
        has page "$option"
        COMP_WORDS=(kernproof "$command" --) COMP_CWORD=2
        _kernproof
        [[ " ${COMPREPLY[*]} " == *" $option "* ]] || fail "$command $option is not completed"
    done
done
refused "man or bash" run --help=pdf
