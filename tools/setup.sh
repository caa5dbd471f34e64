# Functions that the shell scripts share. Each does nothing if what it provides is there already.

cache=${XDG_CACHE_HOME:-$HOME/.cache}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

need_package_lists() {
    if [ -z "$(apt-cache madison glslang-tools)" ]; then as_root apt-get update -qq; fi
}

need_packages() {
    local package missing=()
    for package in "$@"; do
        if [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" != installed ]; then
            missing+=("$package")
        fi
    done
    if [ ${#missing[@]} -gt 0 ]; then
        as_root apt-get update -qq
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
    fi
}

# Installs a program from crates.io into the cache: `need_crate NAME CRATE VERSION`. Its folder is then in $tool.
# It is not optimised, whatever it asks for: the build would take far longer than all its runs.
need_crate() {
    tool=$cache/shaderkiln-$1-$3
    [ -x "$tool/bin/$1" ] || cargo install --quiet --locked --debug --root "$tool" "$2@$3" \
        --config 'profile.dev.package."*".opt-level=0' --config profile.dev.debug=false
}
