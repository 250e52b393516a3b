/* The two x265 entry points that libheif imports, without an encoder behind them.
 * x265_stub.py defines API_GET_SYMBOL, whose name ends in x265's ABI version. */

/* A null API table tells libheif that no encoder exists for bit_depth. */
const void *API_GET_SYMBOL(int bit_depth) {
    (void)bit_depth;
    return 0;
}

void x265_cleanup(void) {}
