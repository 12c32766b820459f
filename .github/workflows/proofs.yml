name: Proofs

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  environments:
    runs-on: ubuntu-latest
    outputs:
      names: ${{ steps.list.outputs.names }}
    steps:
      - uses: actions/checkout@v7
      - id: list
        run: echo "names=$(python3 proofs/run.py --list-environments)" >> "$GITHUB_OUTPUT"

  # A job for each environment, as no runner's disk holds them all.
  prove:
    needs: environments
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        environment: ${{ fromJSON(needs.environments.outputs.names) }}
    steps:
      - uses: actions/checkout@v7
      - run: pipx install uv
      - run: |
          "$CONDA/bin/conda" create -qy -p "$RUNNER_TEMP/mamba" --override-channels -c conda-forge micromamba
          echo "$RUNNER_TEMP/mamba/bin" >> "$GITHUB_PATH"
      - run: cargo build --locked
      - run: python3 proofs/run.py --bin target/debug/mldoctor --environment "$NAME"
        env:
          NAME: ${{ matrix.environment }}
