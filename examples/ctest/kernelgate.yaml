targets:
  - opencl-cpu
  - {name: gpu, backend: opencl, optional: true}

systems:
  - name: saxpy
    # Configures and builds in one command.
    build: [ctest, --build-and-test, ., "build-{target}", --build-generator, Unix Makefiles,
            --build-noclean]
    command: [ctest, --test-dir, "build-{target}", --output-junit, junit.xml]
    junit: build-{target}/junit.xml
    min_passed: 3
