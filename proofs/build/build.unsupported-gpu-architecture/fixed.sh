set -e
echo '__global__ void fill(int *out) { *out = 1; }' > fill.cu
nvcc -gencode arch=compute_86,code=sm_86 -c fill.cu
