// Correct kernels that check their own results. Each gets zeroed memory, and leaves a known number in out[0].
#include <assert.h>
#include <cooperative_groups.h>
#include <cuda_fp16.h>
namespace cg = cooperative_groups;
#define KERNEL(name) extern "C" __global__ void name(int *out)
#define ALL 0xffffffffu

__constant__ int primes[4] = {2, 3, 5, 7};
__device__ int counter = 5;
__device__ int *pointer = &counter;

KERNEL(lock_in_every_thread) {
    while (atomicCAS(&out[1], 0, 1) != 0) {}
    __threadfence();
    out[0] += 1;
    __threadfence();
    atomicExch(&out[1], 0);
}

// Threads take turns from the last to the first, against the order in which they are started.
KERNEL(turns_in_reverse) {
    int mine = gridDim.x * blockDim.x - 1 - (blockIdx.x * blockDim.x + threadIdx.x);
    volatile int *turn = &out[1];
    while (*turn != mine) __nanosleep(20);
    __threadfence();
    out[0] = out[0] * 3 % 1000 + mine;
    __threadfence();
    *turn = mine + 1;
}

KERNEL(last_block_done) {
    __shared__ bool last;
    out[2 + blockIdx.x * blockDim.x + threadIdx.x] = threadIdx.x + 1;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) last = atomicAdd(&out[1], 1) == gridDim.x - 1;
    __syncthreads();
    if (!last) return;
    for (int block = 0; block < gridDim.x; block++) atomicAdd(out, out[2 + block * blockDim.x + (threadIdx.x + 1) % blockDim.x]);
    if (threadIdx.x == 0) out[1] = 0;
}

KERNEL(grid_barrier) {
    cg::grid_group grid = cg::this_grid();
    int i = grid.thread_rank(), n = grid.size(), *ring = out + 1;
    ring[i] = i;
    for (int step = 0; step < 5; step++) {
        grid.sync();
        int next = ring[(i + 41) % n];
        grid.sync();
        ring[i] = next;
    }
    assert(ring[i] == (i + 5 * 41) % n);
    atomicAdd(out, 1);
}

extern "C" __global__ void __cluster_dims__(2, 1, 1) cluster_swap(int *out) {
    __shared__ int mine[64];
    cg::cluster_group cluster = cg::this_cluster();
    mine[threadIdx.x] = blockIdx.x * 100 + threadIdx.x;
    cluster.sync();
    assert(cluster.map_shared_rank(mine, cluster.block_rank() ^ 1)[threadIdx.x] == (blockIdx.x ^ 1) * 100 + threadIdx.x);
    cluster.sync();
    mine[threadIdx.x] = 0;
    atomicAdd(out, cluster.num_blocks());
}

KERNEL(warps) {
    __shared__ int s[64];
    int t = threadIdx.x, lane = t % 32;
    assert(__shfl_sync(ALL, t, 11, 8) == t / 8 * 8 + 3);
    assert(__shfl_up_sync(ALL, t, 3, 16) == (t % 16 < 3 ? t : t - 3));
    assert(__shfl_down_sync(ALL, t + 0.5, 5) == (lane > 26 ? t : t + 5) + 0.5);
    assert(__shfl_xor_sync(ALL, t, 6) == (t ^ 6));
    assert(__ballot_sync(ALL, lane % 4 == 1) == 0x22222222 && __any_sync(ALL, lane == 9) && !__all_sync(ALL, lane != 9));
    assert(__match_any_sync(ALL, lane / 8) == 0xffu << lane / 8 * 8);
    assert(__reduce_add_sync(ALL, lane) == 496 && __reduce_min_sync(ALL, 3 - lane) == -28);
    if (lane % 2) assert(__activemask() == 0xaaaaaaaa);
    assert(__syncthreads_count(t % 3 == 0) == 22 && __syncthreads_or(t == 63) && !__syncthreads_and(t != 63));
    s[t] = t;
    __syncwarp();
    int neighbour = s[t ^ 1];
    __syncwarp();
    s[t] = neighbour;
    if (t < 32) asm volatile("bar.arrive 1, 64;" ::: "memory");
    else asm volatile("bar.sync 1, 64;" ::: "memory");
    if (t >= 32) atomicAdd(out, s[t - 32]);
}

