"""datahub.yml: reading it into a build's settings, and writing a first one."""
