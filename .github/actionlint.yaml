self-hosted-runner:
  labels: [nvidia-gpu]
