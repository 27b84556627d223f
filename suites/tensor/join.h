// Joins two tokens after expanding them: JOIN(T, 4) is float4.
#define JOIN_TOKENS(a, b) a##b
#define JOIN(a, b) JOIN_TOKENS(a, b)
