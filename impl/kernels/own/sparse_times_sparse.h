/* u = s t. Each element of a row of s picks a row of t, and a heap merges those rows. A node of the
 * heap is a column, the element of s, and the element of t. */
INLINE void sift_down(GLOBAL I *heap, i64 size, i64 hole, I column, I left, I right) {
    for (i64 child = 2 * hole + 1; child < size; hole = child, child = 2 * hole + 1) {
        child += child + 1 < size && heap[3 * child + 3] < heap[3 * child];
        if (heap[3 * child] >= column)
            break;
        for (int k = 0; k < 3; k++)
            heap[3 * hole + k] = heap[3 * child + k];
    }
    heap[3 * hole] = column;
    heap[3 * hole + 1] = left;
    heap[3 * hole + 2] = right;
}

ENTRY {
    FOR_OWN_ROWS(row) {
        GLOBAL I *heap = ARRAY(I, 9) + 3 * (i64)S_STARTS[row];
        i64 size = 0, out = WORD(writes) ? U_STARTS[row] : 0;
        for (I i = S_STARTS[row]; i < S_STARTS[row + 1]; i++) {
            const I k = T_STARTS[S_INDICES[i]];
            if (k < T_STARTS[S_INDICES[i] + 1])
                sift_down(heap, 0, size++, T_INDICES[k], i, k);
        }
        for (i64 node = size / 2 - 1; node >= 0; node--)
            sift_down(heap, size, node, heap[3 * node], heap[3 * node + 1], heap[3 * node + 2]);
        for (I previous = -1; size > 0;) {
            const I column = heap[0], i = heap[1], k = heap[2];
            out += column != previous;
            if (WORD(writes)) {
                const T product = times(S_VALUES[i], T_VALUES[k]);
                U_INDICES[out - 1] = column;
                U_VALUES[out - 1] = column != previous ? product : plus(U_VALUES[out - 1], product);
            }
            previous = column;
            if (k + 1 < T_STARTS[S_INDICES[i] + 1])
                sift_down(heap, size, 0, T_INDICES[k + 1], i, k + 1);
            else if (--size > 0)
                sift_down(heap, size, 0, heap[3 * size], heap[3 * size + 1], heap[3 * size + 2]);
        }
        if (!WORD(writes))
            U_STARTS[row] = (I)out;
    }
}
