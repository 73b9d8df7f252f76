// The loop around `evaluate`. Threads claim chunks of points, and hand each chunk's doubtful ones to the second try.
// They live for one call only, so a process that forks inherits none.
#include <pthread.h>
#include <stdlib.h>

#define CHUNK 4096

typedef int64_t second_try(const int64_t *job, const int64_t *rows, int64_t count);
typedef struct {
    const int64_t *job;
    int64_t count, next, done, doubts, holders;
    pthread_mutex_t lock;
    pthread_cond_t finished;
} queue;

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

static void work(queue *q) {
    for (int64_t start; (start = __atomic_fetch_add(&q->next, CHUNK, __ATOMIC_RELAXED)) < q->count;) {
        int64_t count = q->count - start < CHUNK ? q->count - start : CHUNK, doubts = run_chunk(q->job, start, count);
        pthread_mutex_lock(&q->lock);
        q->doubts += doubts;
        if ((q->done += count) == q->count) pthread_cond_signal(&q->finished);
        pthread_mutex_unlock(&q->lock);
    }
}

static void release(queue *q) { if (!__atomic_sub_fetch(&q->holders, 1, __ATOMIC_ACQ_REL)) free(q); }

static void *help(void *q) {
    work(q);
    release(q);
    return 0;
}

// Returns 0 if no point is left in doubt, and -1 without memory. It waits for the chunks and not for the helpers: on a
// busy machine a helper may not start until all is done, and then it touches nothing but the queue.
int64_t run(const int64_t *job, int64_t count, int64_t threads) {
    queue *q = malloc(sizeof *q);
    if (!q) return -1;
    *q = (queue){job, count, 0, 0, 0, threads, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    for (pthread_t helper; --threads;) {
        if (pthread_create(&helper, 0, help, q)) release(q);
        else pthread_detach(helper);
    }
    work(q);
    pthread_mutex_lock(&q->lock);
    while (q->done < count) pthread_cond_wait(&q->finished, &q->lock);
    int64_t doubts = q->doubts;
    pthread_mutex_unlock(&q->lock);
    release(q);
    return doubts;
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
