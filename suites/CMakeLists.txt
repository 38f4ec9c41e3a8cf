file(GLOB probes CONFIGURE_DEPENDS probes/*.c)
add_library(assay_probes STATIC ${probes})
target_include_directories(assay_probes PUBLIC .)
target_link_libraries(assay_probes PRIVATE assay_library m)

file(GLOB data CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.json rules/*.json)
assay_add_data(assay_suites suites ${data})
