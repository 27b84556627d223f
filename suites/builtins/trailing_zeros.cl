#include "gentype.h"

#define COUNT(id, V) FORM(id, CALL(DO_CTZ, V, ctz(X(V))))

#define FOR_char(id, N) COUNT(id, char##N)
#define FOR_uchar(id, N) COUNT(id, uchar##N)
#define FOR_short(id, N) COUNT(id, short##N)
#define FOR_ushort(id, N) COUNT(id, ushort##N)
#define FOR_int(id, N) COUNT(id, int##N)
#define FOR_uint(id, N) COUNT(id, uint##N)
#define FOR_long(id, N) COUNT(id, long##N)
#define FOR_ulong(id, N) COUNT(id, ulong##N)

KERNELS
