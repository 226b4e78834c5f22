# Pushing the tag vVERSION publishes an archive for each system.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        # A binary needs a C library as new as its builder's, so Linux builds in an older image.
        include:
          - { os: ubuntu-24.04, container: "buildpack-deps:jammy" }
          - { os: ubuntu-24.04-arm, container: "buildpack-deps:jammy" }
          - { os: macos-15-intel }
          - { os: macos-latest }
          - { os: windows-latest }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - if: matrix.container
        run: |
          curl --proto =https --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --profile minimal
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
      - run: rustup update stable --no-self-update && rustup default stable
      - run: cargo build --release --locked
      - name: Try it, and pack it
        run: |
          target=$(rustc --print host-tuple)
          program=$PWD/target/release/cargo-failure-classify
          if [[ $RUNNER_OS = Windows ]]; then program+=.exe; fi
          test "$("$program" --version)" = "cargo-failure-classify ${GITHUB_REF_NAME#v}"
          .ci/try "$program"
          .ci/package "$program" "$target" dist
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.os }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes "See CHANGELOG.md."
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
