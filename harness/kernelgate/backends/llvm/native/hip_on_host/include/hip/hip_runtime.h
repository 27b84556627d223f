// Its device side is built in.
#pragma once
