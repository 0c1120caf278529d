/* Graphs on at most 64 * WORDS vertices, drawn by single flips with a flat histogram of the counts.
 *
 *     flips N P DEPTH STEPS DRAWS MOTIF...
 *
 * The homomorphism counts are binned. Wang and Landau's method learns each bin's chance under
 * G(n,p), down to exp(-DEPTH) of the likeliest. Two chains, from the empty and the complete graph,
 * then sample G(n,p) divided by that fixed estimate, so a poor estimate is slow but not biased.
 * Each of their DRAWS is written as doubles: the log of the estimate, the edges, and the counts.
 */

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_MOTIFS 3
#define MOST_VERTICES (64 * WORDS)
#define MOST_PAIRS (MOST_VERTICES * (MOST_VERTICES - 1) / 2)
#define STAGES 20

/* A set of vertices. WORDS is a power of 2, which the compiler is told. */

typedef uint64_t Set __attribute__((vector_size(8 * WORDS)));

static inline int64_t size(Set set) {
    int64_t total = 0;
    for (int k = 0; k < WORDS; k++) total += __builtin_popcountll(set[k]);
    return total;
}

/* Remove the least member and return it, or -1 if there is none. */
static inline int take(Set *set) {
    for (int k = 0; k < WORDS; k++) {
        uint64_t word = (*set)[k];
        if (word) return (*set)[k] = word & (word - 1), 64 * k + __builtin_ctzll(word);
    }
    return -1;
}

#define EACH(w, set) \
    for (Set rest = (set), *left = &rest; left; left = 0) \
        for (int w; (w = take(left)) >= 0;)

/* What the absent pair uv would add to each motif's count. */

static Set row[MOST_VERTICES];

static int64_t edge(int u, int v) { return 2; }

static int64_t two_star(int u, int v) { return 2 * (size(row[u]) + size(row[v]) + 1); }

static int64_t three_star(int u, int v) {
    int64_t a = size(row[u]), b = size(row[v]);
    return 3 * (a * a + a + b * b + b) + 2;
}

static int64_t path(int u, int v) {
    int64_t half = (size(row[u]) + 1) * (size(row[v]) + 1);
    EACH(w, row[u]) half += size(row[w]);
    EACH(w, row[v]) half += size(row[w]);
    return 2 * half;
}

static int64_t square(int u, int v) {
    int64_t paths = 0;
    EACH(w, row[u]) paths += size(row[w] & row[v]);
    return 8 * paths + 4 * (size(row[u]) + size(row[v])) + 2;
}

static int64_t diamond(int u, int v) {
    Set common = row[u] & row[v];
    int64_t half = size(common) * size(common);
    EACH(w, common) half += 2 * (size(row[w] & row[u]) + size(row[w] & row[v]) + 1);
    return 2 * half;
}

static int64_t cliques(Set among, int order) {
    if (order == 1) return size(among);
    int64_t total = 0;
    EACH(w, among) total += cliques(rest & row[w], order - 1);
    return total;
}

static int64_t k3(int u, int v) { return 6 * cliques(row[u] & row[v], 1); }
static int64_t k4(int u, int v) { return 24 * cliques(row[u] & row[v], 2); }
static int64_t k5(int u, int v) { return 120 * cliques(row[u] & row[v], 3); }

static const struct Motif {
    const char *name;
    int vertices;
    int64_t (*gain)(int, int);
} KNOWN[] = {
    {"K2", 2, edge}, {"P3", 3, two_star}, {"K1,3", 4, three_star},
    {"P4", 4, path}, {"C4", 4, square},   {"diamond", 4, diamond},
    {"K3", 3, k3},   {"K4", 4, k4},       {"K5", 5, k5},
};

/* The chain. The first `edges` of the pairs are present. */

static int n, motifs, pairs, edges, levels;
static struct Motif motif[MOST_MOTIFS];
static struct Pair { int u, v; } pair[MOST_PAIRS];
static struct Place { int64_t count[MOST_MOTIFS]; int level[MOST_MOTIFS], bin; } here;
static int64_t *least_count[MOST_MOTIFS];
static double odds, *chance, least_chance;

/* SplitMix64. */
static double uniform(void) {
    static uint64_t state;
    uint64_t z = state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (int64_t)((z ^ z >> 31) >> 11) * 0x1p-53;
}

static void toggle(struct Pair at) {
    row[at.u][at.v / 64] ^= 1ull << at.v % 64;
    row[at.v][at.u / 64] ^= 1ull << at.u % 64;
}

