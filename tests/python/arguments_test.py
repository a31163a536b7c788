"""Images, structs, vectors, and arguments that follow a parameter."""

import numpy as np
from support import Case, failed, tried

import tuner


class Arguments(Case):
    def test_an_image_is_tuned_against_the_drivers_local_size(self):
        source = """
        __kernel void shift(__read_only image2d_t in, __write_only image2d_t out, sampler_t edge) {
          const int2 at = (int2)(get_global_id(0), get_global_id(1));
          write_imagef(out, at, read_imagef(in, edge, at + (int2)(1, WRONG)));
        }"""
        picture = np.random.default_rng(0).integers(0, 256, (16, 48, 4), np.uint8)
        results, _ = tuner.tune_kernel(
            "shift", source, (48, 16),
            [
                tuner.Image(picture, normalized=True, access="read"),
                tuner.Image(np.zeros((16, 48, 4), np.float32), access="write"),
                tuner.Sampler("clamp_to_edge"),
            ],
            {"block_size_x": [0, 8], "block_size_y": [0, 4], "WRONG": [0, 1]},
            answer=[None, picture[:, [*range(1, 48), 47]] / 255, None], quiet=True,
        )
        right = [each for each in results if "__error__" not in each]
        self.assertEqual(tried(right, "block_size_x", "WRONG"), [(0, 0), (8, 0)])
        self.assertEqual(list(failed(results, "WRONG")), [1])

    def test_structs_and_vectors_arrive_as_numpy_has_them(self):
        source = """
        typedef struct { int count; float weights[2]; } Block;
        __kernel void blend(__global float2* out, __global Block* blocks, Block one, float3 by) {
          const Block b = blocks[get_global_id(0)];
          out[get_global_id(0)] = (float2)(b.count * b.weights[1], one.weights[0] + by.z);
        }"""
        block = np.dtype([("count", np.int32), ("weights", np.float32, 2)])
        blocks = np.array([(2, [0, 3]), (4, [5, 7])], block)
        by = tuner.Scalar([1, 2, 30], np.float32)
        arguments = [np.zeros(2, np.complex64), blocks, blocks[1], by]
        after = tuner.run_kernel("blend", source, 2, arguments, {"block_size_x": 1})
        np.testing.assert_array_equal(after[0], [6 + 35j, 28 + 35j])

    def test_half_inputs_do_not_loosen_the_check_of_a_float_output(self):
        source = """
        __kernel void rows(__global float* sums, __global const half* x) {
          float sum = 0;
          for (int i = 0; i < 512; ++i)
            sum += vload_half(get_global_id(0) * 512 + (BACK ? 511 - i : i), x);
          sums[get_global_id(0)] = sum * (WRONG ? 1.5f : 1);
        }"""
        x = np.random.default_rng(0).standard_normal((256, 512)).astype(np.float16)
        results, _ = tuner.tune_kernel(
            "rows", source, 256, [np.zeros(256, np.float32), tuner.Buffer(x, vary=False)],
            {"block_size_x": [8], "BACK": [0, 1], "WRONG": [0, 1]},
            answer=[x.sum(1, dtype=float), None], quiet=True,
        )
        right = [each for each in results if "__error__" not in each]
        self.assertEqual(tried(right, "BACK", "WRONG"), [(0, 0), (1, 0)])

    def test_scalars_local_memory_and_types_follow_the_parameters(self):
        source = """
        __kernel void twice(__global REAL* x, __local float* staged, int last) {
          staged[get_local_id(0)] = x[get_global_id(0)];
          barrier(CLK_LOCAL_MEM_FENCE);
          x[get_global_id(0)] = 2 * staged[get_local_id(0)] + (last != block_size_x - 1);
        }"""
        x = np.arange(64.0) / 7
        results, _ = tuner.tune_kernel(
            "twice", source, 64,
            [
                tuner.Buffer(x, type="REAL"),
                tuner.Local(lambda p: 10**9 if p["block_size_x"] == 32 else 16, np.float32),
                tuner.Scalar(lambda p: p["block_size_x"] - 1, np.int32),
            ],
            {"block_size_x": [8, 16, 32], "REAL": ["float", "double"]},
            answer=[2 * x, None, None], quiet=True,
        )
        self.assertEqual(len(results), 6)
        causes = failed(results, "block_size_x")
        self.assertEqual(list(causes), [32])
        self.assertIn("local memory", causes[32])
