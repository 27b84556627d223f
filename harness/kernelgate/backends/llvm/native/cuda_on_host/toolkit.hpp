// What the toolkit's own headers need when clang reads them. It comes before any of them.
#pragma once

// libstdc++ has templates of these names, which hide clang's built-ins from CCCL.
#define __make_signed __kg_make_signed
#define __make_unsigned __kg_make_unsigned
