/* How well a marker cuts a sequence into pieces that hold the same work. */
#include "analysis/iterations/sequence.h"

enum { SAMPLES = 48, TOKENS = 1 << 16, NO_PIECE = -1 };

/** The share of the longer piece's tokens that the other must have too. */
#define ALIKE 0.75

struct comparison {
    const struct sequence *sequence;
    const struct marker *marker;
    int32_t *counts; /* by token, in the typical piece */
    size_t length;   /* of that */
    ptrdiff_t recent;
    bool was_alike;
};

/** The marking work is in every piece, whatever came before it. */
static size_t own_tokens(const struct marker *marker)
{
    return marker->name != 0 || marker->sort == MARKER_GRAPH;
}

static void count_piece(struct comparison *comparison, size_t piece, int32_t sign)
{
    size_t end = piece_end(comparison->sequence, comparison->marker, piece);
    for (size_t i = marker_place(comparison->marker, piece) + own_tokens(comparison->marker);
         i < end; i++)
        comparison->counts[comparison->sequence->tokens[i]] += sign;
}

static bool is_alike(struct comparison *comparison, ptrdiff_t piece)
{
    if (piece == NO_PIECE || piece == comparison->recent)
        return piece != NO_PIECE && comparison->was_alike;
    size_t first = marker_place(comparison->marker, piece),
           end = piece_end(comparison->sequence, comparison->marker, piece), shared = 0;
    double needed = ALIKE * (double)MAX(end - first, comparison->length);
    if ((double)MIN(end - first, comparison->length) >= needed) {
        shared = own_tokens(comparison->marker);
        for (size_t i = first + shared; i < end; i++)
            shared += comparison->counts[comparison->sequence->tokens[i]]-- > 0;
        count_piece(comparison, piece, 1);
    }
    comparison->recent = piece;
    return comparison->was_alike = (double)shared >= needed;
}

static ptrdiff_t piece_at(const struct sequence *sequence, const struct marker *marker,
                          size_t position)
{
    size_t low = 0, high = marker->places->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (marker_place(marker, middle) <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low && position < piece_end(sequence, marker, low - 1) ? (ptrdiff_t)low - 1 : NO_PIECE;
}

static size_t position_at_time(const struct sequence *sequence, double time)
{
    size_t low = 0, high = sequence->count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (sequence->before[middle + 1] <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/** One in each of SAMPLES equal parts of [0, 1), at a place that falls in with no period. */
static double sample_share(size_t sample)
{
    return ((double)sample + (double)((uint32_t)(sample + 1) * 2654435761U) / 4294967296.0) /
           SAMPLES;
}

/** The pieces under evenly spread samples: of the time, of the items, and of the pieces. */
struct samples {
    ptrdiff_t by_time[SAMPLES], by_item[SAMPLES], by_piece[SAMPLES];
};

static double share_alike(struct comparison *comparison, const ptrdiff_t pieces[SAMPLES])
{
    size_t alike = 0;
    for (size_t i = 0; i < SAMPLES; i++)
        alike += is_alike(comparison, pieces[i]);
    return (double)alike / SAMPLES;
}

void rate_marker(const struct sequence *sequence, struct marker *marker)
{
    struct samples samples;
    for (size_t i = 0; i < SAMPLES; i++) {
        double share = sample_share(i);
        samples.by_time[i] =
            piece_at(sequence, marker,
                     position_at_time(sequence, share * sequence->before[sequence->count]));
        samples.by_item[i] = piece_at(sequence, marker, (size_t)(share * (double)sequence->count));
        samples.by_piece[i] = (ptrdiff_t)(share * marker->places->len);
    }
    g_autofree int32_t *counts = g_new0(int32_t, TOKENS);
    double best = -1;
    /* A piece from each third stands for the typical one, in case others are warm-up or odd. */
    for (size_t sixths = 1; sixths < 6; sixths += 2) {
        size_t typical = marker->places->len * sixths / 6;
        struct comparison comparison = {
            sequence, marker, counts,
            piece_end(sequence, marker, typical) - marker_place(marker, typical), NO_PIECE};
        count_piece(&comparison, typical, 1);
        double purity = share_alike(&comparison, samples.by_piece),
               coverage = (share_alike(&comparison, samples.by_time) +
                           share_alike(&comparison, samples.by_item)) /
                          2;
        count_piece(&comparison, typical, -1);
        if (purity + coverage > best) {
            best = purity + coverage;
            marker->coverage = coverage;
            marker->purity = purity;
            marker->typical = typical;
        }
    }
}

size_t find_stride(const struct sequence *sequence, const struct marker *marker)
{
    enum { MOST_PIECES = 2048, MOST_STRIDE = 256 };
    size_t count = MIN(marker->places->len - 1, MOST_PIECES),
           first = (marker->places->len - 1 - count) / 2, best = 0;
    uint32_t sums[MOST_PIECES] = {0};
    for (size_t piece = 0; piece < count; piece++)
        for (size_t i = marker_place(marker, first + piece);
             i < marker_place(marker, first + piece + 1); i++)
            sums[piece] += sequence->tokens[i];
    double fewest = 2;
    for (size_t stride = 1; stride <= MIN(MOST_STRIDE, (count + 1) / 3); stride++) {
        size_t changes = 0;
        for (size_t piece = stride; piece < count; piece++)
            changes += sums[piece] != sums[piece - stride];
        /* Multiples of the period do as well as it, give or take the edges. */
        if ((double)changes / (double)(count - stride) < fewest / 2) {
            fewest = (double)changes / (double)(count - stride);
            best = stride;
        }
    }
    return MAX(best, 1);
}
