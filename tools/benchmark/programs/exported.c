/* Times a model that was exported as model.c. Arguments: a file of float64 inputs, the number of rows, and of passes.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "model.h"

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const size_t rows = strtoul(argv[2], NULL, 10);
  const size_t passes = strtoul(argv[3], NULL, 10);
  double* inputs = malloc(rows * MODEL_INPUTS * sizeof(double));
  FILE* file = fopen(argv[1], "rb");
  if (!inputs || !file || fread(inputs, MODEL_INPUTS * sizeof(double), rows, file) != rows || model_self_test())
    return 1;

  double outputs[MODEL_OUTPUTS];
  const clock_t start = clock();
  for (size_t pass = 0; pass < passes; ++pass) {
#ifdef RECURRENT
    model_state state;
    model_reset(&state);
    for (size_t row = 0; row < rows; ++row) model_step(&state, inputs + row * MODEL_INPUTS, outputs);
#else
    for (size_t row = 0; row < rows; ++row) model_predict(inputs + row * MODEL_INPUTS, outputs);
#endif
  }
  printf("%g\n", (double)(clock() - start) / CLOCKS_PER_SEC);
  return 0;
}
