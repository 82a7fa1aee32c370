#include "restride/export.h"

// Many extensions are called `_core`. restride/_threadpoolctl.py knows this one by this symbol.
extern "C" RESTRIDE_API const char restride_python_extension = 0;
