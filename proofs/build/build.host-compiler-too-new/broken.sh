set -e
echo '__global__ void fill(int *out) { *out = 1; }' > fill.cu
nvcc -ccbin clang++ -c fill.cu
