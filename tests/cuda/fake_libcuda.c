// A driver that answers as FAKE_CUDA_STATUS says, for faults that no real one shows on request.
char *getenv(const char *name);
int atoi(const char *text);

int cuInit(unsigned flags) { return atoi(getenv("FAKE_CUDA_STATUS")); }

int cuDeviceGetCount(int *count) {
    *count = 1;
    return 0;
}

int cuGetErrorString(int status, const char **text) {
    *text = "system has unsupported display driver / cuda driver combination";
    return 0;
}
