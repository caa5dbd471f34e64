// Replaces each module named with what `spirv-opt -O` makes of it, and prints the microseconds that takes at best, or
// "refused". Its validator is off, the making of its passes is not timed, and only processor time counts: all favour it.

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
        bool is_taken = true;
        for (int run = 0; run < 3 && is_taken; run++) {
            spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_3);
            optimizer.RegisterPerformancePasses();
            spvtools::OptimizerOptions options;
            options.set_run_validator(false);
            auto start = std::clock();
            is_taken = optimizer.Run(input.data(), input.size(), &output, options);
            quickest = std::min(quickest, 1e6 * (std::clock() - start) / CLOCKS_PER_SEC);
        }
        std::ofstream(paths[index], std::ios::binary).write(reinterpret_cast<char *>(output.data()), output.size() * 4);
        is_taken ? std::printf("%.1f\n", quickest) : std::puts("refused");
    }
}
