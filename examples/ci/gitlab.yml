# Copy to .gitlab-ci.yml, or include it. It takes kernproof from the submodule
# third_party/kernproof, and gates the plugin and operations that `variables` names.
#
# A fork's pipeline runs in the fork, which has neither this project's runners nor its variables. It
# reaches the GPU only when a maintainer runs it in this project and then starts the manual job; read
# what it changes in the CI files first. Lock the GPU runner to this project, give it no credentials,
# and mark every secret variable as protected, which keeps it from a fork's merge request.
#
# The job `hosted` needs no GPU: it gates correctness, hazards and costs. Without a GPU runner,
# delete the job `speed`.
#
# To accept an intended slowdown or cost, end a commit's message with a trailer such as
#   Kernproof-Accept: sh_forward/mine

.kernproof:
  image: nvidia/cuda:13.0.0-devel-ubuntu24.04
  variables:
    KERNPROOF: third_party/kernproof
    PLUGIN: kernels/mine.cu
    OPS: sh_forward
    GIT_DEPTH: 0
    GIT_SUBMODULE_STRATEGY: normal
  interruptible: true
  timeout: 30m
  before_script:
    - apt-get update -qq && apt-get install -qq -y git
    - git config --global --add safe.directory "$PWD"
    - '"$KERNPROOF/scripts/run" --help >/dev/null'
    - export PATH="$PWD/$KERNPROOF/build:$PATH"
  script:
    - >-
      "$KERNPROOF/examples/ci/gate" "$CI_MERGE_REQUEST_DIFF_BASE_SHA" "$MODE"
      --backend "$BACKEND" --plugin "$PLUGIN" --op "$OPS"
  artifacts:
    when: always
    expose_as: kernproof summary
    paths: [gate-out/]
    reports:
      junit: gate-out/junit.xml

hosted:
  extends: .kernproof
  variables: {MODE: check, BACKEND: ptx, KP_CUDA: "OFF"}
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"

speed:
  extends: .kernproof
  needs: [hosted]
  tags: [gpu]
  resource_group: gpu
  variables: {MODE: run, BACKEND: cuda}
  rules:
    - if: $CI_PIPELINE_SOURCE != "merge_request_event"
      when: never
    - if: $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
    - if: $CI_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
      when: manual
