// The ufunc's loop around `evaluate`. Threads claim chunks of points, and hand each chunk's doubtful ones to the second
// try. They live for one call only, so a process that forks inherits none.
#include <fenv.h>
#include <pthread.h>
#include <stdlib.h>

#define CHUNK 4096
#define WORK_PER_THREAD 32768  // Points or entries. Fewer take less time than it costs to start a thread.
#define TURNS 16  // Chunks for each thread, so that a slow one delays the end but little.
#define PAGE 262144  // Doubles in a huge page. Threads that first touch the same one wait for each other.
#define SIGNALS (FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW)

typedef int64_t second_try(const job *task, const int64_t *rows, int64_t count);
typedef struct {
    job task;
    int64_t count, chunk, next, done, holders;
    pthread_mutex_t lock;
    pthread_cond_t finished;
} queue;

static second_try *second;
int64_t most_threads, doubts;  // The second is how many points have been left marked, in all calls.

void set_second_try(second_try *function) { second = function; }

static void run_chunk(const job *shared, int64_t start, int64_t count) {
    const job task = *shared;
    int64_t rows[CHUNK + 2*POINTS + 8], found = 0;
    char doubtful[CHUNK + 2*POINTS + 8];
    for (int64_t done = 0; done < count; done += POINTS) {
        lanes at = {start + done, 0};
        if (count - done < POINTS) {
            EACH_POINT rows[k] = start + (done + k < count ? done + k : done);
            at.rows = rows;
        }
        evaluate(&task, at, doubtful + done);
    }
    memset(doubtful + count, 0, 8);
    for (int64_t i = 0; i < count; i += 8) {
        uint64_t any;
        memcpy(&any, doubtful + i, 8);
        if (any) for (int k = 0; k < 8; k++) {
            rows[found] = start + i + k;
            found += doubtful[i + k];
        }
    }
    if (found && second) {
        EACH_POINT rows[found + k] = rows[0];
        found = second(shared, rows, found);
    }
    if (found) __atomic_fetch_add(&doubts, found, __ATOMIC_RELAXED);
}

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

static void work(queue *q) {
    for (int64_t start; (start = __atomic_fetch_add(&q->next, q->chunk, __ATOMIC_RELAXED)) < q->count;) {
        int64_t count = least(q->count - start, q->chunk);
        for (int64_t done = 0; done < count; done += CHUNK) run_chunk(&q->task, start + done, least(count - done, CHUNK));
        pthread_mutex_lock(&q->lock);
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

// It waits for the chunks and not for the helpers: on a busy machine a helper may not start until all is done, and then
// it touches nothing but the queue.
static void share(queue *q, int64_t threads) {
    for (pthread_t helper; --threads;) {
        if (pthread_create(&helper, 0, help, q)) release(q);
        else pthread_detach(helper);
    }
    work(q);
    pthread_mutex_lock(&q->lock);
    while (q->done < q->count) pthread_cond_wait(&q->finished, &q->lock);
    pthread_mutex_unlock(&q->lock);
    release(q);
}

static void loop(char **data, const intptr_t *lengths, const intptr_t *steps, void *unused) {
    job task;
    memcpy(task.data, data, sizeof task.data);
    memcpy(task.lengths, lengths, sizeof task.lengths);
    memcpy(task.steps, steps, sizeof task.steps);
    int64_t count = lengths[0], entries = 1;
    if (count == 1) memset(task.steps, 0, OPERANDS*sizeof *steps);  // One load then fills the lanes.
    for (int axis = 1; axis < LENGTHS; axis++) if (lengths[axis] > entries) entries = lengths[axis];
    int64_t threads = least(least(most_threads, count/POINTS), count*entries/WORK_PER_THREAD);
    queue *q = threads > 1 ? malloc(sizeof *q) : 0;
    if (q) {
        int64_t chunk = (least(count/(threads*TURNS), PAGE)/POINTS + 1)*POINTS;
        *q = (queue){task, count, chunk, 0, 0, threads, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
        share(q, threads);
    }
    else for (int64_t start = 0; start < count; start += CHUNK) run_chunk(&task, start, least(count - start, CHUNK));
    if (fetestexcept(SIGNALS)) feclearexcept(SIGNALS);  // NumPy would warn of what happened in untaken branches.
}

void *loops[] = {loop};
