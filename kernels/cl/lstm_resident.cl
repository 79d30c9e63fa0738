/* The resident recurrence, with an LSTM's cell. */
#include "common.cl"
#include "functions.cl"
#include "lstm_cell.cl"
#include "recurrence_resident.cl"
