set -e
cat > bfloat16.cc <<END
#include <Python.h>
#include <numpy/ndarraytypes.h>
#include <numpy/ufuncobject.h>
template <int>
void loop(char **args, npy_intp *dimensions, npy_intp *steps, void *data) {}
void initialize() {
  auto add = [](PyUFuncGenericFunction) {};
  add(loop<0>);
}
END
export CPATH="$(python -c 'import numpy, sysconfig; print(numpy.get_include(), sysconfig.get_path("include"), sep=":")')"
g++ -c bfloat16.cc
