// Included twice by preprocessor.cl, once through a macro. It counts how often it was read.
#ifndef INCLUSIONS
#define INCLUSIONS 1
#else
#undef INCLUSIONS
#define INCLUSIONS 2
#endif
