// Built for the baseline, so it can ask any CPU which builds of the extension it runs. It uses
// Python's own API, as pybind11 would take seconds to compile for this one list.
#include <Python.h>

#include "echocast/support/cpu.hpp"

PyMODINIT_FUNC PyInit__cpu() {
  static PyModuleDef definition{PyModuleDef_HEAD_INIT, "_cpu", nullptr, -1};
  PyObject* const module = PyModule_Create(&definition);
  PyObject* const supported = module ? PyList_New(0) : nullptr;
  bool failed = !supported || PyModule_AddObjectRef(module, "supported", supported) != 0;
  for (const std::string& isa : echocast::supported_instruction_sets()) {
    PyObject* const name = failed ? nullptr : PyUnicode_FromString(isa.c_str());
    failed = !name || PyList_Append(supported, name) != 0;
    Py_XDECREF(name);
  }
  Py_XDECREF(supported);
  if (failed) Py_XDECREF(module);
  return failed ? nullptr : module;
}
