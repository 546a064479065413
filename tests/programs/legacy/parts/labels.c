/* What gfortran makes of subroutines with alternate returns. */
#include <stddef.h>

int choose_(const int *number) { return *number; }

int by_length_(const char *text, size_t length) { return text[0] == 'a' ? (int)length : 0; }

void ask_(int (*sign_of)(const int *), const int *number, int *chosen) { *chosen = sign_of(number); }
