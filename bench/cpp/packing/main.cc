// Times pack() on a folder of CSV files or on generated problems, and checks every packing.
#include <charconv>
#include <cinttypes>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <set>
#include <stdexcept>

#include "packing/instances.h"
#include "restride/error.h"

namespace restride::test {
namespace {

constexpr const char* kUsage = R"(usage: restride_packing_bench [FOLDER [CAPACITY]]

Packs each .csv file in FOLDER as it is, with its rows shuffled, and with time reversed. A file starts with
the line id,lower,upper,size and may have alignment as a fifth column. Without a folder, packs generated
problems of up to 100,000 buffers.
)";

Buffers read_csv(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line) || !line.starts_with("id,lower,upper,size")) {
    throw std::runtime_error(path.string() + " does not start with id,lower,upper,size");
  }
  const int numbers = line.starts_with("id,lower,upper,size,alignment") ? 4 : 3;
  Buffers buffers;
  while (std::getline(file >> std::ws, line)) {
    PackBuffer& row = buffers.emplace_back();
    if (std::sscanf(line.c_str(), "%*[^,],%" SCNd64 ",%" SCNd64 ",%" SCNd64 ",%" SCNd64, &row.lower,
                    &row.upper, &row.size, &row.alignment) != numbers) {
      throw std::runtime_error(path.string() + ": cannot read the row '" + line + "'");
    }
  }
  return buffers;
}

class Report {
 public:
  Report() {
    std::printf("%-28s %8s %14s %11s %10s\n", "problem", "buffers", "arena bytes", "over bound", "CPU ms");
  }

  /// Prints a row and returns its milliseconds.
  double measure(const std::string& name, const Buffers& buffers, const PackOptions& options = {}) {
    std::vector<int64_t> offsets;
    std::string fault;
    const std::clock_t start = std::clock();
    try {
      offsets = pack(buffers, options);
    } catch (const Error& error) {
      fault = error.what();
    }
    const double milliseconds = 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    if (fault.empty()) fault = find_fault(buffers, offsets, options.capacity);
    if (!fault.empty()) {
      all_valid_ = false;
      std::printf("%-28s FAILED: %s\n", name.c_str(), fault.c_str());
      return milliseconds;
    }
    const int64_t arena = arena_bytes(buffers, offsets);
    const int64_t bound = peak_live_bytes(buffers);
    const double excess =
        static_cast<double>(arena - bound) / static_cast<double>(std::max<int64_t>(bound, 1));
    std::printf("%-28s %8zu %14" PRId64 " %10.2f%% %10.1f\n", name.c_str(), buffers.size(), arena,
                100 * excess, milliseconds);
    return milliseconds;
  }

  bool all_valid() const { return all_valid_; }

 private:
  bool all_valid_ = true;
};

bool run_folder(const std::filesystem::path& folder, const PackOptions& options) {
  std::set<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".csv") paths.insert(entry.path());
  }
  if (paths.empty()) throw std::runtime_error(folder.string() + " has no .csv file");

  Report report;
  double as_given = 0;
  double rows_shuffled = 0;
  double reversed = 0;
  for (const std::filesystem::path& path : paths) {
    const std::string name = path.stem();
    const Buffers buffers = read_csv(path);
    as_given += report.measure(name, buffers, options);
    rows_shuffled += report.measure(name + ", shuffled", shuffled(buffers, 1), options);
    reversed += report.measure(name + ", reversed", time_reversed(buffers), options);
  }
  std::printf("total CPU ms: %.1f as given, %.1f shuffled, %.1f reversed\n", as_given, rows_shuffled,
              reversed);
  return report.all_valid();
}

bool run_generated() {
  Report report;
  for (const int count : {1000, 10'000, 100'000}) {
    report.measure("network", network(0, count));
    for (const int live : {10, 150, count / 2}) {
      report.measure("random, " + std::to_string(live) + " live",
                     random_buffers(0, count, 2 * live, 1 << 20, {64}));
    }
  }
  return report.all_valid();
}

std::optional<int64_t> parse_capacity(std::string_view text) {
  int64_t bytes = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), bytes);
  if (error != std::errc() || end != text.end()) {
    throw std::runtime_error("the capacity '" + std::string(text) + "' is not a number of bytes");
  }
  return bytes;
}

}  // namespace
}  // namespace restride::test

int main(int argc, char** argv) try {
  using restride::test::kUsage, restride::test::parse_capacity;
  if (argc > 3 || (argc > 1 && argv[1][0] == '-')) {
    std::fputs(kUsage, stderr);
    return 2;
  }
  if (argc == 1) return restride::test::run_generated() ? 0 : 1;
  return restride::test::run_folder(argv[1], {.capacity = argc == 3 ? parse_capacity(argv[2]) : std::nullopt})
             ? 0
             : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "restride_packing_bench: %s\n", error.what());
  return 2;
}
