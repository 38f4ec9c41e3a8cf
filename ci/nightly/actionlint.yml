# The runner's label in github.yml.
self-hosted-runner:
  labels: [gpu]
