# The comparison runs from the source tree, so there is nothing to build.
if(ASSAY_TESTS)
  assay_add_python_test(test_comparison)
  assay_add_python_test(test_gate_benchmarks)
  assay_add_peer_test(test_peers)
endif()
