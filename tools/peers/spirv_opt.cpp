// Prints, for each module named, the microseconds that `spirv-opt -O` takes at best and the bytes of its result.
// Its validator is off, the making of its passes is not timed, and only processor time counts: all favour it.

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <spirv-tools/optimizer.hpp>
#include <vector>

int main(int count, char **paths) {
    for (int index = 1; index < count; index++) {
        std::vector<uint32_t> input(std::filesystem::file_size(paths[index]) / 4), output;
        std::ifstream(paths[index], std::ios::binary).read(reinterpret_cast<char *>(input.data()), input.size() * 4);
        double quickest = 1e30;
        for (int run = 0; run < 3; run++) {
            spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_0);
            optimizer.RegisterPerformancePasses();
            spvtools::OptimizerOptions options;
            options.set_run_validator(false);
            auto start = std::clock();
            if (!optimizer.Run(input.data(), input.size(), &output, options)) return 1;
            quickest = std::min(quickest, 1e6 * (std::clock() - start) / CLOCKS_PER_SEC);
        }
        std::printf("%.1f %zu\n", quickest, output.size() * 4);
    }
}
