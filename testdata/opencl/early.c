// Fails before its first GPU call.
int main(void) {
    return 3;
}
