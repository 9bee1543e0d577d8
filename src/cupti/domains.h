/*
 * A raw counter can often be read in several counter domains. CUPTI counts passes for one fixed
 * choice, and another may need fewer.
 */
#pragma once

#include "base/error.h"
#include "base/guard.h"

struct domain_search;

/** After cupti_load(). `chip` is one of CUPTI's names. */
struct domain_search *domain_search_create(const char *chip);
void domain_search_destroy(struct domain_search *search);
DEFINE_GUARD(domain_search, domain_search_destroy)

/**
 * The domains in which a whole metric name takes one pass, such as "gpu_sm_a gpu_sm_c"; or NULL if
 * none are found. The caller frees it.
 */
char *single_pass_domains(const struct domain_search *search, const char *name);
