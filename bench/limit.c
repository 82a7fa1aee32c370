// The speed limit of a workload: read its input bytes and write its output bytes, in order.
#include <omp.h>
#include <stdint.h>
#if defined(__x86_64__)
#include <immintrin.h>
#endif

typedef uint64_t Line __attribute__((vector_size(64), aligned(64)));

static inline void store(Line* at, Line value, int stream) {
  if (stream) {
#if defined(__AVX512F__)
    _mm512_stream_si512((void*)at, (__m512i)value);
    return;
#elif defined(__AVX2__)
    _mm256_stream_si256((__m256i*)at, ((__m256i*)&value)[0]);
    _mm256_stream_si256((__m256i*)at + 1, ((__m256i*)&value)[1]);
    return;
#endif
  }
  *at = value;
}

// Both buffers are 64-byte aligned; sizes count 64-byte lines.
void move_lines(const Line* in, long in_lines, Line* out, long out_lines, int threads, int stream) {
#pragma omp parallel num_threads(threads) if (threads > 1)
  {
    const long t = omp_get_thread_num(), n = omp_get_num_threads();
    const Line *src = in + in_lines * t / n, *src_end = in + in_lines * (t + 1) / n;
    Line *dst = out + out_lines * t / n, *dst_end = out + out_lines * (t + 1) / n;
    Line last = {0};
    while (src < src_end && dst < dst_end) store(dst++, last = *src++, stream);
    while (dst < dst_end) store(dst++, last, stream);
    while (src < src_end) last ^= *src++;
    if (out_lines >= n) dst_end[-1] = last;  // so that the reads above are not optimised away
#if defined(__x86_64__)
    _mm_sfence();
#endif
  }
}
