"""What every other folder needs: diagnostics, errors, text and the atomic write."""
