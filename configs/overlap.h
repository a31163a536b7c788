/* Whether a product writes memory that it reads, or the same memory twice. The BLAS forbids that,
 * but a program can get away with it while CLBlast's default parameters make it copy the operands.
 * So such a call keeps them. 'tuner run' and the exported header both go by this. */

/* Where a buffer lies. */
typedef struct {
  size_t owner; /* the handle of the whole buffer, or 0 for the host's memory */
  size_t start; /* in bytes */
} tuner_place;

/* A matrix or a vector of a call. Its step is a leading dimension or an increment. */
typedef struct {
  tuner_place place;
  size_t transpose, offset, step, stride;
} tuner_array;

/* In bytes: lines of one length, a pitch apart. */
typedef struct {
  size_t start, end, length, pitch;
} tuner_lines;

static inline tuner_lines tuner_lines_of(const tuner_array* array, size_t bytes, size_t rows,
                                         size_t columns, int is_by_rows, size_t batch) {
  const size_t count = is_by_rows ? rows : columns;
  tuner_lines lines;
  lines.start = array->place.start + bytes * array->offset;
  lines.length = bytes * (is_by_rows ? columns : rows);
  lines.pitch = bytes * array->step;
  lines.end = lines.start + (count - 1) * lines.pitch + lines.length;
  if (count == 1 || lines.pitch == lines.length)
    lines.length = lines.end - lines.start, lines.pitch = 0;
  if (batch > 1 && array->stride) {
    lines.end += (batch - 1) * bytes * array->stride;
    lines.length = lines.end - lines.start, lines.pitch = 0;
  }
  return lines;
}

/* Blocks of one matrix may lie between each other's lines. */
static inline int tuner_lines_meet(tuner_lines a, tuner_lines b) {
  const size_t pitch = a.pitch ? a.pitch : b.pitch;
  size_t apart;
  if (a.end <= b.start || b.end <= a.start) return 0;
  if (!pitch || (b.pitch && b.pitch != pitch)) return 1;
  apart = (b.start % pitch + pitch - a.start % pitch) % pitch;
  return apart < a.length || apart + b.length > pitch;
}

/* The arrays are A, B and C, or for Gemv A, x and y. For Symm and Hemm, k is the order of A. */
static inline int tuner_overlaps(const char* routine, size_t bytes, size_t layout, size_t m,
                                 size_t n, size_t k, size_t batch, const tuner_array* arrays) {
  const size_t row_major = 101, as_it_is = 111;
  const int by_rows = layout == row_major, turns_a = arrays[0].transpose > as_it_is;
  const tuner_array* out = &arrays[2];
  tuner_lines lines[3];
  int i;
  if (strcmp(routine, "gemv") == 0) {
    lines[0] = tuner_lines_of(&arrays[0], bytes, m, n, by_rows, 1);
    lines[1] = tuner_lines_of(&arrays[1], bytes, 1, turns_a ? m : n, 0, 1);
    lines[2] = tuner_lines_of(out, bytes, 1, turns_a ? n : m, 0, 1);
  } else {
    const int is_gemm = routine[0] == 'g', turns_b = arrays[1].transpose > as_it_is;
    const size_t length = by_rows ? n : m, extent = ((by_rows ? m : n) - 1) * out->step + length;
    const int interleaves =
        out->stride >= length && (batch - 1) * out->stride + length <= out->step;
    if (strcmp(routine, "gemmstridedbatched") == 0 &&
        (!out->stride || (batch > 1 && out->stride < extent && !interleaves))) {
      return 1;
    }
    lines[0] = tuner_lines_of(&arrays[0], bytes, is_gemm ? m : k, k, by_rows != turns_a, batch);
    lines[1] = tuner_lines_of(&arrays[1], bytes, is_gemm ? k : m, n, by_rows != turns_b, batch);
    lines[2] = tuner_lines_of(out, bytes, m, n, by_rows, batch);
  }
  for (i = 0; i < 2; ++i) {
    if (arrays[i].place.owner == out->place.owner && tuner_lines_meet(lines[i], lines[2])) return 1;
  }
  return 0;
}
