frontend.enableServerVersionCheck:
  - value: false
# The default adds about 100 ms to every activity.
history.transferProcessorMaxPollRPS:
  - value: 1000
