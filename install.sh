#!/bin/sh
# install.sh ROOT
# Installs this checkout's program in ROOT/bin: a release's binary if one was built from exactly
# these sources, or else a new build. docs/install.md describes the variables that it reads.
set -eu
name=cargo-failure-classify
checkout=$(cd "$(dirname "$0")" && pwd)

sha256() {
    if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -c 1-64
}

# Names the code that goes into the program. Each release publishes its own as `source`.
source_digest() (
    cd "$checkout"
    find Cargo.toml Cargo.lock src -type f | LC_ALL=C sort | while read -r file; do
        echo "$file" && cat "$file"
    done | sha256
)

target() {
    case $(uname -m) in arm64) machine=aarch64 ;; *) machine=$(uname -m) ;; esac
    case $(uname -s) in
    Linux) echo "$machine-unknown-linux-gnu" ;;
    Darwin) echo "$machine-apple-darwin" ;;
    MINGW* | MSYS*) echo "$machine-pc-windows-msvc" ;;
    *) uname -s ;;
    esac
}

# Fails if there is no binary to be had. One with the wrong checksum ends the script.
download() {
    repository=${CLASSIFY_REPOSITORY-$(git -C "$checkout" remote get-url origin 2>/dev/null)}
    case $repository in https://* | http://127.0.0.1:*) ;; *) return 1 ;; esac
    version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$checkout/Cargo.toml" | head -n 1)
    archive=$name-$(target)-v$version.tgz
    get() {
        curl --fail --silent --location --proto-redir =https --retry 2 --max-time 120 \
            "${repository%.git}/releases/download/v$version/$1"
    }
    [ "$(get source)" = "$source" ] || return 1
    wanted=${CLASSIFY_SHA256:-$(get "$archive.sha256" | cut -c 1-64)}
    [ "$wanted" ] && get "$archive" >"$scratch/archive" || return 1
    found=$(sha256 <"$scratch/archive")
    if [ "$found" != "$wanted" ]; then
        echo "error: the SHA-256 of $archive is $found, not $wanted; nothing was installed." >&2
        echo "Try again, or set CLASSIFY_REPOSITORY to nothing to build from source." >&2
        exit 1
    fi
    # It does not start on a system with an older C library, or with musl.
    (cd "$scratch" && tar -xzf archive && "./$name" --version) || return 1
    mv "$scratch/$name"* "$root/bin/"
}

# In our own checkout: the toolchain file and cargo settings of the caller's are for its code.
build() (
    cd "$checkout"
    unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS CARGO_BUILD_TARGET RUSTUP_TOOLCHAIN
    minimum=$(sed -n 's/^rust-version = "1\.\(.*\)"$/\1/p' Cargo.toml)
    set -- cargo install --force --locked --path . --root "$root"
    if [ "$(rustc -V 2>/dev/null | cut -d . -f 2 | grep . || echo 0)" -lt "$minimum" ] && command -v rustup >/dev/null; then
        # `stable` itself may be what is too old, and the caller's toolchains are not ours to update.
        set -- rustup run --install "1.$minimum" "$@"
    fi
    "$@"
)

source=$(source_digest)
case ${1-} in
--source) echo "$source" && exit ;;
"" | -*) echo "usage: install.sh ROOT, such as ~/.cargo" >&2 && exit 1 ;;
esac
mkdir -p "$1/bin"
root=$(cd "$1" && pwd)
# Something else may have replaced or removed the program since.
stamp() { echo "$source ${CLASSIFY_SHA256-} $(cat "$root/bin/$name" "$root/bin/$name.exe" 2>/dev/null | sha256)"; }
[ "$(cat "$root/.$name" 2>/dev/null)" != "$(stamp)" ] || exit 0

scratch=$(mktemp -d "$root/.download.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
if ! download; then
    echo "No released binary matches these sources and this system; building one." >&2
    build
fi
stamp >"$root/.$name"
