// The loop around `evaluate`. Threads claim chunks of points, and hand each chunk's doubtful ones to the second try.
// They live for one call only, so a process that forks inherits none.
#include <pthread.h>

#define CHUNK 4096
#define MOST_THREADS 64

typedef int64_t second_try(const int64_t *job, const int64_t *rows, int64_t count);
typedef struct { const int64_t *job; int64_t count, next, doubts; } queue;

static second_try *second;

void set_second_try(second_try *function) { second = function; }

static int64_t run_chunk(const int64_t *shared_job, int64_t start, int64_t count) {
    int64_t job[JOB_WORDS], rows[CHUNK + 8], doubts = 0, done = 0;
    char doubtful[CHUNK + 8];
    memcpy(job, shared_job, sizeof job);
    while (done < count) {
        lanes at = {start + done, 0};
        if (count - done < LANES) {
            EACH_LANE rows[k] = start + (done + k < count ? done + k : done);
            at.rows = rows;
        }
        flags(evaluate(job, at), doubtful + done);
        done += LANES;
    }
    memset(doubtful + count, 0, 8);
    for (int64_t i = 0; i < count; i += 8) {
        uint64_t any;
        memcpy(&any, doubtful + i, 8);
        if (any) for (int k = 0; k < 8; k++) {
            rows[doubts] = start + i + k;
            doubts += doubtful[i + k];
        }
    }
    if (!doubts || !second) return doubts;
    EACH_LANE rows[doubts + k] = rows[0];
    return second(job, rows, doubts);
}

static void *work(void *shared) {
    queue *q = shared;
    for (int64_t start; (start = __atomic_fetch_add(&q->next, CHUNK, __ATOMIC_RELAXED)) < q->count;) {
        int64_t doubts = run_chunk(q->job, start, q->count - start < CHUNK ? q->count - start : CHUNK);
        __atomic_fetch_add(&q->doubts, doubts, __ATOMIC_RELAXED);
    }
    return 0;
}

// Returns 0 if no point is left in doubt.
int64_t run(const int64_t *job, int64_t count, int64_t threads) {
    queue q = {job, count, 0, 0};
    pthread_t helpers[MOST_THREADS];
    int started = 0;
    while (started < threads - 1 && started < MOST_THREADS && !pthread_create(helpers + started, 0, work, &q)) started++;
    work(&q);
    while (started) pthread_join(helpers[--started], 0);
    return q.doubts;
}

// One point of a kernel whose arguments and outputs are all numbers: they lie in that order in `numbers`.
int run_point(double *numbers) {
    int64_t job[JOB_WORDS], *word = job;
    char verdict;
    for (int i = 0; i < ARGUMENTS + OUTPUTS; i++) {
        *word++ = (int64_t)(numbers + i);
        *word++ = 0;
        if (i >= ARGUMENTS) *word++ = (int64_t)&verdict;
    }
    return run_chunk(job, 0, 1) != 0;
}
