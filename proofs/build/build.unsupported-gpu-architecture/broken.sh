set -e
echo '__global__ void fill(int *out) { *out = 1; }' > fill.cu
nvcc -gencode arch=compute_120,code=sm_120 -c fill.cu
