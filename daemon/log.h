// The daemon's log, on standard error.
#pragma once

// Writes one line. Control characters and stray bytes are escaped, so users' text cannot forge another.
__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);
