// clamp.ptx is the output of `nvcc --ptx clamp.cu`, with its `.version` lowered so that old drivers load it.
extern "C" __global__ void __launch_bounds__(256) clamp(int n, float limit, float *x) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] = fminf(fmaxf(x[i], -limit), limit);
}
