-- summary: GPU time by stream, for work that took at least min_ns
SELECT gpu, stream, count(*) AS count, sum(duration) AS total_ns, active(start, end) AS active_ns
FROM spans
WHERE kind IN ('kernel', 'memcpy', 'memset') AND duration >= coalesce(:min_ns, 0)
GROUP BY pid, gpu, context, stream
ORDER BY active_ns DESC;
