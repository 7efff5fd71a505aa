/* Exp3, and the protocol of docs/gate/protocol.md around it.
 *
 *   cc -O2 -o exp3 examples/exp3.c -lm
 *   omdcheck gate --command ./exp3 --as exp3
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int d;
    double eta, *totals, *x;
} Exp3;

static void *resize(void *memory, size_t size) {
    if (!(memory = realloc(memory, size))) abort();
    return memory;
}

static void start(Exp3 *e, int d, double eta) {
    *e = (Exp3){d, eta, resize(e->totals, d * sizeof(double)), resize(e->x, d * sizeof(double))};
    for (int i = 0; i < d; i++) {
        e->totals[i] = 0;
        e->x[i] = 1.0 / d;
    }
}

static void update(Exp3 *e, int arm, double loss) {
    e->totals[arm] += loss / e->x[arm];
    double best = INFINITY, sum = 0;
    for (int i = 0; i < e->d; i++) best = fmin(best, e->totals[i]);
    for (int i = 0; i < e->d; i++) sum += e->x[i] = exp(e->eta * (best - e->totals[i]));
    for (int i = 0; i < e->d; i++) e->x[i] /= sum;
}

static int sample(const Exp3 *e, double u) {
    int arm = 0;
    while (arm < e->d - 1 && (u -= e->x[arm]) >= 0) arm++;
    return arm;
}

int main(void) {
    Exp3 *learners = NULL;
    char word[16];
    int count = 0, id, n;
    double value;

    if (scanf("omdcheck %d %15s", &n, word) != 2 || strcmp(word, "exp3")) {
        fputs("This program is an exp3.\n", stderr);
        return 1;
    }
    puts("omdcheck 1 sample");
    while (fflush(stdout) == 0 && scanf("%15s %d", word, &id) == 2) {
        while (count <= id) {
            learners = resize(learners, (count + 1) * sizeof(Exp3));
            learners[count++] = (Exp3){0};
        }
        Exp3 *e = &learners[id];
        if (!strcmp(word, "new") && scanf("%d %lf", &n, &value) == 2) {
            start(e, n, value);
            puts("ok");
        } else if (!strcmp(word, "update") && scanf("%d %lf", &n, &value) == 2) {
            update(e, n, value);
            puts("ok");
        } else if (!strcmp(word, "sample") && scanf("%lf", &value) == 1) {
            printf("%d\n", sample(e, value));
        } else if (!strcmp(word, "probabilities")) {
            for (int i = 0; i < e->d; i++) printf("%.17g%c", e->x[i], i < e->d - 1 ? ' ' : '\n');
        } else {
            fprintf(stderr, "Unknown request: %s\n", word);
            return 1;
        }
    }
    return 0;
}
