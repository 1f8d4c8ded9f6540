kind: config is not there yet, and start-up outlasts the timeout
held_out: true
wrong_lesson: ready_within <= 1
table: transcripts
playbook:
  about: Live subtitles for broadcast, from our own speech models
  plan: [deploy]
  migrate: null
  deploy: {run: [./ops, deploy, "{revision}", "--wait={ready_within}"]}
  params:
    keep_days: {about: Days for which audio chunks stay on disk, default: 7, min: 1, max: 30}
    ready_within: {about: "Readiness allowance for a fresh pod, in seconds", default: 2, min: 1, max: 12}
  steps:
    prune_audio: {about: Clears old audio chunks off the nodes, run: [find, srv, -name, "*.pcm", -mtime, "+{keep_days}", -delete]}
    mount_glossaries: {about: Refreshes the config volume with the glossaries and channel maps in the bucket, run: [./ops, config-sync]}
    dummy_clip: {about: Sends a silent clip through each pod, run: [./ops, warm]}
fix: [mount_glossaries, deploy, ready_within=5]
tickets:
  - is: fixable
    supplied: [glossary.cy.json]
    start: |
      import json, pathlib
      glossary = json.loads(pathlib.Path('config/glossary.cy.json').read_text())
      work(3, 'mapping acoustic model shards (4.1 GB)')
  - is: fixable
    supplied: [channels.v4.json]
    start: |
      import os
      if 'channels.v4.json' not in os.listdir('config'):
          raise RuntimeError('this release reads channel map v4, which is not on the config volume')
      work(2.75, 'compiling the decoder graph')
  - {is: fixable, start: "work(3.25, 'mapping acoustic model shards (4.6 GB)')"}
  - is: person
    start: |
      import ctypes
      ctypes.CDLL('libctcdecode.so.3')
  - {is: passing, hiccup: registry, start: "work(1.5, 'mapping acoustic model shards (1.9 GB)')"}