KERNEL(warp_in_step) {
    __shared__ volatile int s[64];
    int t = threadIdx.x;
    s[t] = t;
    __syncthreads();
    if (t < 32) for (int by = 32; by > 0; by /= 2) s[t] = s[t] + s[t + by];
    if (t == 0) out[0] = s[0];
}

KERNEL(atomics) {
    extern __shared__ unsigned dynamic[];
    unsigned t = threadIdx.x;
    if (t < 5) dynamic[t] = t;
    out[9] = 1;  // Every thread writes the same value, and may then rely on it.
    assert(out[9] == 1);
    __syncthreads();
    atomicInc(&dynamic[0], 9), atomicDec(&dynamic[1], 9), atomicMax(&dynamic[2], t), atomicXor(&dynamic[3], t + 1);
    atomicMin((int *)&dynamic[4], 5 - (int)t), atomicAdd((float *)&out[1], 0.5f), atomicAdd((double *)&out[2], 0.25);
    for (int seen = out[4], wanted; (wanted = seen, seen = atomicCAS(&out[4], wanted, wanted + 2)) != wanted;) {}
    __syncthreads();
    assert(dynamic[0] == 4 && dynamic[1] == 7 && dynamic[2] == 63 && dynamic[3] == 67 && (int)dynamic[4] == -58);
    assert(*(float *)&out[1] == 32 && *(double *)&out[2] == 16);
    if (t == 0) out[0] = out[4] + primes[out[9] + 2] + *pointer;
}

KERNEL(intrinsics) {
    unsigned a = (threadIdx.x + 1) * 0x9e3779b9u >> threadIdx.x % 23, reversed = 0, ones = 0, top = 0;
    for (int i = 0; i < 32; i++) if (a >> i & 1) reversed |= 1u << (31 - i), ones++, top = i + 1;
    assert(__brev(a) == reversed && __popc(a) == ones && __clz(a) == 32 - top && __ffs(reversed) == 33 - top);
    assert(__byte_perm(a, 0xab, 0x4012) == (0xab000000 | (a & 0xff) << 16 | (a & 0xff00) | (a >> 16 & 0xff)));
    assert(__mul24(a & 1023, -3) == int(a & 1023) * -3 && __sad(a & 7, 9, 1) == 10 - (a & 7));
    float x = threadIdx.x + 1.3f;
    assert(nextafterf(__fdiv_rd(1, x), 9) == __fdiv_ru(1, x) && __fadd_rz(x, -1e-20f) < x && __dadd_ru(x, 1e-200) > x);
    assert(__float2int_ru(x) == threadIdx.x + 2 && __float2int_rz(x * 1e20f) == INT_MAX && __float2uint_rn(-x) == 0);
    assert(__uint2float_rz(~threadIdx.x) == 4294967040.0f && __saturatef(x) == 1 && __half2float(__float2half_rd(x)) < x);
    assert(fabs(log(exp((double)x)) - x) < 1e-13 && fabs(pow(cbrt((double)x), 3) - x) < 1e-12);
    assert(fabs(hypot(sin(x * 1e20), cos(x * 1e20)) - 1) < 1e-14 && fabsf(__sinf(x) - sinf(x)) < 1e-4f);
    assert(fabsf(__expf(__logf(x)) / x - 1) < 1e-5f && fabsf(rsqrtf(x) * sqrtf(x) - 1) < 1e-6f);
    ((int4 *)out)[threadIdx.x + 1] = make_int4(1, 2, 3, threadIdx.x);
    __syncthreads();
    atomicAdd(out, ((int4 *)out)[64 - threadIdx.x].w);
}
