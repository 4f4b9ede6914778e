#!/usr/bin/env bash
# usage: packages.sh GROUP...
# Installs the missing system packages of each GROUP. With SETUP=no or SETUP=local, or where it
# cannot install, it prints the command that does.
# They are listed in the packages.txt here, and in that of each adapter and engine.
# OLD|NEW is a package that later releases of Debian have renamed. NAME? is one that some releases
# lack: it is installed along with the rest if apt has it, and is never asked for alone.
set -euo pipefail
list=$(dirname "$0")/packages.txt
shopt -s nullglob
lists=("$list" "$(dirname "$0")"/../../{adapters,kernel/engine}/*/packages.txt)

present() {
    local name=${1#*:}
    case $1 in
    command:*) command -v "$name" ;;
    header:*) echo "#include <$name>" | "${CC:-cc}" -E - ;;
    pkg-config:*) pkg-config --exists "$name" ;;
    python:*) python3 -c "import $name" ;;
    clang:*) echo 'int LLVMFuzzerTestOneInput;' | clang "$name" -x c - -o /dev/null ;;
    file:*) test -e "$name" ;;
    esac >/dev/null 2>&1
}

offered() {
    [[ -n $(apt-cache show "$1" 2>/dev/null) ]]
}

# Parallel make runs several of these at once, and apt runs only one at a time. The lock is
# on the root folder, which every user and every checkout can open.
exec 9</
flock 9

missing=() optional=()
while read -r group package probe; do
    if [[ " compiler $* " == *" $group "* && " ${missing[*]} " != *" $package "* ]] &&
        ! present "$probe"; then
        if [[ $package == *\? ]]; then optional+=("${package%\?}"); else missing+=("$package"); fi
    fi
done < <(cat "${lists[@]}")
((${#missing[@]})) || exit 0

as_root=()
((EUID == 0)) || as_root=(sudo)
if [[ ${SETUP:-} =~ ^(no|local)$ ]] || ! type apt-get "${as_root[@]}" &>/dev/null; then
    sudo=${as_root[*]:+sudo }
    wanted=$(IFS=, && echo "${missing[*]}")
    echo "Yoke needs some system packages. Install them, then try again. On Debian or Ubuntu:" >&2
    echo "${sudo}apt-get update && ${sudo}apt-get satisfy --no-install-recommends '${wanted//,/, }'" >&2
    exit 1
fi

echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}${optional[*]:+, and if it has it, ${optional[*]}}"
apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
"${apt[@]}" update || echo "apt-get update failed; trying the package lists at hand" >&2
for i in "${!missing[@]}"; do
    old=${missing[i]%|*} new=${missing[i]#*|}
    [[ $old == "$new" ]] || offered "$new" || new=$old
    missing[i]=$new
done
for package in "${optional[@]}"; do
    ! offered "$package" || missing+=("$package")
done
"${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
