# Installs without root, for setup.sh. The distribution's packages are unpacked into
# build/packages/root, and links fill in the rest of /usr, so that the tree looks as the system
# would had they been installed. Compilers take it as their sysroot.
#
# GPUs are mostly in clusters, where users have neither root nor, often, cJSON or a recent CMake.
# apt and dpkg can fetch and unpack for such a user, but no tool of theirs makes the result usable.
# shellcheck shell=bash

OVERLAY=$PACKAGES/root

# The system's sources and keys, with lists and downloads of our own.
private_apt() {
    apt-get -qq -o Dir::State::Lists="$PACKAGES/lists" -o Dir::Cache="$PACKAGES/cache" \
        -o Debug::NoLocking=true -c "$PACKAGES/apt.conf" "$@"
}

download_packages() {
    mkdir -p "$PACKAGES/lists/partial" "$PACKAGES/cache/archives/partial" || return
    # The system's hooks write to its own folders.
    printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success >"$PACKAGES/apt.conf"
    private_apt update || true
    private_apt install -y --download-only --no-install-recommends "$@"
}

extract_packages() {
    local folder archive
    for folder in bin sbin lib lib64; do
        mkdir -p "$OVERLAY/usr/$folder" && ln -s "usr/$folder" "$OVERLAY/$folder" || return
    done
    for archive in "$PACKAGES"/cache/archives/*.deb; do
        # A newer C library cannot run under the system's loader.
        [[ ${archive##*/} =~ ^libc(6|-bin)_ ]] && continue
        dpkg-deb --fsys-tarfile "$archive" | tar -x --keep-directory-symlink -C "$OVERLAY" || return
    done
}

# link_rest FOLDER: links each entry of a system folder that the overlay lacks.
link_rest() {
    local entry absent=()
    for entry in "$1"/*; do
        if [ -L "$OVERLAY$entry" ]; then
            continue
        elif [ -d "$OVERLAY$entry" ]; then
            link_rest "$entry"
        elif [ -e "$entry" ] && [ ! -e "$OVERLAY$entry" ]; then
            absent+=("$entry")
        fi
    done
    [ ${#absent[@]} = 0 ] || ln -s "${absent[@]}" "$OVERLAY$1"
}

# A package's absolute link may mean a file that only the overlay has.
redirect_links() {
    local link target
    while IFS= read -r -d '' link; do
        target=$OVERLAY$(readlink "$link")
        [ ! -e "$target" ] || ln -sfn "$target" "$link"
    done < <(find "$OVERLAY" -type l -lname '/*' -print0)
}

library_folder() { dirname "$(compgen -G "$OVERLAY/usr/lib/*/libc.so.6" | tail -n 1)"; }

# wrap NAME PROGRAM [ARGUMENT]...: a command that works without this script's environment. It also
# stands in for the links, such as cc and gnuplot, that packages make as they are installed.
wrap() {
    local program=$OVERLAY/usr/bin/$2
    [ -x "$program" ] || return 0
    {
        echo '#!/bin/bash'
        # shellcheck disable=SC2016
        printf 'export LD_LIBRARY_PATH=%q${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\n' "$(library_folder)"
        # shellcheck disable=SC2016
        printf 'export PATH=$PATH:%q\nexec' "$OVERLAY/usr/bin"
        printf ' %q' "$program" "${@:3}"
        echo ' "$@"'
    } >"$PACKAGES/bin/$1"
    chmod +x "$PACKAGES/bin/$1"
}

write_wrappers() {
    local program
    # Without canonical prefixes, even the system's compiler looks for its parts in the overlay.
    local compiler=(-no-canonical-prefixes "--sysroot=$OVERLAY"
        -Xlinker --disable-new-dtags -Xlinker "-rpath=$(library_folder)")
    for program in "$@"; do
        wrap "${program##*/}" "${program##*/}"
    done
    for program in cc gcc; do wrap "$program" gcc "${compiler[@]}"; done
    for program in c++ g++; do wrap "$program" g++ "${compiler[@]}"; done
    wrap gnuplot gnuplot-nox
    wrap perl perl # its modules may need unpacked libraries
}

unpack_packages() {
    local programs
    download_packages "$@" || return
    # Always from nothing: tar must not write through the links that lead to the system's folders.
    rm -rf "$OVERLAY" "${PACKAGES:?}/bin" "$PACKAGES/complete"
    mkdir -p "$PACKAGES/bin" && extract_packages || return
    redirect_links
    programs=("$OVERLAY"/usr/bin/*)
    link_rest /usr && write_wrappers "${programs[@]}" && touch "$PACKAGES/complete" && use_unpacked
}

# prepend VARIABLE FOLDER: puts a folder that exists on a search path, once.
prepend() {
    [ ! -d "$2" ] || [[ :${!1:-}: == *":$2:"* ]] || export "$1=$2${!1:+:${!1}}"
}

use_unpacked() {
    local folder
    [ -e "$PACKAGES/complete" ] || return 0
    prepend PATH "$PACKAGES/bin"
    prepend CMAKE_PREFIX_PATH "$OVERLAY/usr"
    prepend CMAKE_LIBRARY_PATH "$(library_folder)"
    for folder in "$OVERLAY"/usr/{share/perl5,share/perl/*,lib/*/perl5/*,lib/*/perl/*}; do
        prepend PERL5LIB "$folder"
    done
    [ ! -e "$PACKAGES/bin/git" ] ||
        export GIT_EXEC_PATH=$OVERLAY/usr/lib/git-core GIT_TEMPLATE_DIR=$OVERLAY/usr/share/git-core/templates
}
