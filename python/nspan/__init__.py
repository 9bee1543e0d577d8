"""Where the time went in NVIDIA Nsight captures."""
