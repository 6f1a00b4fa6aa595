# shellcheck shell=bash disable=SC2034 # The scripts that source this use its variables.
# Sourced by each scripts/build-* that takes BINARY FOLDER. It runs the binary, which must therefore be for this machine.
set -euo pipefail
umask 022

if (($# != 2)); then
    sed -n '2,/^[^#]/s/^# //p' "$0" >&2
    exit 2
fi
[[ -f $1 ]] || { echo "error: $1 is not a file" >&2 && exit 1; }
binary=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
mkdir -p "$2"
out=$(cd "$2" && pwd)
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"

identity=$("$binary" --version)
name=${identity% *}
version=${identity#* }
suffix=
case $(uname -sm) in
    "Linux x86_64") os=linux cpu=x64 target=x86_64-unknown-linux-gnu ;;
    "Linux aarch64") os=linux cpu=arm64 target=aarch64-unknown-linux-gnu ;;
    "Darwin arm64") os=darwin cpu=arm64 target=aarch64-apple-darwin ;;
    M*_NT*" x86_64") os=win32 cpu=x64 target=x86_64-pc-windows-msvc suffix=.exe ;;
    *) echo "error: hookgate is not packaged for $(uname -sm)" >&2 && exit 1 ;;
esac

# Usage: only_for NAME
only_for() {
    [[ $name == "$1" ]] || { echo "error: $binary is $name, and this package is for $1" >&2 && exit 1; }
}

# Usage: pack_folder NAME
# Makes FOLDER/NAME.tar.gz of that folder in $work, and prints its path.
pack_folder() {
    local owners=(--owner=0 --group=0)
    [[ $os != darwin ]] || owners=(--uid 0 --gid 0)
    tar "${owners[@]}" --numeric-owner -C "$work" -cf - "$1" | gzip -n >"$out/$1.tar.gz"
    echo "$out/$1.tar.gz"
}
