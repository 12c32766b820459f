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
        include:
          - { runner: ubuntu-latest, target: x86_64-unknown-linux-gnu, flags: --zig --compatibility manylinux2014 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, flags: --zig --compatibility manylinux2014 }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc, flags: "" }
          - { runner: macos-latest, target: aarch64-apple-darwin, flags: "" }
          - { runner: macos-15-intel, target: x86_64-apple-darwin, flags: "" }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Build the wheel
        run: |
          python -m pip install "maturin>=1.9,<2" ziglang
          maturin build --locked --release --out dist --target ${{ matrix.target }} ${{ matrix.flags }}
      - name: Install it and test its rules
        run: |
          python -m pip install dist/*.whl
          mldoctor rules test
          mldoctor check --fail-on never
      - name: Pack the binary with its completions and man page
        run: |
          folder=mldoctor-${{ matrix.target }}
          mkdir "$folder"
          cp LICENSE README.md "$folder"
          cp "target/${{ matrix.target }}/release/mldoctor${{ runner.os == 'Windows' && '.exe' || '' }}" "$folder"
          mldoctor generate man > "$folder/mldoctor.1"
          for shell in bash zsh fish powershell; do
            mldoctor generate completions "$shell" > "$folder/completions.$shell"
          done
          tar czf "dist/$folder.tar.gz" "$folder"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" dist/*
        env:
          GH_TOKEN: ${{ github.token }}
