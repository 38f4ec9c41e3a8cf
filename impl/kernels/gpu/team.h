/* Work-group primitives that the library's own kernels need beyond the dialect. A WARP is 32
 * neighbouring items. Most OpenCL drivers have none, so the whole group must reach WARP_BARRIER().
 * A DENSE_KERNEL asks for few enough registers that RESIDENT groups fit on a compute unit. */
#define WARP 32
#ifdef __CUDACC__
#define DENSE_KERNEL extern "C" __global__ __launch_bounds__(GROUP, RESIDENT)
#define IN_LOCAL
#define INCREMENT(word) atomicAdd(word, 1u)
#define ADD_TO(word, more) atomicAdd(word, more)
#define SET_BITS(word, bits) atomicOr(word, bits)
#define COUNT_BITS(word) __popc(word)
#else
#define DENSE_KERNEL KERNEL
#define IN_LOCAL __local
#define INCREMENT(word) atomic_inc(word)
#define ADD_TO(word, more) atomic_add(word, more)
#define SET_BITS(word, bits) atomic_or(word, bits)
#define COUNT_BITS(word) popcount(word)
#endif

#if defined(__CUDACC__)
#define WARP_BARRIER() __syncwarp()
#elif defined(__NV_CL_C_VERSION)
#define WARP_BARRIER() asm volatile("bar.warp.sync 0xffffffff;" ::: "memory")
#else
#define WARP_BARRIER() BARRIER()
#endif

#if defined(__CUDACC__) || defined(__NV_CL_C_VERSION)
#define HAS_VOTES 1 /* PTX's, among the items of a warp */
#else
#define HAS_VOTES 0
#endif
