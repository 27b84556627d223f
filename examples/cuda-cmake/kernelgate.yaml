targets:
  - llvm
  - {name: cuda, optional: true}

systems:
  - name: reduce
    # Configures and builds in one command. Each target needs a build folder of its own.
    build: [ctest, --build-and-test, ., "build-{target}", --build-generator, Unix Makefiles,
            --build-noclean]
    command: [ctest, --test-dir, "build-{target}", -j4, --output-junit, junit.xml]
    junit: build-{target}/junit.xml
    min_passed: 4
    min_launches: 3
