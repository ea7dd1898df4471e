#!/bin/sh
# Usage: demo.sh FOLDER
#
# Plays brazier.yaml in a private daemon, and leaves a picture of each second in FOLDER.
set -eu
pictures=${1:?usage: demo.sh FOLDER}
private=$(mktemp -d)
export SIMD_SOCKET="$private/control.sock"

simd --no-state 2>"$private/log" &
daemon=$!
trap 'kill $daemon 2>/dev/null || true; wait; rm -r "$private"' EXIT
trap 'exit 1' HUP INT TERM
until simctl ls >/dev/null 2>&1; do
    kill -0 $daemon 2>/dev/null || { cat "$private/log" >&2; exit 1; }
    sleep 0.05
done

mkdir -p "$pictures"
echo "Simulating and drawing 7 seconds of a banner over a brazier"
simctl load "$(dirname "$0")/brazier.yaml" --paused >/dev/null
simctl step brazier 60 >/dev/null
simview brazier --png "$pictures/brazier.png" --frames 7 --every 60 --eye 1.3,1.75,3 --target 0.1,0.85,0
ls "$pictures"/*.png
