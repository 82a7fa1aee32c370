find_package(benchmark REQUIRED)

add_executable(restride_bench cases.cc main.cc)
target_link_libraries(restride_bench PRIVATE restride::restride benchmark::benchmark)
restride_enable_warnings(restride_bench)

# With an almost empty time budget, a run is a check of every result.
add_test(NAME bench.results_are_right COMMAND restride_bench --benchmark_min_time=0.001)

restride_add_subdirectories()
