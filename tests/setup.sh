# Functions that `tests/run` and `.ci/run` share. Each does nothing if what it provides is there already.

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

# Runs a cargo command for a bare-metal TARGET: `cargo_for TARGET build ...`.
# Where rustup cannot supply the target, `core` is built from conda-forge's source for this compiler.
cargo_for() {
    local target=$1 version source
    shift
    if [ -d "$(rustc --print target-libdir --target "$target")" ] || timeout 60 rustup target add "$target" 2>/dev/null; then
        cargo "$@" --target "$target"
        return
    fi
    version=$(rustc --version | cut -d ' ' -f 2)
    source=$cache/shaderkiln-rust-src-$version
    if [ ! -d "$source/lib/rustlib" ]; then
        micromamba create -q -y -p "$source" -c conda-forge --no-deps "rust-src=$version"
    fi
    RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$source/lib/rustlib/src/rust/library \
        cargo "$@" --target "$target" -Zbuild-std=core
}
