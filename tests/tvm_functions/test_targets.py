def test_llvm_refuses_build_options_that_tvm_would_not_get(project):
    project.write(
        "kernelgate.yaml",
        """
        targets:
          - {name: llvm, build_options: [-DN=1]}
          - {name: fast, backend: llvm, build_options: [-cl-fast-relaxed-math]}
        suites: [./mine]
        """,
    )
    project.tests("""
        from kernelgate.tvm import target_for
        def test_it(device): target_for(device); check_iota(device)
    """)
    ran = project.run()
    assert (ran.statuses(), ran.statuses("fast")) == ({"test_it": "pass"}, {"test_it": "error"})
    assert "-cl-fast-relaxed-math" in ran.cases("fast")["test_it"]["message"]
