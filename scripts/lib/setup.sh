# Sourced by the scripts: finds what is missing from scripts/packages, and installs it.
# Everything that it prints goes to stderr.
# shellcheck shell=bash

set -euo pipefail
SOURCE=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../.." && pwd)
PACKAGES=$SOURCE/build/packages
JOBS=${CMAKE_BUILD_PARALLEL_LEVEL:-$(env -u OMP_NUM_THREADS nproc)}
export JOBS

say() { echo "kernproof: $*" >&2; }

# Exit code 3 is the program's own for "this machine cannot do it".
give_up() {
    say "$@"
    exit 3
}

# shellcheck source=scripts/lib/unpack.sh
. "$SOURCE/scripts/lib/unpack.sh"

is_present() {
    case $1 in
    command) type -P "$2" ;;
    header) "${CC:-cc}" -E -x c - <<<"#if !__has_include(<$2>)"$'\n#error\n#endif' ;;
    perl) perl "-M$2" -e1 ;;
    python) python3 -c "import $2" ;;
    python-header) python3 -c "import sysconfig; open(sysconfig.get_path('include') + '/$2')" ;;
    clang) clang -E -x c - <<<"#include <$2>" ;;
    runtime) [[ $(clang -print-file-name="libclang_rt.$2-$(uname -m).a") == /* ]] ;;
    library) [[ $("${CC:-cc}" -print-file-name="$2") == /* ]] ;;
    *) false ;;
    esac >/dev/null 2>&1
}

# missing PURPOSE...: the packages that are not there, one a line.
missing() {
    local purpose package kind name
    while read -r purpose package kind name; do
        if [[ " $* " == *" $purpose "* ]] && ! is_present "$kind" "$name"; then
            echo "$package"
        fi
    done <"$SOURCE/scripts/packages"
}

can_sudo() {
    type -P sudo >/dev/null || return
    # sudo asks for a password on the terminal, so it can only where someone is watching one.
    sudo -n true 2>/dev/null || { [ -t 2 ] && sudo -v; }
}

# How packages can be had here: root, sudo, unpack or none.
install_method() {
    if [ "${KP_SETUP:-}" = none ] || ! type -P apt-get >/dev/null; then
        echo none
    elif [ "${KP_SETUP:-}" = unpack ]; then
        echo unpack
    elif [ "$(id -u)" = 0 ]; then
        echo root
    elif can_sudo; then
        echo sudo
    else
        echo unpack
    fi
}

install_packages() {
    local method apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
    say "missing: $*"
    method=$(install_method)
    case $method in
    none) return 1 ;;
    unpack)
        say "unpacking under build/packages, which changes nothing else on this system"
        unpack_packages "$@"
        return
        ;;
    sudo) apt=(sudo "${apt[@]}") ;;
    esac
    say "installing with apt-get ($method)"
    # One source that cannot be reached fails the update, though the others may be enough.
    "${apt[@]}" update || true
    "${apt[@]}" install -y --no-install-recommends "$@"
} </dev/null >&2

# provide PURPOSE...: succeeds if nothing is missing in the end. STILL_MISSING says what is.
provide() {
    local packages
    use_unpacked
    mapfile -t packages < <(missing "$@")
    if [ ${#packages[@]} -gt 0 ] && install_packages "${packages[@]}"; then
        mapfile -t packages < <(missing "$@")
    fi
    STILL_MISSING=${packages[*]}
    [ -z "$STILL_MISSING" ]
}

require() {
    case ${KP_SETUP:-} in
    "" | unpack | none) ;;
    *) say "KP_SETUP is \"$KP_SETUP\": it takes unpack or none" && exit 2 ;;
    esac
    provide "$@" ||
        give_up "install these Debian packages, or your system's like them, and try again: $STILL_MISSING"
}

# For what can be done without. One failure is remembered, so that later runs do not wait for it.
prefer() {
    local failed=$PACKAGES/without-$1
    [ -e "$failed" ] || provide "$1" || {
        say "going on without $STILL_MISSING"
        mkdir -p "$PACKAGES" && touch "$failed"
    }
}

# Scripts that start together, such as the shards of a run, set up and build one at a time.
lock_build() {
    mkdir -p "$SOURCE/build" 2>/dev/null || true
    [ -w "$SOURCE/build" ] || give_up "cannot write to $SOURCE/build"
    exec 9<"$SOURCE/build"
    if type -P flock >/dev/null; then flock 9; fi
}

unlock_build() { exec 9<&-; }

# configure PRESET [CMAKE OPTION]...: sets BUILD to the preset's build tree.
configure() {
    local generator
    BUILD=$SOURCE/build
    [ "$1" = default ] || BUILD+=/$1
    # A tree that was first configured by hand keeps its generator.
    generator=$(sed -n 's/^CMAKE_GENERATOR:INTERNAL=//p' "$BUILD/CMakeCache.txt" 2>/dev/null) || true
    cmake -S "$SOURCE" --preset "$1" -G "${generator:-Ninja}" "${@:2}" >&2
}
