name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4

      - if: runner.os == 'Linux'
        name: Let bubblewrap make user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - if: runner.os == 'Linux'
        name: Build the hook, which has its own copy of the C library
        run: |
          cargo build --release --locked -p hookgate
          install -D target/release/hookgate binaries/hookgate
      # Built on the runner itself, the server would need the runner's glibc, which is newer than many servers have.
      - if: runner.os == 'Linux'
        name: Build the server for glibc 2.34, as in RHEL 9
        run: |
          docker run --rm --user "$(id -u):$(id -g)" --volume "$PWD:/src" --workdir /src rust:1.95-bookworm \
            cargo build --release --locked -p hookgate-server --target-dir target/server
          cp target/server/release/hookgate-server binaries
          dpkg --compare-versions "$(scripts/needed-glibc binaries/hookgate-server)" le 2.34
      - if: runner.os == 'Linux'
        run: scripts/test-packaging --quick binaries

      - if: runner.os != 'Linux'
        name: Build the two apart, so that the server's features do not weigh on the hook
        env:
          SUFFIX: ${{ runner.os == 'Windows' && '.exe' || '' }}
        run: |
          cargo build --release --locked -p hookgate
          cargo build --release --locked -p hookgate-server
          mkdir binaries
          cp target/release/hookgate{,-server}"$SUFFIX" binaries
          scripts/smoke-test binaries

      - name: Check that the tag is the version
        run: test "$(binaries/hookgate --version)" = "hookgate ${GITHUB_REF_NAME#v}"
      - run: scripts/build-packages binaries dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist

  # Nothing goes to a package registry.
  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: built
      # Each system has packed the npm launcher. Linux's comes last, and so is the one that stays.
      - run: |
          mkdir dist
          for system in built/{windows,macos,ubuntu}-*; do cp "$system"/hookgate* dist; done
          cd dist && sha256sum hookgate* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes --repo "$GITHUB_REPOSITORY" dist/*
        env:
          GH_TOKEN: ${{ github.token }}
