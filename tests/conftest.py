from hypothesis import HealthCheck, settings

# The same examples on every run. `--hypothesis-profile=explore` searches afresh, and for longer.
_UNTIMED = {"deadline": None, "database": None, "suppress_health_check": [HealthCheck.too_slow]}
settings.register_profile("seeded", derandomize=True, max_examples=60, **_UNTIMED)
settings.register_profile("explore", max_examples=3000, **_UNTIMED)
settings.load_profile("seeded")
