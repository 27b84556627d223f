// Sources count on Thrust for these two, which it brought until after CUDA 13.0.
#pragma once
#include_next <thrust/iterator/zip_iterator.h>
#include <thrust/tuple.h>
#include <iostream>
