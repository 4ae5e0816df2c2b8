/* Arithmetic and loads under a predicate. */
#ifndef KERNPROOF_DEVICE_PREDICATED_H
#define KERNPROOF_DEVICE_PREDICATED_H

#include "kernproof/device.h"

namespace
{

/* if (condition) sum = fma(a, b, sum), as one predicated instruction. ptxas makes that of a branch
 * over the fma, but makes an fma and two selects of the C++ and of a predicated PTX fma. */
__device__ __forceinline__ void kp_fma_if(unsigned condition, double a, double b, double &sum)
{
#ifdef __CUDACC__
    asm volatile("{\n"
                 ".reg .pred p;\n"
                 "setp.eq.u32 p, %3, 0;\n"
                 "@p bra SKIP;\n"
                 "fma.rn.f64 %0, %1, %2, %0;\n"
                 "SKIP:\n"
                 "}"
                 : "+d"(sum)
                 : "d"(a), "d"(b), "r"(condition));
#else
    if (condition)
        sum = fma(a, b, sum);
#endif
}

/* if (condition) value = __ldg(address), as one predicated instruction. From the C++, nvcc works
 * out each address anew under its predicate, where several loads could share one. */
__device__ __forceinline__ void kp_load_if(unsigned condition, const double *address, double &value)
{
#ifdef __CUDACC__
    asm volatile("{\n"
                 ".reg .pred p;\n"
                 "setp.ne.u32 p, %2, 0;\n"
                 "@p ld.global.nc.f64 %0, [%1];\n"
                 "}"
                 : "+d"(value)
                 : "l"(address), "r"(condition));
#else
    if (condition)
        value = __ldg(address);
#endif
}

/* The same for two values, under one predicate. */
__device__ __forceinline__ void kp_load_two_if(unsigned condition, const double *address,
                                               double &value, const double *other_address,
                                               double &other)
{
#ifdef __CUDACC__
    asm volatile("{\n"
                 ".reg .pred p;\n"
                 "setp.ne.u32 p, %4, 0;\n"
                 "@p ld.global.nc.f64 %0, [%2];\n"
                 "@p ld.global.nc.f64 %1, [%3];\n"
                 "}"
                 : "+d"(value), "+d"(other)
                 : "l"(address), "l"(other_address), "r"(condition));
#else
    kp_load_if(condition, address, value);
    kp_load_if(condition, other_address, other);
#endif
}

} // namespace

#endif
