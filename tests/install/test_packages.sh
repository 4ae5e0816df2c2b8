#!/usr/bin/env bash
# Installs from a git URL and from the .tar.gz. Both work elsewhere, with source and build gone.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
TOKENS="007f c080"
unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE

cached() { sed -n "s/^$1:[A-Z]*=//p" "$BUILD/CMakeCache.txt"; }

mkdir origin
tar -C "$SOURCE" -c --exclude=./build --exclude='./.*' --exclude=./kernproof-out . | tar -C origin -x
git -C origin init -q -b main
git -C origin add -A
git -C origin -c user.name=test -c user.email=test@example.invalid commit -q -m snapshot
commit=$(git -C origin rev-parse --short=12 HEAD)
cp -r "$SOURCE/tests/install/caller" "$SOURCE/examples/rowsum/rowsum.cu" .
mv rowsum.cu caller

exits 0 cmake -S caller -B fetched -G Ninja -DURL="file://$PWD/origin" -DKP_FAMILIES=tokens \
    -DKP_CUDA="$(cached KP_CUDA)"
exits 0 cmake --build fetched --parallel 2
exits 0 fetched/caller
has stdout "$TOKENS"
exits 0 cmake --install fetched --prefix "$PWD/installed"

# The project's own CPack settings, on the fetched build: that one can be removed.
exits 0 cpack --config "$BUILD/CPackConfig.cmake" -B packed \
    -D "CPACK_INSTALL_CMAKE_PROJECTS=$PWD/fetched/_deps/kernproof-build;kernproof;ALL;/"
mkdir unpacked
tar -xzf packed/kernproof-*.tar.gz -C unpacked --strip-components=1
rm -rf origin fetched packed
mv installed moved

for prefix in "$PWD/moved" "$PWD/unpacked"; do
    rm -rf found "$XDG_CACHE_HOME"
    program=$prefix/bin/kernproof
    exits 0 "$program" --version
    has stdout "$(cached CMAKE_PROJECT_VERSION) (commit $commit"
    exits 0 "$program" run --suite smoke
    row vector '.verdict == "pass"'
    [ -s kernproof-out/report.html ] || fail "no report"

    exits 0 "$program" new variant tokens_encode "in_${prefix##*/}"
    exits 0 "$program" run --suite smoke --backend emu --plugin "in_${prefix##*/}.cu"
    row "in_${prefix##*/}" '.verdict == "pass"'

    if "$program" --version | grep -q nvcc; then
        exits 0 "$program" run --backend ptx --op tokens_encode --plugin "in_${prefix##*/}.cu"
        row "in_${prefix##*/}" '.verdict == "pass"'
        row vector '.verdict == "pass"'
    fi

    exits 0 cmake -S caller -B found -G Ninja -DCMAKE_PREFIX_PATH="$prefix"
    exits 0 cmake --build found
    exits 0 found/caller
    has stdout "kernproof $(cached CMAKE_PROJECT_VERSION): $TOKENS"
    exits 0 ctest --test-dir found --no-tests=error

    read -ra flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs kernproof)
    exits 0 cc caller/caller.c "${flags[@]}" -Wl,-rpath,"$prefix/lib" -o by-hand
    exits 0 ./by-hand
    has stdout "$TOKENS"
done
