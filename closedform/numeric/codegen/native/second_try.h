// The loop around `evaluate` for the points in `rows`, which is padded to whole registers. Returns 0 if all are settled.
int64_t run(const job *task, const int64_t *rows, int64_t count) {
    int64_t doubts = 0;
    for (int64_t done = 0; done < count; done += POINTS) {
        char found[POINTS];
        evaluate(task, (lanes){0, rows + done}, found);
        EACH_POINT doubts += found[k];
    }
    return doubts;
}
