#!/usr/bin/env bash
# cmake/KernproofGate.cmake, in a user's project.
# shellcheck source=tests/support/cli.sh
source "$(dirname "$0")/../support/cli.sh"

mkdir "my project" && cd "my project"
cat >CMakeLists.txt <<'EOF'
cmake_minimum_required(VERSION 3.22)
project(mine NONE)
enable_testing()
include(${KERNPROOF}/cmake/KernproofGate.cmake)
add_library(drift MODULE IMPORTED)
set_target_properties(drift PROPERTIES IMPORTED_LOCATION ${PLUGIN})
kernproof_add_gate(mine PLUGIN drift BASELINE base.json BACKEND emu THRESHOLD 0 ARGS --op "dri*")
add_subdirectory(more)
EOF
mkdir more
for i in 1 2 3 4; do echo "kernproof_add_gate(gpu$i PLUGIN k.cu BACKEND cuda)"; done >more/CMakeLists.txt
configure() { exits 0 cmake -G Ninja -B "$@" -DKERNPROOF="$SOURCE" -DPLUGIN="$PLUGINS/gate_drift.so"; }

configure build
exits 8 ctest --test-dir build -R mine.gate --output-on-failure
has stdout "cannot read"
exits 0 cmake --build build --target mine_baseline
exits 0 ctest --test-dir build -R mine
has stdout "0 tests failed out of 2"
touch drifts
exits 8 ctest --test-dir build -R mine --output-on-failure
has stdout "3 less accurate"
has stdout "1 tests failed out of 2"

# A stand-in for the program fails if its GPU is already taken.
cat >holds <<'EOF'
#!/usr/bin/env bash
device=${*: -1}
mkdir "taken-$device" && echo "$device" >>used && sleep 0.3 && rmdir "taken-$device"
EOF
chmod +x holds
CUDA_VISIBLE_DEVICES=5,7 configure two -DKERNPROOF_PROGRAM="$PWD/holds"
exits 0 ctest --test-dir two -j4 -L gpu
[ "$(sort -u more/used | xargs)" = "0 1" ] || fail "both GPUs were not used"
rm more/used
configure two -DKERNPROOF_GPUS=3
exits 0 ctest --test-dir two -j4 -L gpu
[ "$(xargs <more/used)" = "3 3 3 3" ] || fail "KERNPROOF_GPUS was not followed"

echo "kernproof_add_gate(bad BASELINE base.json)" >more/CMakeLists.txt
exits 1 cmake build
has stderr "takes PLUGIN"
