-- Queries of the kinds that streaming projects have, on the sources of streaming_statements.py.
-- Flink plans each of them. test_streaming.py edits one token at a time, here and in the example.

SELECT id, UPPER(van) AS van, km * 1000 AS metres, CAST(fare * 100 AS BIGINT) AS cents
FROM {{ source("rides") }} WHERE paid AND km > 0 AND van IS NOT NULL;

SELECT id, CASE WHEN km < 5 THEN 'short' WHEN km BETWEEN 5 AND 50 THEN 'medium' ELSE 'long' END AS band,
  COALESCE(fare, 0) AS fare, TIMESTAMPDIFF(MINUTE, CAST(ts AS TIMESTAMP(3)), ended) AS duration
FROM {{ source("rides") }} WHERE van NOT LIKE 'test%' OR km IN (1, 2, 3);

SELECT id, JSON_VALUE(payload, '$.gate') AS gate, SUBSTRING(van FROM 1 FOR 2) AS region,
  DATE_FORMAT(ts, 'yyyy-MM-dd') AS passed_on, CONCAT(van, '-', CAST(toll AS STRING)) AS label
FROM {{ source("tolls") }} WHERE EXTRACT(HOUR FROM ts) >= 6;

SELECT v.van, v.driver.name AS driver, s.stop
FROM {{ source("vans") }} AS v CROSS JOIN UNNEST(v.stops) AS s (stop) WHERE v.driver.age > 20;

SELECT window_start, window_end, van, COUNT(*) AS trips, SUM(fare) AS takings
FROM TABLE(TUMBLE(TABLE {{ source("rides") }}, DESCRIPTOR(ts), INTERVAL '1' HOUR))
GROUP BY window_start, window_end, van HAVING COUNT(*) > 2;

SELECT window_end, COUNT(DISTINCT van) AS vans, AVG(km) FILTER (WHERE paid) AS mean_km
FROM TABLE(HOP(TABLE {{ source("rides") }}, DESCRIPTOR(ts), INTERVAL '5' MINUTE, INTERVAL '1' HOUR))
GROUP BY window_start, window_end;

SELECT van, TUMBLE_START(ts, INTERVAL '10' MINUTE) AS began, MAX(toll) AS highest
FROM {{ source("tolls") }} GROUP BY van, TUMBLE(ts, INTERVAL '10' MINUTE);

SELECT r.id, r.fare, v.depot FROM {{ source("rides") }} r JOIN {{ source("vans") }} v ON r.van = v.van;

SELECT r.id, r.ts, t.toll
FROM {{ source("rides") }} r LEFT JOIN {{ source("tolls") }} t
  ON r.id = t.id AND t.ts BETWEEN r.ts AND r.ts + INTERVAL '2' HOUR;

SELECT id, van, fare FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY pt ASC) AS rn FROM {{ source("rides") }}
) WHERE rn = 1;

WITH hourly AS (
  SELECT window_start, window_end, van, SUM(toll) AS total
  FROM TABLE(TUMBLE(TABLE {{ source("tolls") }}, DESCRIPTOR(ts), INTERVAL '1' HOUR))
  GROUP BY window_start, window_end, van
)
SELECT window_start, van, total FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY total DESC) AS place
  FROM hourly
) WHERE place <= 3;

SELECT id, SUM(km) OVER w AS recent_km, COUNT(*) OVER w AS recent_trips FROM {{ source("rides") }}
WINDOW w AS (PARTITION BY van ORDER BY ts RANGE BETWEEN INTERVAL '1' HOUR PRECEDING AND CURRENT ROW);

SELECT id, km - LAG(km) OVER (PARTITION BY van ORDER BY ts) AS gained FROM {{ source("rides") }};

WITH latest AS (
  SELECT van, toll, ts FROM (
    SELECT *, ROW_NUMBER() OVER (PARTITION BY van ORDER BY ts DESC) AS rn FROM {{ source("tolls") }}
  ) WHERE rn = 1
)
SELECT r.id, t.toll FROM {{ source("rides") }} r
JOIN latest FOR SYSTEM_TIME AS OF r.ts AS t ON r.van = t.van;

SELECT id, 'ride' AS kind, km AS amount FROM {{ source("rides") }}
UNION ALL
SELECT id, 'toll' AS kind, toll AS amount FROM {{ source("tolls") }};

SELECT id, fare FROM {{ source("rides") }}
WHERE van IN (SELECT van FROM {{ source("vans") }} WHERE depot = 'north');

SELECT van, first_km, last_km FROM {{ source("rides") }} MATCH_RECOGNIZE (
  PARTITION BY van ORDER BY ts
  MEASURES A.km AS first_km, LAST(B.km) AS last_km
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B+ C) WITHIN INTERVAL '1' HOUR
  DEFINE B AS B.km > A.km, C AS C.km < A.km
);
