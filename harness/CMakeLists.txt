pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)
pkg_check_modules(LIBMD REQUIRED IMPORTED_TARGET libmd)

file(GLOB sources CONFIGURE_DEPENDS
  base/*.c builtins/*.c case/*.c judge/*.c measure/*.c repro/*.c results/*.c supervise/*.c worker/*.c)
add_library(assay_harness STATIC ${sources})
target_include_directories(assay_harness PUBLIC .)
target_link_libraries(assay_harness
  PUBLIC assay_library assay_reference assay_probes PkgConfig::CJSON
  PRIVATE PkgConfig::LIBMD OpenMP::OpenMP_C Threads::Threads m)

file(GLOB commands CONFIGURE_DEPENDS cli/*.c)
add_executable(assay ${commands})
target_link_libraries(assay PRIVATE assay_harness)
install(TARGETS assay RUNTIME DESTINATION bin)
file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} repro/programs/*.h)
assay_add_data(assay_harness_data . results/results.schema.json ${programs})

if(ASSAY_TESTS)
  assay_add_python_test(test_cases)
  assay_add_python_test(test_commands)
  assay_run_alone(test_commands)
  assay_add_python_test(test_random_cases)
  assay_add_peer_test(test_semantics)
endif()
if(ASSAY_TESTS AND ASSAY_HAVE_OPENCL)
  add_library(fault_layer MODULE tests/fault_layer.c)
  add_executable(witness tests/witness.c)
  target_link_libraries(witness PRIVATE PkgConfig::OPENCL)
  set_target_properties(fault_layer witness PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  assay_add_python_test(test_opencl_faults)
  assay_run_alone(test_opencl_faults)
  assay_add_python_test(test_oclgrind)
endif()
if(ASSAY_TESTS AND ASSAY_HAVE_CUDA)
  add_library(mock_cuda SHARED tests/mock_cuda.c)
  target_include_directories(mock_cuda PRIVATE ../impl ../impl/include)
  target_include_directories(mock_cuda SYSTEM PRIVATE ${ASSAY_CUDA_INCLUDE_DIR})
  set_target_properties(mock_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/mock_cuda)
  assay_add_python_test(test_cuda_mock)
endif()
