// The prelude has declared it.
#pragma once
