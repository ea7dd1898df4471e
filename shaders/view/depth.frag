// Depth is all that these passes write.
void main() {}
