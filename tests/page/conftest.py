# It needs Playwright and Chromium, so it runs only when named, as `nox -s page` does.
collect_ignore = ["browser"]
