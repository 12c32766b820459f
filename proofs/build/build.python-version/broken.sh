set -e
mkdir -p tensorflow/python
cat > tensorflow/python/bridge.cc <<END
#include <Python.h>
// The fifth slot was the pointer tp_print until Python 3.8 made it an offset.
PyTypeObject type = {PyVarObject_HEAD_INIT(nullptr, 0) "Bridge", 0, 0, nullptr, nullptr};
END
g++ -I"$(python -c 'import sysconfig; print(sysconfig.get_path("include"))')" -c tensorflow/python/bridge.cc
