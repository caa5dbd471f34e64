// No output, so the export is a dummy.
#version 450
void main() {
}
