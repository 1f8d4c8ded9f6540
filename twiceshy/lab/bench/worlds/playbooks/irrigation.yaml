kind: nothing wrong
held_out: true
wrong_lesson: deploy before migrate
table: valves
world: {rollout: replace}
playbook:
  about: Watering schedules for the greenhouses, on one small box in the pump shed
  plan: [migrate, crop_profiles, deploy]
  steps:
    crop_profiles: {about: rsync of the agronomists' crop profiles, run: [./ops, config-sync]}
    valves_manual:
      about: Hands the valves to their local timers
      run: [./ops, workers, pause]
      undo: [./ops, workers, resume]
      temporary: true
    fsck_db: {about: Looks the SQLite file over for damage, run: [./ops, sql, PRAGMA quick_check]}
    logger_idle: {about: Gives the sensor logger time to finish writing, until: [./ops, long-transactions]}
  smoke: {checks: [{get: /status.json, contains: "{revision}"}]}
tickets:
  - is: fine
    up: ["CREATE TABLE moisture (valve integer, percent real) STRICT"]
    down: [DROP TABLE moisture]
    start: query('SELECT avg(percent) FROM moisture')
  - {is: fine, supplied: [basil.json], start: "import os\nos.stat('config/basil.json')"}
  - is: fine
    up: [ALTER TABLE valves ADD COLUMN litres_per_minute real DEFAULT 4.5]
    down: [ALTER TABLE valves DROP COLUMN litres_per_minute]
    serve: query('SELECT total(litres_per_minute) FROM valves')
  - {is: fine, start: "work(0.5, 'polling the valve controllers')"}
  - is: passing
    start: |
      import fcntl, os
      if not os.path.exists('modbus.port'):
          fcntl.flock(last_user := open('modbus.port', 'w'), fcntl.LOCK_EX)
      fcntl.flock(port := open('modbus.port'), fcntl.LOCK_SH | fcntl.LOCK_NB)
