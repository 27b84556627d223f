// Where NVTX's header was before version 3.
#include "nvtx3/nvToolsExt.h"
