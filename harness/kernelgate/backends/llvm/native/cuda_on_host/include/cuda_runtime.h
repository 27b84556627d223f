// Its device side is built in, as it is in NVRTC.
#pragma once
