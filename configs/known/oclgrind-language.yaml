# Defects that the `language` suite finds in Oclgrind. The scripts are in examples/defects/.
known:
  # invalid_dimension.py shows it. OpenCL C 1.2, 6.12.1 says 1, as llvm and PoCL 7.1 give.
  - reason: Oclgrind gives a size of 0, not 1, for a dimension beyond the third.
    platform: Oclgrind
    driver_version: "21.10"
    message: 'expected 1 .*\npattern: every wrong value is zero'
    pattern: language/test_queries.py::test_each_dimension_has_its_answer[{get_global_size,get_local_size,get_num_groups}-*-{beyond,huge}]

  # oclgrind_uninitialized.py shows it. Without that check, Oclgrind passes all these cases.
  - reason: Oclgrind's check of uninitialised values crashes on swizzles and vectors made of vectors, or reports them.
    platform: Oclgrind
    driver_version: "21.10"
    intermittent: true
    status: [fail, crash]
    message: '^uninitialised read in kernel |SIG(SEGV|ABRT) .* while running kernel '
    pattern: language/test_vectors.py::test_lanes_go_where_they_are_named[*]
