// A tiny step of the velocities of 509 bodies. The masses must be positive, and the file's are equal.
#define N 509
__kernel void run(__global float4* velocity, __global const float4* place,
                  __global const float* mass, float step) {
  const int i = get_global_id(0);
  if (i >= N) return;
  float3 pull = 0;
  for (int n = 0; n < (V == 3 ? N / 4 * 4 : N); ++n) {
    const int j = V == 1 ? N - 1 - n : n;
    const float3 apart = place[j].xyz - place[i].xyz;
    const float square = dot(apart, apart) + 0.01f, near = rsqrt(square);
    const float weight = sqrt(mass[V == 5 ? i : j]);
    pull += apart * (V == 2 ? weight / (square * sqrt(square)) : weight * near * near * near);
  }
#if V == 0    // right: as it stands
#elif V == 1  // right: backward
#elif V == 2  // right: with a division
#elif V == 3  // wrong: without the last body
#elif V == 4  // wrong: skips the update
  return;
#elif V == 5  // wrong: takes its own mass
#elif V == 6  // wrong: skips the update of the last body
  if (i == N - 1) return;
#elif V == 7  // wrong: mixes up two axes
  pull = pull.xzy;
#endif
  velocity[i] += (float4)(step * pull, 0);
}
