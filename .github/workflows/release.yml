name: Release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 && rustup default 1.95
      - run: .ci/release dist
        env:
          CDIR_NPM_SCOPE: ${{ vars.NPM_SCOPE }}
      - run: packaging/try dist
      - if: github.ref_type == 'tag'
        name: The tag names the binary's version
        run: test -f "dist/cdir-${GITHUB_REF_NAME#v}-$(uname -s | tr '[:upper:]' '[:lower:]')-$(uname -m).tar.gz"
      - if: matrix.os != 'ubuntu-24.04'
        name: Leave the main npm package to one job
        run: rm dist/*cdir-cli-[0-9]*.tgz
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist/
          if-no-files-found: error
  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      # The action takes a release's binary only if COMMIT is its own.
      - run: echo "$GITHUB_SHA" > COMMIT
      - run: sha256sum -- *.tar.gz *.whl *.tgz COMMIT > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
