// Prints the best instruction set of this CPU, so that make can pick a benchmark build.
#include <cstdio>

#include "echocast/support/cpu.hpp"

int main() { std::puts(echocast::supported_instruction_sets().back().c_str()); }
