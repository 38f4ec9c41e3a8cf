file(GLOB kernels CONFIGURE_DEPENDS kernels/*/*.h)
add_custom_command(OUTPUT kernel_files.c
  DEPENDS ${kernels} ${PROJECT_SOURCE_DIR}/cmake/EmbedKernels.cmake
  COMMAND ${CMAKE_COMMAND} -DDIRECTORY=${CMAKE_CURRENT_SOURCE_DIR}/kernels -DOUTPUT=kernel_files.c
          -P ${PROJECT_SOURCE_DIR}/cmake/EmbedKernels.cmake)

file(GLOB sources CONFIGURE_DEPENDS core/*.c record/*.c expr/*.c schedule/*.c schedule/*/*.c ops/*.c ops/*/*.c
  backends/*.c backends/cpu/*.c)
add_library(assay_objects OBJECT ${sources} ${CMAKE_CURRENT_BINARY_DIR}/kernel_files.c)
set_target_properties(assay_objects PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
# Only its header: the library loads at run time. Not every system gives it a file for pkg-config.
pkg_check_modules(OPENBLAS openblas)
if(NOT OPENBLAS_FOUND)
  find_path(ASSAY_OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas REQUIRED)
  set(OPENBLAS_INCLUDE_DIRS ${ASSAY_OPENBLAS_INCLUDE_DIR})
endif()
find_path(ASSAY_FFTW_INCLUDE_DIR fftw3.h)
if(ASSAY_FFTW_INCLUDE_DIR)
  target_include_directories(assay_objects SYSTEM PRIVATE ${ASSAY_FFTW_INCLUDE_DIR})
endif()
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)
target_include_directories(assay_objects PRIVATE . include record/include)
target_include_directories(assay_objects SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIRS} ${DLPACK_INCLUDE_DIR})
target_link_libraries(assay_objects PRIVATE OpenMP::OpenMP_C Threads::Threads ${CMAKE_DL_LIBS} m)
set(needed ${OpenMP_C_LIB_NAMES} pthread ${CMAKE_DL_LIBS} m) # by name, for the static library

# Every file in backends/NAME, but the stand-in for a build without it.
function(assay_add_backend name)
  file(GLOB files CONFIGURE_DEPENDS backends/${name}/*.c)
  list(FILTER files EXCLUDE REGEX "/omitted.c$")
  target_sources(assay_objects PRIVATE ${files})
endfunction()

if(ASSAY_CUDA)
  find_program(ASSAY_NVCC nvcc)
  get_filename_component(nvcc_directory "${ASSAY_NVCC}" DIRECTORY)
  find_path(ASSAY_CUDA_INCLUDE_DIR nvrtc.h PATH_SUFFIXES include
    HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH ${nvcc_directory}/.. /usr/local/cuda)
endif()
if(ASSAY_CUDA AND ASSAY_CUDA_INCLUDE_DIR)
  message(STATUS "CUDA backend: ${ASSAY_CUDA_INCLUDE_DIR}")
  set(ASSAY_HAVE_CUDA ON PARENT_SCOPE)
  assay_add_backend(cuda)
  target_include_directories(assay_objects SYSTEM PRIVATE ${ASSAY_CUDA_INCLUDE_DIR})
  # targets/sbsa-linux, targets/aarch64-linux and NVIDIA's wheels have only lib.
  set(cuda_libraries ${ASSAY_CUDA_INCLUDE_DIR}/../lib64)
  if(NOT EXISTS ${cuda_libraries})
    set(cuda_libraries ${ASSAY_CUDA_INCLUDE_DIR}/../lib)
  endif()
  target_compile_definitions(assay_objects PRIVATE ASSAY_CUDA_LIBRARY_DIR="${cuda_libraries}")
else()
  message(STATUS "CUDA backend: left out")
  target_sources(assay_objects PRIVATE backends/cuda/omitted.c)
endif()

if(ASSAY_OPENCL)
  pkg_check_modules(OPENCL IMPORTED_TARGET GLOBAL OpenCL)
endif()
if(ASSAY_OPENCL AND OPENCL_FOUND)
  set(ASSAY_HAVE_OPENCL ON PARENT_SCOPE)
  assay_add_backend(opencl)
  # VkFFT is a header of 30,000 lines that only writes kernels, and takes minutes to optimise.
  find_path(ASSAY_VKFFT_INCLUDE_DIR vkFFT.h)
  set_source_files_properties(backends/opencl/vkfft.c PROPERTIES COMPILE_OPTIONS "-O0;-g0;-fno-sanitize=all")
  if(ASSAY_VKFFT_INCLUDE_DIR)
    target_include_directories(assay_objects SYSTEM PRIVATE ${ASSAY_VKFFT_INCLUDE_DIR})
  endif()
  target_link_libraries(assay_objects PRIVATE PkgConfig::OPENCL)
  list(APPEND needed ${OPENCL_LIBRARIES})
else()
  message(STATUS "OpenCL backend: left out")
  target_sources(assay_objects PRIVATE backends/opencl/omitted.c)
endif()

add_library(assay_library SHARED)
target_link_libraries(assay_library PRIVATE assay_objects)
target_include_directories(assay_library INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include;${CMAKE_CURRENT_SOURCE_DIR}/record/include>")
set_target_properties(assay_library PROPERTIES
  OUTPUT_NAME assay EXPORT_NAME assay VERSION ${PROJECT_VERSION} SOVERSION 0)

# One object, whose internal names are local, so that they cannot clash with a program's.
add_custom_command(OUTPUT assay.o DEPENDS assay_objects $<TARGET_OBJECTS:assay_objects>
  COMMAND ${CMAKE_LINKER} -r -o assay.o $<TARGET_OBJECTS:assay_objects>
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden assay.o COMMAND_EXPAND_LISTS)
add_library(assay_static STATIC assay.o)
list(REMOVE_DUPLICATES needed)
target_link_libraries(assay_static INTERFACE ${needed})
set_target_properties(assay_static PROPERTIES OUTPUT_NAME assay EXPORT_NAME static LINKER_LANGUAGE C
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

if(ASSAY_TESTS) # keeps the stand-ins compiling in a build that has no use for them
  add_library(assay_omitted_backends OBJECT backends/cuda/omitted.c backends/opencl/omitted.c)
  target_include_directories(assay_omitted_backends PRIVATE . include)
endif()

install(TARGETS assay_library assay_static EXPORT assay DESTINATION lib INCLUDES DESTINATION include)
# For the programs of `assay repro`.
file(GLOB calls CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} backends/calls/*.h)
assay_add_data(assay_library_data . ${calls})
install(DIRECTORY include/assay DESTINATION include)

if(ASSAY_TESTS)
  assay_add_c_test(test_library 1-library assay_library Threads::Threads)
  assay_add_peer_tests(1-library test_dlpack)
  if(ASSAY_OPENCL AND OPENCL_FOUND)
    assay_add_c_test_run(test_library opencl:0)
  endif()
endif()

# It replaces malloc, as the sanitizers do.
if(ASSAY_TESTS AND NOT ASSAY_SANITIZE)
  assay_add_c_test(test_out_of_memory 1-library assay_library ${CMAKE_DL_LIBS})
  set_target_properties(test_out_of_memory PROPERTIES ENABLE_EXPORTS ON)
  if(ASSAY_OPENCL AND OPENCL_FOUND)
    assay_add_c_test_run(test_out_of_memory opencl:0)
  endif()
  if(ASSAY_CUDA AND ASSAY_CUDA_INCLUDE_DIR)
    assay_add_c_test_run(test_out_of_memory cuda:0
                         LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/mock_cuda)
  endif()
endif()
