set -e
echo '#include <cuda_profiler_api.h>' > fill.cu
nvcc -allow-unsupported-compiler -E fill.cu -o fill.ii
