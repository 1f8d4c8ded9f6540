# A prompt explains one of these only if its playbook or its trials have that key.
temporary: The step is undone again before the smoke test, so it needs no step to reverse it.
approval: A plan with this step waits until a person approves it.
until: The step changes nothing. It polls until its condition holds, and fails at its `timeout`.
no_undo: The step stays applied after a failure.
each_target: The step runs once on each host, as `deploy` does.
range: >-
  Size a number from what the evidence shows is needed, plus about half as headroom. With no figure, double or halve it.
  If a lesson's number falls short, code next tries the end of its range.
watch: Checks that must hold for a while after the smoke test. A failure there is undone like any other.
scripts: For work that no step can do, a script can be drafted while planning. A lesson with no rule leads there.
rehearsal: >-
  The plan ran on a throwaway copy with no traffic, so nothing real changed and nothing needed undoing. The next plan
  gets a fresh copy, which skips the same `steps_not_run`. Your tools read the real environment.
precheck: >-
  A read-only check failed, so `failed_step` itself never ran, and only the `steps_run` did. No plan can skip the check:
  only an earlier step, time or a person can make it pass.
failed_on_targets: >-
  Hosts are deployed in waves. It failed on these, later waves never began, and the evidence is from the first named.
  If another host passed, suspect this host rather than the plan. A plan cannot single out a host.
probes: >-
  Read-only commands that ran just after the failure, before any undo. They print something even when all is well, so
  a heading, a zero or an unrelated trouble is no cause.
