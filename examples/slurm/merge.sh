#!/usr/bin/env bash
# The job that follows the array that submit queues: merge.sh DIR PROGRAM [BASELINE [GATE OPTIONS]]
set -u
shopt -s nullglob
folder=$1 program=$2 baseline=${3:-}

shards=("$folder"/shard-*/results.json)
if [ ${#shards[@]} = 0 ]; then
    echo "no shard left results: see $folder/shard-1.log" >&2
    exit 2
fi
"$program" merge -o "$folder/results.json" -- "${shards[@]}"
code=$?
if [ "$code" -le 1 ] && [ -n "$baseline" ]; then
    "$program" compare --markdown "$folder/gate.md" --junit "$folder/gate.xml" "${@:4}" \
        -- "$baseline" "$folder/results.json" || code=$?
fi
exit "$code"
