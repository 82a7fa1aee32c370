file(GLOB_RECURSE sources CONFIGURE_DEPENDS tensor/*.cc ops/*.cc fuse/*.cc cpu/*.cc runtime/*.cc graph/*.cc
     gradient/*.cc serialize/*.cc chunks/*.cc c/*.cc)
add_library(restride ${sources})
add_library(restride::restride ALIAS restride)

find_package(Threads REQUIRED)
target_compile_features(restride PUBLIC cxx_std_23)
target_include_directories(restride PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE .)
target_link_libraries(restride PRIVATE Threads::Threads)
restride_use_highway(restride)
set_property(SOURCE c/boundary.cc PROPERTY COMPILE_DEFINITIONS RESTRIDE_VERSION="${PROJECT_VERSION}")
# The library's calls to its own functions may be inlined.
target_compile_options(restride PRIVATE -fno-semantic-interposition)
# Its other loops run over a handful of axes or pointers, which vectorising only slows down.
target_compile_options(restride PRIVATE -fno-tree-vectorize -fno-tree-slp-vectorize)
restride_enable_warnings(restride)

restride_add_subdirectories()

restride_compile_by_folder(restride)
# Each of these includes itself, once for each instruction set.
file(GLOB kernels cpu/kernels/*.cc)
set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_property(TARGET restride PROPERTY RESTRIDE_KERNEL_SOURCES ${kernels})
