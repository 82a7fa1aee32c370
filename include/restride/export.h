#pragma once

// The library is compiled with hidden visibility; this marks what it exports.
#define RESTRIDE_API __attribute__((visibility("default")))
