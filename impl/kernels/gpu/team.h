/* Work-group primitives that the library's own kernels need beyond the dialect. A WARP is 32
 * neighbouring items. OpenCL has no such thing, so there the whole group must reach WARP_BARRIER().
 * A DENSE_KERNEL asks for few enough registers that RESIDENT groups fit on a compute unit. */
#define WARP 32
#ifdef __CUDACC__
#define DENSE_KERNEL extern "C" __global__ __launch_bounds__(GROUP, RESIDENT)
#define IN_LOCAL
#define INCREMENT(word) atomicAdd(word, 1u)
#define ADD_TO(word, more) atomicAdd(word, more)
#define SET_BITS(word, bits) atomicOr(word, bits)
#define WARP_BARRIER() __syncwarp()
#define COUNT_BITS(word) __popc(word)
#else
#define DENSE_KERNEL KERNEL
#define IN_LOCAL __local
#define INCREMENT(word) atomic_inc(word)
#define ADD_TO(word, more) atomic_add(word, more)
#define SET_BITS(word, bits) atomic_or(word, bits)
#define WARP_BARRIER() BARRIER()
#define COUNT_BITS(word) popcount(word)
#endif
