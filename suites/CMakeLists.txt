file(GLOB probes CONFIGURE_DEPENDS probes/*.c)
add_library(assay_probes STATIC ${probes})
target_include_directories(assay_probes PUBLIC .)
target_link_libraries(assay_probes PRIVATE assay_library Threads::Threads m)
target_include_directories(assay_probes SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})

file(GLOB data CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.json rules/*.json)
assay_add_data(assay_suites suites ${data})

if(ASSAY_TESTS)
  assay_add_python_test(test_suites)
  # The standalone proofs build by hand; here they are only kept compiling and linted.
  add_library(assay_defect_proofs OBJECT defects/gcc_rounding.c)
  if(ASSAY_HAVE_OPENCL)
    target_sources(assay_defect_proofs PRIVATE defects/pocl_math.c)
  endif()
endif()
