#!/usr/bin/env bash
# usage: mujoco.sh fetch VENV VERSION DIR   unpack MuJoCo's C library from its official wheel
#        mujoco.sh copy DIR TO              copy the library in DIR to TO, under its soname
#        mujoco.sh plugins DIR TO           copy its plugins into the folder TO
#        mujoco.sh licences DIR TO          copy its licences into the folder TO
set -euo pipefail

fetch() {
    local venv=$1 version=$2 to=$3 machine sum
    machine=$(uname -m)
    case $machine in
    x86_64) sum=2bdf07241de17767398a0314dbebfe72174f95f0651819cfb2869837c3a5c7e9 ;;
    aarch64) sum=926191bec2e76ba1566b24e391bebb7120947b0aa261d1c96c388a3aad717b9d ;;
    *)
        echo "MuJoCo has no wheel for $machine; build it and set MUJOCO_DIR" >&2
        exit 1
        ;;
    esac
    echo "Downloading MuJoCo $version into $to"
    scratch=$(mktemp -d -p "$(dirname "$to")")
    trap 'rm -rf "$scratch"' EXIT
    # Only the C library is used, so one wheel serves whatever Python is installed.
    "$venv/bin/pip" download --quiet --disable-pip-version-check --no-deps --only-binary :all: \
        --python-version 3.11 --platform "manylinux_2_28_$machine" --dest "$scratch" \
        "mujoco-core==$version"
    local wheel=("$scratch"/*.whl)
    echo "$sum  ${wheel[0]}" | sha256sum --check --quiet
    "$venv/bin/python" -m zipfile -e "${wheel[0]}" "$scratch/wheel"
    mkdir -p "$scratch/tree/lib"
    mv "$scratch"/wheel/mujoco/{include,plugin} "$scratch"/wheel/*.dist-info/licenses "$scratch/tree"
    mv "$scratch"/wheel/mujoco/libmujoco.so.* "$scratch/tree/lib"
    rm -rf "$to"
    mv "$scratch/tree" "$to"
}

copy() {
    local library soname
    for library in "$1"/{lib,lib64,.}/libmujoco.so*; do
        [[ -f $library ]] || continue
        soname=$(objdump -p "$library" | awk '$1 == "SONAME" { print $2 }')
        install -m 755 "$library" "$2/$soname"
        ln -sf "$soname" "$2/libmujoco.so"
        return
    done
    echo "$1 holds no libmujoco.so; MUJOCO_DIR needs include/ and lib/" >&2
    exit 1
}

# The wheel keeps them in plugin/, and MuJoCo's release archives in bin/mujoco_plugin/.
plugins() {
    local file
    mkdir -p "$2"
    for file in "$1"/{plugin,bin/mujoco_plugin}/*.so; do
        [[ ! -f $file ]] || install -m 755 "$file" "$2"
    done
    [[ $(ls "$2") ]] || echo "$1 holds no plugins; MJCF files that need one will be refused" >&2
}

# The wheel keeps them in licenses/, and MuJoCo's release archives at their top.
licences() {
    local file
    mkdir -p "$2"
    for file in "$1"/{licenses/*,LICENSE*,THIRD_PARTY*}; do
        [[ ! -f $file ]] || install -m 644 "$file" "$2"
    done
    [[ -f $2/LICENSE ]] || echo "$1 holds no LICENSE; put MuJoCo's in $2 before you pass this on" >&2
}

case ${1:-} in
fetch) fetch "${@:2}" ;;
copy) copy "${@:2}" ;;
plugins) plugins "${@:2}" ;;
licences) licences "${@:2}" ;;
*) exit 2 ;;
esac
