"""Speed, mutation score and fuzzing."""
