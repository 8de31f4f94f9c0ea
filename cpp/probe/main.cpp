// Prints the best instruction set of this CPU, so that a build can leave out the others.
#include <cstdio>

#include "echocast/support/cpu.hpp"

int main() { std::puts(echocast::supported_instruction_sets().back().c_str()); }