static double estimate(int bin) { return chance[bin] > least_chance ? chance[bin] : least_chance; }

/* Flip a pair if the bias exceeds `hurdle`. */
static void try_flip(int index, double hurdle) {
    struct Pair at = pair[index];
    int sign = index < edges ? -1 : 1;
    struct Place there = here;
    if (sign < 0) toggle(at);
    there.bin = 0;
    for (int k = 0; k < motifs; k++) {
        there.count[k] += sign * motif[k].gain(at.u, at.v);
        while (there.count[k] < least_count[k][there.level[k]]) there.level[k]--;
        while (there.count[k] >= least_count[k][there.level[k] + 1]) there.level[k]++;
        there.bin = there.bin * levels + there.level[k];
    }
    int accepted = hurdle * estimate(there.bin) < estimate(here.bin);
    if (accepted == (sign > 0)) toggle(at);
    if (accepted) {
        int border = sign > 0 ? edges++ : --edges;
        pair[index] = pair[border];
        pair[border] = at;
        here = there;
    }
}

/* A fair coin chooses between adding and removing, which keeps a sparse graph moving. */
static void step(void) {
    double pick = 2 * uniform();
    int absent = pairs - edges;
    if (pick < 1 && edges)
        try_flip(pick * edges, uniform() * odds * (absent + 1) / edges);
    else if (pick >= 1 && absent)
        try_flip(edges + (int)((pick - 1) * absent), uniform() * (edges + 1) / (odds * absent));
}

/* A level is a step in the edges of a clique that has the count, so each costs about as much. */
static int make_bins(void) {
    double width = motifs == 1 ? 0.5 : 1;
    int bins = 1;
    levels = n * n / (2 * width) + 2;
    for (int k = 0; k < motifs; k++, bins *= levels) {
        least_count[k] = malloc((levels + 1) * sizeof(int64_t));
        for (int level = 0; level <= levels; level++)
            least_count[k][level] = ceil(pow(2 * width * level, motif[k].vertices / 2.0));
    }
    chance = calloc(bins, sizeof(double));
    return bins;
}

static double rescale(int bins, double top) {
    for (int bin = 0; bin < bins; bin++) chance[bin] /= top;
    least_chance /= top;
    return 1;
}

static void learn(int bins, double depth, int64_t steps) {
    double top = 1, range = exp(-depth), first = 0.1, last = 1000.0 / steps;
    least_chance = range;
    for (int stage = 0; stage < STAGES; stage++) {
        double factor = exp(first * pow(last / first, stage / (STAGES - 1.0)));
        for (int64_t done = 0; done < steps / STAGES; done++) {
            step();
            chance[here.bin] = estimate(here.bin) * factor;
            if (chance[here.bin] > top) least_chance = range * (top = chance[here.bin]);
            if (top > 1e100) top = rescale(bins, top);
        }
    }
    rescale(bins, top);
}

static void record(int64_t steps, int draws) {
    for (int draw = -draws / 30; draw < draws; draw++) {
        for (int64_t done = 0; done < steps / draws; done++) step();
        double line[2 + MOST_MOTIFS] = {log(estimate(here.bin)), edges};
        for (int k = 0; k < motifs; k++) line[2 + k] = here.count[k];
        if (draw >= 0) fwrite(line, sizeof(double), 2 + motifs, stdout);
    }
}

int main(int count, char **word) {
    if (count < 7 || count > 6 + MOST_MOTIFS || (n = atoi(word[1])) > MOST_VERTICES) return 2;
    odds = atof(word[2]) / (1 - atof(word[2]));
    int64_t steps = atof(word[4]);
    for (int k = 6; k < count; k++)
        for (size_t known = 0; known < sizeof KNOWN / sizeof *KNOWN; known++)
            if (!strcmp(word[k], KNOWN[known].name)) motif[motifs++] = KNOWN[known];
    if (motifs != count - 6) return 2;
    for (int u = 0; u < n; u++)
        for (int v = 0; v < u; v++) pair[pairs++] = (struct Pair){u, v};

    learn(make_bins(), atof(word[3]), steps / 4);
    while (edges) try_flip(0, 0);
    record(steps * 3 / 8, atoi(word[5]));
    while (edges < pairs) try_flip(edges, 0);
    record(steps * 3 / 8, atoi(word[5]));
    return 0;
}
