file(GLOB probes CONFIGURE_DEPENDS probes/*.c)
add_library(assay_probes STATIC ${probes})
# probes/table.h gives their names to the layers that do not link their code.
add_library(assay_probe_table INTERFACE)
target_include_directories(assay_probe_table INTERFACE .)
target_link_libraries(assay_probes PUBLIC assay_probe_table PRIVATE assay_library Threads::Threads m)
target_include_directories(assay_probes SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})

file(GLOB data CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.json */*.json)
assay_add_data(assay_suites suites ${data})

if(ASSAY_TESTS)
  assay_add_python_tests(3-harness test_coverage)
  assay_add_python_tests(4-devices test_field_faults)
  assay_add_python_tests(6-system test_main_job test_quick test_suites)
  assay_mark_fast(test_coverage test_main_job)
  assay_run_alone(test_main_job test_quick)
  # The standalone proofs build by hand; here they are only kept compiling and linted.
  add_library(assay_defect_proofs OBJECT defects/glibc_math.c defects/openblas.c)
  target_include_directories(assay_defect_proofs SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIRS})
  if(ASSAY_HAVE_OPENCL)
    target_sources(assay_defect_proofs PRIVATE defects/opencl_math.c defects/pocl_groups.c defects/rusticl.c defects/clblast.c)
  endif()
endif()
