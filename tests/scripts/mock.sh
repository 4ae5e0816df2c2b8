# A small project that has the real scripts, on a machine whose package tools are mocks. It needs
# widget to run and tester to test, and likes to have plotter.
# shellcheck shell=bash

export MOCKS=$SCRATCH/mocks CALLS=$SCRATCH/calls ARCHIVE=$SCRATCH/archive
PROJECT="$SCRATCH/a project"
unset KP_SETUP

# mock NAME BODY
mock() {
    # shellcheck disable=SC2016
    printf '#!/bin/bash\necho "%s $*" >>"$CALLS"\n%s\n' "$1" "$2" >"$MOCKS/$1"
    chmod +x "$MOCKS/$1"
}

# Every command of the system but those that install.
mkdir "$SCRATCH/system"
ln -s /usr/bin/* "$SCRATCH/system"
rm -f "$SCRATCH"/system/{apt-get,sudo}
MOCK_PATH=$MOCKS:$(tr : '\n' <<<"$PATH" | grep '/build/packages/bin$' || true):$SCRATCH/system

# new_machine UID
new_machine() {
    rm -rf "$MOCKS" "$PROJECT"
    mkdir -p "$MOCKS" "$PROJECT"
    : >"$CALLS"
    cp -r "$SOURCE/scripts" "$SOURCE/CMakePresets.json" "$PROJECT"
    printf '%s\n' 'run widget command widget' 'plots plotter command plotter' \
        'test tester command tester' >"$PROJECT/scripts/packages"
    cat >"$PROJECT/CMakeLists.txt" <<'END'
cmake_minimum_required(VERSION 3.22)
project(mock NONE)
add_custom_target(kernproof COMMAND cp ${PROJECT_SOURCE_DIR}/program kernproof VERBATIM)
add_custom_target(extra ALL COMMAND touch extra-built)
if(KP_TESTS)
    enable_testing()
    add_test(NAME good COMMAND true)
    add_test(NAME bad COMMAND false)
endif()
END
    cat >"$PROJECT/program" <<'END'
#!/bin/bash
printf '[%s]' "$PWD" "$@"
exit "${PROGRAM_EXIT:-0}"
END
    chmod +x "$PROJECT/program"
    mock id "echo $1"
    mock apt-get "exec bash '$SOURCE/tests/scripts/apt-get.sh' \"\$@\""
}

script() { PATH=$MOCK_PATH "$PROJECT/scripts/$1" "${@:2}"; }
