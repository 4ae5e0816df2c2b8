#!/usr/bin/env bash
# A signal leaves no partial file: in a write to a file system without O_TMPFILE, such as NFS, or in a compile.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

cc -shared -fPIC -x c - -o nfs.so <<'END'
#include <errno.h>
#include <linux/fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int open(const char *path, int flags, int mode)
{
    errno = EOPNOTSUPP;
    return (flags & O_TMPFILE) == O_TMPFILE ? -1 : syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

int fsync(int file)
{
    if (getenv("STALL")) {
        close(open("stalled", O_CREAT | O_WRONLY, 0666));
        sleep(120);
    }
    return 0;
}
END
# shellcheck disable=SC2016
IN_GROUP=(perl -e 'setpgrp; $SIG{$_} = "DEFAULT" for qw(INT TERM HUP); exec @ARGV')
EVAL=("${IN_GROUP[@]}" env LD_PRELOAD="$PWD/nfs.so" ASAN_OPTIONS=verify_asan_link_order=0
    kernproof eval tokens_encode --backend emu --set n=100 --out tokens=out/tokens.npy)

# soon COMMAND...: it succeeds within a minute.
soon() {
    for _ in $(seq 1200); do
        if "$@"; then return; fi
        sleep 0.05
    done
    fail "never true: $*"
}
has_partial_file() { compgen -G 'out/*.part' >/dev/null; }
has_none() { ! has_partial_file; }

# interrupt VARIANT SIGNAL group|parent
interrupt() {
    rm -f stalled
    echo earlier >out/tokens.npy
    STALL=1 "${EVAL[@]}" --variant "$1" >stdout 2>stderr &
    local run=$! code=0
    soon test -e stalled
    has_partial_file || fail "the file had no name"
    if [ "$3" = group ]; then kill "-$2" -- "-$run"; else kill "-$2" "$run"; fi
    wait "$run" || code=$?
    [ $code = $((128 + $(kill -l "$2"))) ] || fail "exit code $code after SIG$2"
    soon has_none
    has out/tokens.npy earlier
}

mkdir out
# The program writes the reference's output itself, and its worker writes a variant's.
for variant in reference naive; do
    for signal in INT TERM HUP; do
        interrupt $variant $signal group
        interrupt $variant $signal parent
    done
    exits 0 "${EVAL[@]}" --variant $variant
    has out/tokens.npy NUMPY
    has_none || fail "a finished write left a partial file"
done
interrupt naive KILL parent

cat >slow-c++ <<'END'
#!/bin/sh
case "$*" in *.part*) ;; *) exec c++ "$@" ;; esac
while [ "$1" != -o ]; do shift; done
touch "$2" compiling
exec sleep 120
END
chmod +x slow-c++
CXX=$PWD/slow-c++ "${IN_GROUP[@]}" kernproof check --backend emu --op rowsum \
    --plugin "$SOURCE/examples/rowsum/rowsum.cu" >stdout 2>stderr &
run=$!
soon test -e compiling
[ -n "$(find cache -name '*.part')" ] || fail "the compiler had written nothing"
kill -INT -- "-$run"
wait "$run" && fail "the run went on"
[ -z "$(find cache -name '*.part*')" ] || fail "an interrupted compile left a partial file"
