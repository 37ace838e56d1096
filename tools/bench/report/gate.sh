#!/bin/sh
# Counts how often "compare --fail-over 5%" fails an unchanged OpenCL program, and one whose kernel does 20% more work.
# Usage: gate.sh TRACEDECK [TRIALS]
set -eu
tracedeck=$1 trials=${2:-20}
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
export XDG_CONFIG_HOME="$dir" XDG_DATA_HOME="$dir" XDG_STATE_HOME="$dir" XDG_CACHE_HOME="$dir"
${CC:-cc} -O2 -o "$dir/faults" testdata/findings/faults.c -lOpenCL

record() { "$tracedeck" record --repeat "$runs" -o "$dir/$1.tdk" -- "$dir/faults" work "$2" 2>"$dir/log" || { cat "$dir/log" >&2; exit 2; }; }
# Prints the exit status.
gate() { "$tracedeck" compare "$dir/base.tdk" "$dir/$1.tdk" --fail-over 5% >/dev/null 2>&1 && echo 0 || echo $?; }
tally() {
    for status in 0 1 2; do
        printf ' %s exit %s' "$(printf %s "$1" | tr -cd "$status" | wc -c)" "$status"
    done
}

for runs in 1 5; do
    unchanged='' slower=''
    for _ in $(seq "$trials"); do
        record same 200
        record base 200
        record slow 240
        unchanged=$unchanged$(gate same) slower=$slower$(gate slow)
    done
    echo "--fail-over 5% with --repeat $runs, $trials trials"
    echo "  unchanged:$(tally "$unchanged")"
    echo "  20% more work:$(tally "$slower")"
done
