// Compiles SPIR-V to machine code, and lists the registers that go with it: compile IN.spv OUT [CHIP]
//
//     c++ compile.cpp $(pkg-config --cflags --libs kiln) -o compile
#include <kiln.h>

#include <fstream>
#include <iostream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

// A program, with the memory that it points into.
class Shader {
public:
    Shader(const std::string &spirv, const kiln_target &target) {
        auto report = KILN_INIT(kiln_report);
        for (size_t size = kiln_memory_estimate(spirv.size());; size = static_cast<size_t>(report.try_bytes)) {
            memory_.resize(size);
            kiln_compile(spirv.data(), spirv.size(), memory_.data(), size, nullptr, &target, &program_, &report);
            if (report.status == KILN_OK) return;
            if (report.status != KILN_NO_ROOM) throw std::runtime_error(text(report));
        }
    }
    Shader(const Shader &) = delete;
    Shader &operator=(const Shader &) = delete;

    // As the GPU reads it: in little-endian words.
    std::string code() const {
        std::string bytes;
        for (uint32_t at = 0; at < 4 * program_.code_words; at++) bytes += char(program_.code[at / 4] >> at % 4 * 8);
        return bytes;
    }

    void list_registers(std::ostream &out) const {
        auto item = KILN_INIT(kiln_named_value);
        for (uint32_t index = 0; kiln_program_register(&program_, index, &item) == KILN_OK; index++) {
            out << item.name << (item.index < 0 ? "" : "_" + std::to_string(item.index));
            out << " = 0x" << std::hex << item.value << std::dec;
            for (uint32_t field = 0; kiln_program_field(&program_, index, field, &item) == KILN_OK; field++)
                if (item.value != 0) out << ' ' << item.name << '=' << item.value;
            out << '\n';
        }
    }

private:
    static std::string text(const kiln_report &report) {
        std::vector<char> text(kiln_report_text(&report, nullptr, 0) + 1);
        kiln_report_text(&report, text.data(), text.size());
        return text.data();
    }

    std::vector<char> memory_;
    kiln_program program_ = KILN_INIT(kiln_program);
};

int main(int argc, char **argv) {
    if (argc != 3 && argc != 4) {
        std::cerr << "usage: " << argv[0] << " IN.spv OUT [CHIP]\n";
        return 2;
    }
    try {
        std::ifstream in(argv[1], std::ios::binary);
        if (!in) throw std::runtime_error("it cannot be read");
        auto target = KILN_INIT(kiln_target);
        target.chip = kiln_chip_named(argc == 4 ? argv[3] : "cypress");
        const Shader shader(std::string(std::istreambuf_iterator<char>(in), {}), target);

        std::ofstream out(argv[2], std::ios::binary);
        if (!(out << shader.code()).flush()) throw std::runtime_error(std::string(argv[2]) + " cannot be written");
        shader.list_registers(std::cout);
    } catch (const std::exception &error) {
        std::cerr << argv[1] << ": " << error.what() << '\n';
        return 1;
    }
}
