# CUPTI, for the catalogue of PM metrics.
