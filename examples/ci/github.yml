# Copy to .github/workflows/kernproof.yml. It takes kernproof from the submodule
# third_party/kernproof, and gates the plugin and operations that the last lines of `env` name.
#
# In the repository's settings:
# - make the environment `gpu-for-forks`, with required reviewers and no secrets;
# - require approval for all outside contributors' workflows, and read what a pull request changes
#   in .github/ before approving: it runs its own copy of this file.
# Use an ephemeral GPU runner that holds no credentials and takes one job at a time.
#
# The first job needs no GPU: it gates correctness, hazards and costs. Without a GPU runner, delete
# the second.
#
# To accept an intended slowdown or cost, end a commit's message with a trailer such as
#   Kernproof-Accept: sh_forward/mine
name: kernproof

on: pull_request # never pull_request_target, which would give a fork's code the secrets

permissions:
  contents: read

concurrency:
  group: kernproof-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  KERNPROOF: third_party/kernproof
  TARGET: ${{ github.event.pull_request.base.sha }}
  PLUGIN: kernels/mine.cu
  OPS: sh_forward

jobs:
  hosted:
    runs-on: ubuntu-latest
    container: nvidia/cuda:13.0.0-devel-ubuntu24.04 # for nvcc
    timeout-minutes: 30
    steps:
      - name: Install git
        run: |
          apt-get update -qq && apt-get install -qq -y git
          git config --global --add safe.directory '*'
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          submodules: true
          persist-credentials: false
      - name: Build kernproof
        run: |
          KP_CUDA=OFF "$KERNPROOF/scripts/run" --help >/dev/null
          echo "$PWD/$KERNPROOF/build" >>"$GITHUB_PATH"
      - name: Gate correctness, hazards and costs on the CPU
        run: |
          "$KERNPROOF/examples/ci/gate" "$TARGET" check --backend ptx --plugin "$PLUGIN" --op "$OPS"
      - name: Write the summary
        if: ${{ !cancelled() && hashFiles('gate-out/summary.md') != '' }}
        run: cat gate-out/summary.md >>"$GITHUB_STEP_SUMMARY"

  speed:
    needs: hosted
    runs-on: [self-hosted, linux, gpu]
    # A fork's job waits here until a maintainer approves it.
    environment: ${{ github.event.pull_request.head.repo.full_name == github.repository && 'gpu' || 'gpu-for-forks' }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          submodules: true
          persist-credentials: false
      - name: Build kernproof
        run: |
          "$KERNPROOF/scripts/run" --help >/dev/null
          echo "$PWD/$KERNPROOF/build" >>"$GITHUB_PATH"
      - name: Gate speed and accuracy on the GPU
        run: |
          "$KERNPROOF/examples/ci/gate" "$TARGET" run --backend cuda --plugin "$PLUGIN" --op "$OPS"
      - name: Write the summary
        if: ${{ !cancelled() && hashFiles('gate-out/summary.md') != '' }}
        run: cat gate-out/summary.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: kernproof
          path: gate-out
