# One test needs the emulated GPU, which is not public.
if(BUILD_SHARED_LIBS)
  return()
endif()

add_executable(restride_serialize_tests ../main.cc chunks_test.cc damage_test.cc round_trip_test.cc)
target_link_libraries(restride_serialize_tests PRIVATE restride_test_support)
target_include_directories(restride_serialize_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(restride_serialize_tests PRIVATE SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(restride_serialize_tests PRIVATE -O0)
restride_enable_warnings(restride_serialize_tests)
gtest_discover_tests(restride_serialize_tests DISCOVERY_MODE PRE_TEST)
