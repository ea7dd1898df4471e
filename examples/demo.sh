#!/bin/sh
# Usage: demo.sh FOLDER
#
# Plays demo.yaml in a private daemon, and leaves a picture of each second in FOLDER.
set -eu
pictures=${1:?usage: demo.sh FOLDER}
private=$(mktemp -d)
export SIMD_SOCKET="$private/control.sock"

simd --no-state 2>"$private/log" &
daemon=$!
trap 'kill $daemon 2>/dev/null; wait; rm -r "$private"' EXIT
trap 'exit 1' HUP INT TERM
until simctl ls >/dev/null 2>&1; do
    kill -0 $daemon 2>/dev/null || { cat "$private/log" >&2; exit 1; }
    sleep 0.05
done

mkdir -p "$pictures"
simctl load "$(dirname "$0")/demo.yaml" --paused
for second in 1 2 3 4 5 6; do
    simctl step demo 60
    simview demo --png "$pictures/demo.$second.png"
done
echo "The pictures are in $pictures"
