name: Kernelgate
description: Run GPU kernel tests on each target, and keep the reports as an artifact.

inputs:
  config:
    description: A config file, or a bundled config's name. Default ./kernelgate.yaml, else `cpu`.
    default: ""
  target:
    description: Run on this one target, and require it.
    default: ""
  shard:
    description: I/N, such as 2/3.
    default: ""
  args:
    description: More arguments for `kernelgate run`, one on each line, with no quoting.
    default: ""
  out:
    description: The folder for the reports.
    default: reports/latest
  extras:
    description: Kernelgate's pip extras, such as `cpu,cuda`.
    default: cpu
  requirements:
    description: A pip requirements file with what your tests import.
    default: ""
  python-version:
    description: The Python that runs the tests.
    default: "3.13"
  name:
    description: Names the artifact and the cache. Default kernelgate-JOB-TARGET-SHARD-HASH.
    default: ""

# An input reaches a script only through `env`. Written into the script, it would run as code.
runs:
  using: composite
  steps:
    # The job's later steps keep their own Python. This one finds libpython by itself only under
    # /opt/hostedtoolcache, so each step that starts it sets LD_LIBRARY_PATH.
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - id: install
      name: Install Kernelgate
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
        REQUIREMENTS: ${{ inputs.requirements }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -m venv "$RUNNER_TEMP/kernelgate-venv"
        "$RUNNER_TEMP/kernelgate-venv/bin/python" -m pip install --quiet \
          "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}" ${REQUIREMENTS:+--requirement "$REQUIREMENTS"}

    - id: names
      name: Name the artifact and the cache
      shell: bash
      env:
        NAME: ${{ inputs.name }}
        TARGET: ${{ inputs.target }}
        SHARD: ${{ inputs.shard }}
        INPUTS: ${{ toJSON(inputs) }}
        MATRIX: ${{ toJSON(matrix) }}
      run: |
        name=${NAME:-kernelgate-$GITHUB_JOB${TARGET:+-$TARGET}${SHARD:+-${SHARD/\//of}}}
        name=${name//[^A-Za-z0-9._-]/-}
        # An upload replaces its namesake, which must only ever be this job's earlier attempt.
        hash=$(sha256sum <<< "$INPUTS $MATRIX $RUNNER_ARCH" | cut -c1-8)
        if [ -n "$NAME" ]; then artifact=$name; else artifact=$name-$hash; fi
        echo "artifact=$artifact" >> "$GITHUB_OUTPUT"
        # Each saved cache holds the one before it, so start from nothing every month.
        echo "cache=$name-$RUNNER_ARCH-$(date -u +%Y%m)" >> "$GITHUB_OUTPUT"

    - id: cache
      uses: actions/cache/restore@v5
      with:
        path: |
          ${{ runner.temp }}/kernelgate-cache
          ${{ runner.temp }}/pocl-cache
          ${{ runner.temp }}/nvidia-cache
        key: ${{ steps.names.outputs.cache }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.names.outputs.cache }}-

    - id: run
      name: Run the matrix
      shell: bash
      env:
        KERNELGATE_CACHE_DIR: ${{ runner.temp }}/kernelgate-cache
        POCL_CACHE_DIR: ${{ runner.temp }}/pocl-cache
        CUDA_CACHE_PATH: ${{ runner.temp }}/nvidia-cache
        PYTHON: ${{ steps.python.outputs.python-path }}
        CONFIG: ${{ inputs.config }}
        TARGET: ${{ inputs.target }}
        SHARD: ${{ inputs.shard }}
        ARGS: ${{ inputs.args }}
        OUT: ${{ inputs.out }}
      run: |
        # The command's own default makes every target optional, so CI could lose one unseen.
        if [ -z "$CONFIG$TARGET" ] && [ ! -e kernelgate.yaml ]; then CONFIG=cpu; fi
        words=(${CONFIG:+"$CONFIG"} "--out=$OUT")
        words+=(${TARGET:+"--target=$TARGET"} ${SHARD:+"--shard=$SHARD"})
        while IFS= read -r word; do words+=(${word:+"$word"}); done <<< "$ARGS"
        mkdir -p "$KERNELGATE_CACHE_DIR" "$POCL_CACHE_DIR" "$CUDA_CACHE_PATH"
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        exec "$RUNNER_TEMP/kernelgate-venv/bin/kernelgate" run "${words[@]}"

    # actions/cache alone would save nothing after a red run, which is the one that is run again.
    - if: ${{ !cancelled() && steps.run.outcome != 'skipped' }}
      uses: actions/cache/save@v5
      with:
        path: |
          ${{ runner.temp }}/kernelgate-cache
          ${{ runner.temp }}/pocl-cache
          ${{ runner.temp }}/nvidia-cache
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - if: ${{ !cancelled() && steps.run.outcome != 'skipped' }}
      uses: actions/upload-artifact@v6
      with:
        name: ${{ steps.names.outputs.artifact }}
        path: ${{ inputs.out }}
        if-no-files-found: error
        overwrite: true
