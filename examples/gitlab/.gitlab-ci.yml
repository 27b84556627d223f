# Copy this beside a kernelgate.yaml whose required targets run on a CPU, and replace OWNER.
stages: [test, report]

variables:
  KERNELGATE_SOURCE: git+https://github.com/OWNER/kernelgate@main

default:
  image: python:3.13-bookworm

kernels:
  stage: test
  parallel: 2
  variables:
    # GitLab caches only what is inside the project's folder.
    KERNELGATE_CACHE_DIR: $CI_PROJECT_DIR/.cache/kernelgate
    POCL_CACHE_DIR: $CI_PROJECT_DIR/.cache/pocl
    CUDA_CACHE_PATH: $CI_PROJECT_DIR/.cache/nvidia
  cache:
    key: kernels-$CI_NODE_INDEX
    paths: [.cache/kernelgate, .cache/pocl, .cache/nvidia]
    when: always
  before_script:
    - pip install --quiet "kernelgate[cpu] @ $KERNELGATE_SOURCE"
  script:
    # PoCL's cache has no size limit, so start it from nothing every month.
    - month=.cache/pocl/month-$(date -u +%Y%m)
    - test -d "$month" || { rm -rf .cache/pocl && mkdir -p "$month"; }
    - kernelgate run --shard "${CI_NODE_INDEX:-1}/$CI_NODE_TOTAL" --out "parts/${CI_NODE_INDEX:-1}"
  artifacts:
    when: always
    paths: [parts/]
    expire_in: 1 week

report:
  stage: report
  when: always
  before_script:
    - pip install --quiet "kernelgate @ $KERNELGATE_SOURCE"
  script:
    # This fails if a shard, or a target that the config requires, left no results.
    - kernelgate report parts/*/results.json --config kernelgate.yaml --out reports/all
  artifacts:
    when: always
    expose_as: Kernelgate report
    paths: [reports/all/]
    reports:
      junit: reports/all/junit.xml
