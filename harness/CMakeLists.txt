pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)
pkg_check_modules(LIBMD REQUIRED IMPORTED_TARGET libmd)

file(GLOB sources CONFIGURE_DEPENDS
  base/*.c case/*.c judge/*.c measure/*.c results/*.c supervise/*.c worker/*.c)
add_library(assay_harness STATIC ${sources})
target_include_directories(assay_harness PUBLIC .)
target_link_libraries(assay_harness
  PUBLIC assay_library assay_reference assay_probes PkgConfig::CJSON
  PRIVATE PkgConfig::LIBMD OpenMP::OpenMP_C Threads::Threads m)

file(GLOB commands CONFIGURE_DEPENDS cli/*.c)
add_executable(assay ${commands})
target_link_libraries(assay PRIVATE assay_harness)
install(TARGETS assay RUNTIME DESTINATION bin)
