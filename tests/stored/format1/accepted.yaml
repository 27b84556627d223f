# Above the list.
known:
  # Above an entry.
  # worst_error: 1000  # After a key.
  - reason: It is off by one.
    link: https://example.org/41
    target: llvm
    backend: llvm
    status:
      - fail
      - crash
    message: values are
    worst_error: 1000.0
    case:
      - mine/test_it.py::test_known
      - mine/test_it.py::test_gone
    pattern: mine/test_it.py::test_{fixed,other}*
    except:
      - mine/test_it.py::test_other_one
      - pattern: mine/test_it.py::test_other_{a,b}
        target: llvm
        driver: another
      - mine/test_it.py::test_fixed

  - reason: Another driver loses it.
    platform: Portable
    device:
      - Xeon
      - EPYC
    driver: PoCL
    driver_version:
      - 3.0 to 3.1
      - '>= 5, < 6'
    status: timeout
    intermittent: true
    case: mine/test_it.py::test_pass

  - reason: 'Not yet explained: assert np.int32(1) == 5'
    target: llvm
    status: fail
    case: mine/test_it.py::test_assertion

  - reason: 'Not yet explained: source.cl:1:54: error: use of undeclared identifier ''nothing'''
    target: llvm
    status: build-error
    case: mine/test_it.py::test_build_error

  - reason: 'Not yet explained: the device process was killed by SIGSEGV (Segmentation fault) while running kernel ''k'''
    target: llvm
    status: crash
    case: mine/test_it.py::test_crash

  - reason: 'Not yet explained: kernel ''k'' wrote outside buffer ''out'' (int32[8]): index 8, past the end'
    target: llvm
    status: fail
    case: mine/test_it.py::test_stray

  - reason: 'Not yet explained: 1 of 8 values is wrong (integers get no tolerance)'
    target: llvm
    status: fail
    worst_error: 1.0
    case: mine/test_it.py::test_wrong
# Below the list.
