if(ASSAY_TESTS)
  assay_add_python_test(test_nightly)
  assay_add_python_test(test_manual)
endif()
