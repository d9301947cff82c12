"""What everything else rests on: errors, limits, memory, threads and compiling."""
