# Above the list.
version: 1
known:
  # Above an entry.
  - reason: It is off by one.
    link: https://example.org/41
    target: llvm
    backend: llvm
    status: [fail, crash]
    message: values are
    worst_error: 1000  # After a key.
    intermittent: false
    case: [mine/test_it.py::test_known, mine/test_it.py::test_gone]
    pattern: mine/test_it.py::test_{fixed,other}*
    except:
      - mine/test_it.py::test_other_one
      - {pattern: "mine/test_it.py::test_other_{a,b}", target: llvm, driver: another}
  - reason: Another driver loses it.
    platform: Portable
    device: [Xeon, EPYC]
    driver: PoCL
    driver_version: [3.0 to 3.1, ">= 5, < 6"]
    intermittent: true
    status: timeout
    case: mine/test_it.py::test_pass
# Below the list.
